import type { JobKind, JobState } from "../../../domain/runs/job.ts";
import type { RunKind, RunState } from "../../../domain/runs/run.ts";

/** Mailboxes and messages are keyed digests. */
export interface JobTables {
  jobs: JobRow;
  runs: RunRow;
  workflows: WorkflowRow;
  workflow_feeds: FeedRow;
  /** Every message that a feed has judged. An edit to a workflow must not make old mail match anew. */
  workflow_seen: { digest: string };
}

export interface WorkflowRow {
  id: string;
  name: string;
  version: number;
  /** Its mailbox, while it is enabled. */
  listens_to: string | null;
  sealed: string;
}

export interface FeedRow {
  mailbox: string;
  /** Sealed. */
  cursor: string | null;
  /** The last poll that succeeded. */
  polled_at: string | null;
  next_poll_at: string;
  failures: number;
  error: string | null;
}

/** `JobRecord` describes the other columns. */
export interface JobRow {
  id: string;
  kind: JobKind;
  state: JobState;
  reason: string | null;
  error: string | null;
  mailbox: string;
  conversation: string;
  /** The jobs of one conversation start in this order. */
  position: string;
  stranger: string | null;
  /** What the job is about. A workflow has at most one job for each. */
  event: string | null;
  workflow_id: string | null;
  workflow_name: string | null;
  version: number | null;
  /** A JSON array. */
  steps: string;
  /** The agent of the current step. Null if the job needs no model. */
  agent: string | null;
  run_id: string | null;
  /** The model starts that it counts for in the strangers' budget: one for each step and each retry. */
  starts: number;
  delays: number;
  failures: number;
  due_at: string | null;
  created_at: string;
  started_at: string | null;
  ended_at: string | null;
  sealed: string | null;
}

export interface RunRow {
  id: string;
  job_id: string | null;
  step: number;
  kind: RunKind;
  agent: string;
  state: RunState;
  code: string | null;
  attempt: string | null;
  failures: number;
  approval_id: string | null;
  /** When its reply left for Exchange. After that it is too late to cancel. */
  replied_at: string | null;
  created_at: string;
  started_at: string | null;
  ended_at: string | null;
  sealed: string | null;
}
