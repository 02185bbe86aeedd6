import { setImmediate as nextTurn } from "node:timers/promises";
import { failed } from "../../domain/tool-error.ts";
import { hashOf, linkAfter } from "./audit-chain.ts";
import type { ChainPosition } from "./audit-log.ts";
import { readSetting, saveSetting } from "./settings.ts";
import type { Store } from "./store.ts";

const ROWS_PER_TRIM = 1_000;

/**
 * The last record that was trimmed, which the rest are chained to. It is ignored unless it is signed, so only a
 * holder of the state key can delete old records unnoticed.
 */
export async function chainStart(store: Store): Promise<ChainPosition> {
  const stored = await readSetting(store, "audit_start");
  const [seq = "", hash = ""] = stored?.split(":") ?? [];
  const position = { seq: Number(seq), hash };
  return stored === signed(store, position) ? position : { seq: 0, hash: "" };
}

export function saveChainStart(store: Store, position: ChainPosition): Promise<void> {
  return saveSetting(store, "audit_start", signed(store, position));
}

/**
 * Deletes the records from before a time, oldest first. Each is verified first. Otherwise trimming would remove the
 * evidence of tampering, and backdating a record would get it deleted.
 */
export async function trimAudit(store: Store, before: Date, stopping?: AbortSignal): Promise<void> {
  const batch = (): Promise<number> =>
    store.db.transaction().execute((db) => trimBatch({ ...store, db }, before.toISOString()));
  while ((await batch()) > 0) await nextTurn(undefined, { signal: stopping });
}

async function trimBatch(store: Store, before: string): Promise<number> {
  const { db, keys } = store;
  await keys.refresh();
  const start = await chainStart(store);
  let last = start;
  for (const row of await db.selectFrom("audit").selectAll().orderBy("seq").limit(ROWS_PER_TRIM).execute()) {
    if (row.time >= before) break;
    if (row.hash !== hashOf(keys, linkAfter(keys, last.hash, last.seq), row)) {
      if (last !== start) break;
      throw failed(
        "audit_broken",
        `The audit chain is broken at record ${last.seq + 1}, so no record from there on is deleted. Run "gatehouse audit verify".`,
      );
    }
    last = row;
  }
  if (last === start) return 0;
  await saveChainStart(store, last);
  await db.deleteFrom("audit").where("seq", "<=", last.seq).execute();
  return last.seq - start.seq;
}

function signed({ keys }: Store, { seq, hash }: ChainPosition): string {
  return `${seq}:${hash}:${keys.signAudit(`start ${seq} ${hash}`)}`;
}
