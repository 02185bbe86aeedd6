import type { Keys } from "./keys.ts";
import type { AuditRow } from "./tables.ts";

/**
 * What the record after `seq` is chained to. Only the newest link is stored, and computing one takes the key, so
 * someone who deletes the last records cannot make the head match those that remain.
 */
export function linkAfter(keys: Keys, hash: string, seq = 0): string {
  return keys.signAudit(`link ${hash}`, seq + 1);
}

export function hashOf(keys: Keys, link: string, row: Omit<AuditRow, "hash">): string {
  return keys.signAudit(
    JSON.stringify([
      link,
      row.seq,
      row.time,
      row.correlation_id,
      row.endpoint,
      row.tool,
      row.caller_id,
      row.app_id,
      row.token_id,
      row.mode,
      row.outcome,
      row.code,
      row.duration_ms,
      row.items,
      row.arguments,
    ]),
    row.seq,
  );
}
