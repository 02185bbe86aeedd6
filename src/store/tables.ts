import type { Generated } from "kysely";
import type { AccessTables } from "./access/tables.ts";
import type { ConsoleTables } from "./console/tables.ts";
import type { InboxTables } from "./inbox/tables.ts";
import type { JobTables } from "./jobs/tables.ts";

/** Times are ISO 8601 text in UTC, which sorts and compares alike in every database. */
export interface Tables extends InboxTables, AccessTables, JobTables, ConsoleTables {
  migrations: { name: string };
  settings: { name: string; value: string };
  /** `expires` is in seconds, on the store's own clock. */
  leases: { name: string; holder: string; expires: number };
  /** `writes` is a JSON array. */
  unconfirmed_writes: { caller_id: string; writes: string };
  audit: AuditRow;
  /** `key_count` tells a process that a data key has been added. */
  audit_head: { id: number; seq: number; link: string; key_count: Generated<number> };
}

export interface AuditRow {
  seq: number;
  time: string;
  correlation_id: string;
  endpoint: string;
  tool: string | null;
  caller_id: string | null;
  app_id: string | null;
  token_id: string | null;
  mode: string | null;
  outcome: string;
  code: string | null;
  duration_ms: number;
  /** A JSON array. */
  items: string;
  /** A JSON object. */
  arguments: string;
  hash: string;
}
