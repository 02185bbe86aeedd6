import { loadConfig } from "../../config/load.ts";
import type { AuditMark } from "../../store/audit-log.ts";
import {
  type AuditFilter,
  type AuditRecord,
  auditRecords,
  type ChainCheck,
  verifyAudit,
} from "../../store/audit-reading.ts";
import { openExistingStore, type Store } from "../../store/store.ts";
import type { ConfigOptions, ReportOptions } from "../options.ts";
import { print, printable, printJson, withProgress } from "../output.ts";

export function list(options: ReportOptions & AuditFilter): Promise<void> {
  return withStore(options, async (store) => {
    const format = options.json ? (record: AuditRecord): string => JSON.stringify(record) : line;
    let isEmpty = true;
    for await (const records of auditRecords(store, options)) {
      await print(records.map(format).join("\n"));
      isEmpty = false;
    }
    if (isEmpty && !options.json) await print("No records.");
  });
}

export async function verify(options: ReportOptions & { head?: AuditMark }): Promise<void> {
  const chain = await withStore(options, (store) =>
    withProgress("Verifying", (show) =>
      verifyAudit(store, options.head, (seq, of) => show(`Verified ${seq} of ${of} records`)),
    ),
  );
  await (options.json ? printJson(chain) : print(chainText(chain)));
  if (!chain.intact) process.exitCode = 1;
}

export function chainText(chain: ChainCheck): string {
  return chain.intact
    ? `The audit chain is intact: ${chain.records} records${chain.trimmed > 0 ? `, after ${chain.trimmed} that were trimmed` : ""}.`
    : `The audit chain is broken: record ${chain.seq} ${chain.problem}.`;
}

export async function withStore<T>(options: ConfigOptions, work: (store: Store) => Promise<T>): Promise<T> {
  const store = await openExistingStore(loadConfig(options.config).store);
  return work(store).finally(() => store.db.destroy());
}

/** Fixed widths, so that a million records can be printed as they are read. */
function line(record: AuditRecord): string {
  const { seq, time, endpoint, tool, outcome, code, callerId, correlationId, damaged } = record;
  const columns = [
    String(seq).padStart(6),
    time,
    endpoint.padEnd(18),
    (tool ?? "-").padEnd(24),
    (code === null ? outcome : `${outcome}: ${code}`).padEnd(30),
    (callerId ?? "-").padEnd(36),
    correlationId,
    ...(damaged ? [`damaged: ${damaged.join(", ")}`] : []),
  ];
  return printable(columns.join("  "));
}
