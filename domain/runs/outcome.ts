import { REPLY_LIMIT } from "../inbox/daily-limits.ts";
import { visibleCharacters } from "../inbox/firewall/characters.ts";
import { MAIL_UNCONFIRMED, SEND_LIMIT } from "../mail/sending.ts";
import type { RunContent } from "./run.ts";

/** How one try at a step ended. */
export type Outcome =
  | { readonly next: "complete" }
  /** The server has made an approved call, and the agent has more to do. */
  | { readonly next: "continue" }
  | { readonly next: "fail"; readonly code: string }
  /** The step failed, and may work next time. */
  | { readonly next: "retry"; readonly code: string }
  /** Something is in the way that is not the step's fault. It waits for as long as that lasts. */
  | { readonly next: "wait"; readonly code: string; readonly error?: string | undefined };

/** A call as the audit has it. */
export interface RecordedCall {
  readonly seq: number;
  readonly tool: string | null;
  readonly outcome: string;
  readonly code: string | null;
  readonly arguments: Readonly<Record<string, unknown>>;
  /** Fields that could not be read. Such a record proves nothing. */
  readonly damaged?: readonly string[];
}

/** How the command ended. It says nothing of whether the job was done: Codex exits 0 after a refusal too. */
export interface Exit {
  readonly fault?: "runner_missing" | "runner_failed" | "timed_out" | "interrupted" | undefined;
  readonly output: string;
}

/** A refusal with one of these codes came before any rule had looked at the message. */
const REFUSED_EARLY = ["invalid_input", "not_found", "forbidden", "rate_limited"];

/** Judges one start of an agent by the server's own records, whatever the agent says. */
export function judge(
  { goal, auditedBefore = 0, approvedCalls = [] }: RunContent,
  recorded: readonly RecordedCall[],
  { fault, output }: Exit,
): Outcome {
  const made = recorded.filter(
    (call) => !call.damaged && call.outcome !== "intent" && !call.arguments.dryRun,
  );
  // What has been sent stays sent, however the command ended.
  if (goal.kind === "receipt" && toolsThatWorked(made).has(goal.tool)) return { next: "complete" };
  if (made.some(({ code }) => code === MAIL_UNCONFIRMED)) return { next: "fail", code: MAIL_UNCONFIRMED };
  // Waiting for a daily limit would start a model for each retry. The message goes to review instead.
  if (goal.kind === "receipt" && made.some(({ code }) => code === REPLY_LIMIT))
    return { next: "fail", code: REPLY_LIMIT };
  if (fault) return { next: fault === "timed_out" ? "fail" : "retry", code: fault };

  // A fresh thread knows nothing of an earlier one's calls, except the approved ones in its prompt.
  const calls = made.filter(({ seq }) => seq > auditedBefore);
  const inPrompt = approvedCalls.map(({ tool, result }) => ({ tool, outcome: result.outcome }));
  const worked = toolsThatWorked([...inPrompt, ...calls]);
  if (goal.kind === "ruling" && calls.some((call) => isRuling(call, goal.tools))) return { next: "complete" };

  const broken = calls.findLast((call) => isTransient(call) && !worked.has(call.tool));
  if (broken) return retryAfter(broken.code ?? broken.outcome);
  if (goal.kind !== "output")
    return { next: "fail", code: goal.kind === "receipt" ? "no_receipt" : "no_action" };
  if (goal.evidence !== undefined && !worked.has(goal.evidence)) return { next: "fail", code: "no_evidence" };
  return visibleCharacters(output).trim() === "" ? { next: "fail", code: "no_output" } : { next: "complete" };
}

function toolsThatWorked(calls: readonly Pick<RecordedCall, "tool" | "outcome">[]): Set<string | null> {
  return new Set(calls.filter(({ outcome }) => outcome === "ok").map(({ tool }) => tool));
}

function isRuling({ tool, outcome, code }: RecordedCall, tools: readonly string[]): boolean {
  return tools.includes(tool ?? "") && outcome !== "failed" && !REFUSED_EARLY.includes(code ?? "");
}

// The retry policy, for every kind of job and for the mail feeds.

export const RUNNER_FAULTS: readonly string[] = ["runner_failed", "runner_missing"];
/** Only an operator ends these waits, so any command of theirs has such jobs tried again at once. */
export const OPERATOR_FAULTS: readonly string[] = [
  ...RUNNER_FAULTS,
  "connector_paused",
  "not_signed_in",
  "sign_in_expired",
];

const MOST_CRASHES = 3;
/** Enough for about half an hour. */
const MOST_FAILURES = 14;
const SHORTEST_DELAY_MS = 1_000;
export const LONGEST_DELAY_MS = 300_000;

/** Whether the same call may well work later. */
export function isTransient({ outcome, code }: Pick<RecordedCall, "outcome" | "code">): boolean {
  if (code === MAIL_UNCONFIRMED) return false;
  return outcome === "failed" || outcome === "waiting" || code === "rate_limited";
}

/** The hourly cap on sending can outlast any number of retries. */
export function retryAfter(code: string): Outcome {
  return { next: code === SEND_LIMIT ? "wait" : "retry", code };
}

/** `failures` includes the one with this code. */
export function hasRetriesLeft(code: string, failures: number): boolean {
  return failures < (RUNNER_FAULTS.includes(code) ? MOST_CRASHES : MOST_FAILURES);
}

/** `chance` is a random number from 0 to 1. It spreads out the retries of work that failed together. */
export function backoffMs(failures: number, chance: number): number {
  const ceiling = Math.min(SHORTEST_DELAY_MS * 2 ** failures, LONGEST_DELAY_MS);
  return Math.round((ceiling * (1 + chance)) / 2);
}

/** A time further ahead than the longest possible delay was set by a clock that ran fast, and counts as due. */
export function isDue(time: number, now: number, longestDelayMs: number): boolean {
  return time <= now || time > now + longestDelayMs;
}
