import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { stringify } from "csv-stringify/sync";
import { runCommand } from "../server/gate/command.ts";
import type { Runtime } from "../server/runtime.ts";
import {
  type AuditFilter,
  type AuditRecord,
  auditRecords,
  type ChainCheck,
  verifyAudit,
} from "../store/audit-reading.ts";
import { connectAgain } from "../store/store.ts";

const COLUMNS: (keyof AuditRecord)[] = [
  "seq",
  "time",
  "endpoint",
  "tool",
  "outcome",
  "code",
  "mode",
  "callerId",
  "appId",
  "tokenId",
  "correlationId",
  "durationMs",
  "items",
  "arguments",
  "hash",
];

function withDamageShown(record: AuditRecord): object {
  return { ...record, ...Object.fromEntries(record.damaged?.map((field) => [field, "(damaged)"]) ?? []) };
}

/** Oldest first, as CSV that a spreadsheet opens with every cell as text and none as a formula. */
export function exportAudit(runtime: Runtime, filter: AuditFilter, destination: Writable): Promise<void> {
  const format = { record_delimiter: "windows", escape_formulas: true } as const;
  async function* csv(): AsyncGenerator<string> {
    yield stringify([COLUMNS], { ...format, bom: true });
    for await (const records of auditRecords(runtime.store, filter)) {
      yield stringify(records.map(withDamageShown), { ...format, columns: COLUMNS });
    }
  }
  return runCommand(runtime, { name: "audit export", writes: false }, () => pipeline(csv(), destination));
}

/** On a connection of its own: the walk holds a transaction throughout, and calls would queue behind it. */
export function verifyWhileServing(runtime: Runtime): Promise<ChainCheck> {
  return runCommand(
    runtime,
    { name: "audit verify", writes: false, failureIn: chainFailure },
    async (session) => {
      await session.hold("audit verify");
      const store = await connectAgain(runtime.store, runtime.config.store);
      return verifyAudit(store).finally(() => store.db.destroy());
    },
  );
}

export function chainFailure({ intact }: ChainCheck): string | undefined {
  return intact ? undefined : "audit_broken";
}
