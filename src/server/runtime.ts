import type { Config } from "../config/schema.ts";
import { type Network, openNetwork } from "../microsoft/network.ts";
import type { Log } from "../monitoring/log.ts";
import type { Monitor } from "../monitoring/monitor.ts";
import { type AuditLog, auditLog } from "../store/audit-log.ts";
import { openStore, type Store } from "../store/store.ts";
import type { Caller } from "./auth/caller.ts";
import { type Credentials, credentials } from "./auth/credentials.ts";
import { type RunTokens, runTokens } from "./auth/run-token.ts";
import { type Unattended, unattended } from "./auth/unattended.ts";

/** What lives as long as the process, whether that is the server or one command. */
export interface Runtime {
  readonly config: Config;
  readonly log: Log;
  /** Only the server has one, and only if it is configured. */
  readonly monitor?: Monitor | undefined;
  readonly store: Store;
  readonly audit: AuditLog;
  readonly network: Network;
  readonly credentials: Credentials;
  readonly unattended: Unattended;
  readonly runTokens: RunTokens;
  /** Set for the length of one console request: the person whose commands these are. */
  readonly operator?: Caller;
  readonly close: () => Promise<void>;
}

export async function openRuntime(config: Config, log: Log): Promise<Runtime> {
  const store = await openStore(config.store);
  const network = openNetwork({
    trustedCaFile: config.microsoft.trustedCaFile,
    silenceMs: config.limits.silenceSeconds * 1000,
  });
  const held = credentials(config.entra, network);
  const operator = unattended(config, store, network, held);
  return {
    config,
    log,
    store,
    audit: auditLog(store),
    network,
    credentials: held,
    unattended: operator,
    runTokens: runTokens(store, operator),
    async close() {
      await network.close();
      await store.db.destroy();
    },
  };
}
