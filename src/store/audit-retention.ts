import { setImmediate as nextTurn } from "node:timers/promises";
import { failed } from "../../domain/tool-error.ts";
import { hashOf, linkAfter } from "./audit-chain.ts";
import type { AuditMark } from "./audit-log.ts";
import { readSetting, saveSetting } from "./settings.ts";
import type { Store } from "./store.ts";

const ROWS_PER_TRIM = 1_000;

/**
 * The last record that was trimmed, which the rest are chained to. It is signed, and one that is not counts for
 * nothing: so only a holder of the state key can make old records go without a trace.
 */
export async function chainStart(store: Store): Promise<AuditMark> {
  const stored = await readSetting(store, "audit_start");
  const [seq = "", hash = ""] = stored?.split(":") ?? [];
  const mark = { seq: Number(seq), hash };
  return stored === signed(store, mark) ? mark : { seq: 0, hash: "" };
}

export function saveChainStart(store: Store, mark: AuditMark): Promise<void> {
  return saveSetting(store, "audit_start", signed(store, mark));
}

/**
 * Deletes the records from before a time, oldest first. Each is verified before it goes, or trimming would remove
 * the signs of tampering, and a record could be got rid of by backdating it.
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
        `The audit chain is broken at record ${last.seq + 1}, and is kept from there.`,
      );
    }
    last = row;
  }
  if (last === start) return 0;
  await saveChainStart(store, last);
  await db.deleteFrom("audit").where("seq", "<=", last.seq).execute();
  return last.seq - start.seq;
}

function signed({ keys }: Store, { seq, hash }: AuditMark): string {
  return `${seq}:${hash}:${keys.signAudit(`start ${seq} ${hash}`)}`;
}
