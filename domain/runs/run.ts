import type { Grants, RunTerms } from "../access/modes.ts";

export const RUN_STATES = [
  "pending",
  "running",
  "waiting_approval",
  "completed",
  "failed",
  "cancelled",
] as const;
export type RunState = (typeof RUN_STATES)[number];

export const OPEN_STATES: readonly RunState[] = ["pending", "running", "waiting_approval"];

/** A workflow's `step` pauses for an approval. An `inbox` run goes on, and leaves the approval to its message. */
export type RunKind = "step" | "inbox";

/** The agent of scheduled inbox runs. The harness manifest defines it, so the configuration cannot. */
export const INBOX_AGENT = "scheduled-inbox";

/** The only mail that a run may touch, so that one sender's mail cannot steer the handling of another's. */
export interface MailScope {
  readonly account: string;
  readonly conversationId: string;
  /** The message that started the run. It stays readable whatever its age or folder. */
  readonly trigger?: string;
  /** The one message that the run may answer in its own words. */
  readonly replyTo?: string;
}

/** What the server's own records must show for a run to count as completed. */
export type Goal =
  /** A final text. With `evidence`, that tool must also have answered `ok`. */
  | { readonly kind: "output"; readonly evidence?: string }
  /** One `ok` from this tool, after which nothing more is needed from the agent. */
  | { readonly kind: "receipt"; readonly tool: string }
  /** A call to one of these tools that the rules decided on. A refusal counts too. */
  | { readonly kind: "ruling"; readonly tools: readonly string[] };

export interface Assignment {
  /** The agent's own instructions are put before it when the run starts. */
  readonly prompt: string;
  readonly limits: RunTerms["limits"];
  readonly scope: MailScope;
  readonly approvalOwner: string;
  readonly goal: Goal;
}

/** A call that the server made for the run once an operator had approved it. */
export interface ApprovedCall {
  readonly tool: string;
  readonly arguments: unknown;
  readonly result: { readonly outcome: string };
}

/** The part of a run that can be personal. It is stored encrypted, and erased some time after the run ends. */
export interface RunContent extends Assignment {
  /** Captured when the run first starts. */
  readonly snapshot?: Grants;
  readonly lastStartedAt?: string;
  /** The number of its last audit record before that start. Unlike a time, it never goes backwards. */
  readonly auditedBefore?: number;
  readonly approvedCalls?: readonly ApprovedCall[];
  readonly output?: string;
  /** The end of what a failed command wrote to standard error. */
  readonly diagnostics?: string;
}

/** One step of a job, with all its retries. */
export interface Run {
  readonly id: string;
  /** Null for an inbox run of release 0.1.0. */
  readonly jobId: string | null;
  /** From 0. */
  readonly step: number;
  readonly kind: RunKind;
  readonly agent: string;
  readonly state: RunState;
  /** Why it failed, or why it is pending again. */
  readonly code: string | null;
  /** Names the start that is under way. Only that start's token works. */
  readonly attempt: string | null;
  /** Starts that failed through its own fault. */
  readonly failures: number;
  /** The approval that it waits for, until the server has made that call. */
  readonly approvalId: string | null;
  readonly createdAt: string;
  readonly startedAt: string | null;
  readonly endedAt: string | null;
  readonly content?: RunContent;
}

export interface StartedRun extends Run {
  readonly attempt: string;
  readonly content: RunContent;
  /** The code that its previous start ended with. */
  readonly earlierCode: string | null;
}

export function hasEnded({ state }: Pick<Run, "state">): boolean {
  return !OPEN_STATES.includes(state);
}
