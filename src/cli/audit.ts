import { type Command, InvalidArgumentError } from "commander";
import { loadConfig } from "../config/load.ts";
import type { ChainPosition } from "../store/audit-log.ts";
import {
  type AuditFilter,
  type AuditRecord,
  auditRecords,
  type ChainCheck,
  verifyAudit,
} from "../store/audit-reading.ts";
import { openExistingStore, type Store } from "../store/store.ts";
import { type ConfigOptions, instant, type ReportOptions, under } from "./options.ts";
import { print, printable, printJson, withProgress } from "./output.ts";

export function addAudit(program: Command): void {
  const audit = program.command("audit").description("read and check the audit chain");
  under(audit, "list", "print the records, oldest first")
    .option("--since <time>", "only from this date or time on", instant)
    .option("--tool <name>", "only this tool")
    .option("--outcome <outcome>", "only this outcome, such as refused or intent")
    .option("--caller <id>", "only this Entra object id")
    .option("--correlation-id <id>", "only this call")
    .action(list);
  under(audit, "verify", "name the first record that was changed, removed or reordered")
    .option("--head <mark>", "an auditHead from the log, which the chain must still reach", chainPosition)
    .action(verify);
}

function chainPosition(text: string): ChainPosition {
  const [, seq, hash] = /^(\d+):([\da-f]{64})$/.exec(text) ?? [];
  if (hash === undefined)
    throw new InvalidArgumentError("Copy the whole auditHead value from a line of the log.");
  return { seq: Number(seq), hash };
}

function list(options: ReportOptions & AuditFilter): Promise<void> {
  return withStore(options, async (store) => {
    let isEmpty = true;
    for await (const records of auditRecords(store, options)) {
      await print(records.map((record) => (options.json ? JSON.stringify(record) : line(record))).join("\n"));
      isEmpty = false;
    }
    if (isEmpty && !options.json) await print("No records.");
  });
}

async function verify(options: ReportOptions & { head?: ChainPosition }): Promise<void> {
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
