import type { ApprovalState } from "../../../domain/access/approvals.ts";
import type { Mode, Policy } from "../../../domain/access/modes.ts";

export interface AccessTables {
  connector_policies: { connector: string; policy: Policy };
  agent_modes: { agent: string; tool: string; mode: Mode };
  approvals: ApprovalRow;
}

export interface ApprovalRow {
  id: string;
  state: ApprovalState;
  /** A digest of whose call it is. */
  owner: string;
  /** Of the owner, the tool and the arguments. */
  call_digest: string;
  plan_digest: string;
  endpoint: string;
  tool: string;
  agent: string;
  caller_id: string;
  run_id: string | null;
  created_at: string;
  expires_at: string;
  decided_at: string | null;
  decided_by: string | null;
  ended_at: string | null;
  /** When a mail about it was queued for the operators. */
  notified_at: string | null;
  /** Made with the state key on approval, so that editing the row approves nothing. */
  warrant: string | null;
  /** The arguments and the plan. Erased some time after the approval ends. */
  sealed: string | null;
}
