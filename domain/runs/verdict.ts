import { REPLY_LIMIT } from "../inbox/daily-limits.ts";
import { SEND_LIMIT } from "../mail/allowance.ts";
import { MAIL_UNCONFIRMED } from "../mail/unconfirmed.ts";
import { backoffMs } from "../workflows/backoff.ts";
import type { Run, RunContent } from "./run.ts";

/** How often a step's command is started before the step fails. */
const MOST_STARTS = 3;
/** When Microsoft or the server is at fault, and not the command: enough for about half an hour. */
const MOST_STARTS_IN_AN_OUTAGE = 14;
const SEND_LIMIT_REST_MS = 60_000;

/** A refusal with one of these codes came before any rule had looked at the message. */
const NO_RULING = ["invalid_input", "not_found", "forbidden", "rate_limited"];

/** A call as the audit has it. */
export interface RecordedCall {
  readonly time: string;
  readonly tool: string | null;
  readonly outcome: string;
  readonly code: string | null;
  readonly arguments: Readonly<Record<string, unknown>>;
}

export type Fault = "runner_missing" | "runner_failed" | "timed_out" | "interrupted";

/** How the command ended. It says nothing of whether the job was done: Codex exits 0 after a refusal too. */
export interface Exit {
  readonly fault?: Fault | undefined;
  readonly output: string;
}

export type Verdict =
  | { readonly state: "completed" }
  | { readonly state: "failed"; readonly code: string }
  | {
      readonly state: "pending";
      readonly code: string | null;
      readonly restMs: number;
      readonly failures: number;
    };

export function judge(
  run: Run,
  { goal, lastStartedAt = "", approvedCalls = [] }: RunContent,
  recorded: readonly RecordedCall[],
  { fault, output }: Exit,
): Verdict {
  const made = recorded.filter((call) => call.outcome !== "intent" && call.arguments.dryRun !== true);
  // What has been sent stays sent, however the command ended.
  if (goal.kind === "receipt" && toolsThatWorked(made).has(goal.tool)) return { state: "completed" };
  if (made.some(({ code }) => code === MAIL_UNCONFIRMED)) return { state: "failed", code: MAIL_UNCONFIRMED };
  // Waiting for a daily limit would start a model for each retry. The message goes to review instead.
  if (goal.kind === "receipt" && made.some(({ code }) => code === REPLY_LIMIT))
    return { state: "failed", code: REPLY_LIMIT };
  if (fault === "runner_failed") return setback(run, fault, MOST_STARTS);
  if (fault === "interrupted") return setback(run, fault);
  if (fault) return { state: "failed", code: fault };

  // A fresh thread knows nothing of an earlier one's calls, except the approved ones in its prompt.
  const calls = made.filter(({ time }) => time >= lastStartedAt);
  const inPrompt = approvedCalls.map(({ tool, result }) => ({ tool, outcome: result.outcome }));
  const worked = toolsThatWorked([...inPrompt, ...calls]);
  if (goal.kind === "ruling" && calls.some((call) => isRuling(call, goal.tools)))
    return { state: "completed" };

  const broken = calls.findLast((call) => isTransient(call) && !worked.has(call.tool));
  if (broken) return setback(run, broken.code ?? broken.outcome);
  if (goal.kind !== "output")
    return { state: "failed", code: goal.kind === "receipt" ? "no_receipt" : "no_action" };
  if (goal.evidence !== undefined && !worked.has(goal.evidence))
    return { state: "failed", code: "no_evidence" };
  return output === "" ? { state: "failed", code: "no_output" } : { state: "completed" };
}

function toolsThatWorked(calls: readonly Pick<RecordedCall, "tool" | "outcome">[]): Set<string | null> {
  return new Set(calls.filter(({ outcome }) => outcome === "ok").map(({ tool }) => tool));
}

/** Whether the same call may well work later. */
export function isTransient({ outcome, code }: Pick<RecordedCall, "outcome" | "code">): boolean {
  if (code === MAIL_UNCONFIRMED) return false;
  return outcome === "failed" || outcome === "waiting" || code === "rate_limited";
}

/** Tries again after a rest that doubles. An inbox run does not: the next one finds its message still pending. */
export function setback(run: Run, code: string, mostStarts = MOST_STARTS_IN_AN_OUTAGE): Verdict {
  // The cap is on an hour, which outlasts the retries, and a backlog can fill it for many.
  if (code === SEND_LIMIT) return postponed(run, code, SEND_LIMIT_REST_MS);
  const failures = run.failures + 1;
  if (run.kind === "inbox" || failures >= mostStarts) return { state: "failed", code };
  return { state: "pending", code, failures, restMs: backoffMs(run.failures, 1) };
}

/** For what is no fault of the run's, such as a shutdown or a lapsed sign-in. It can happen any number of times. */
export function postponed({ kind, failures }: Run, code: string, restMs: number): Verdict {
  return kind === "inbox" ? { state: "failed", code } : { state: "pending", code, failures, restMs };
}

function isRuling({ tool, outcome, code }: RecordedCall, tools: readonly string[]): boolean {
  return tools.includes(tool ?? "") && outcome !== "failed" && !NO_RULING.includes(code ?? "");
}
