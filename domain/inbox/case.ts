import type { Question, ReviewReason } from "./action-gates.ts";
import type { FolderEntitlement } from "./company-domains.ts";

/** What the ledger knows of one message, and how that changes. Microsoft holds everything else. */

export type Action = "add_participants" | "store_source_material" | "reply_access_guidance" | "close_message";

/** `answered` is by another party: a person at the mailbox, or a workflow. */
export type State = "pending" | "waiting" | "review" | "completed" | "closed" | "automated" | "answered";

export type Category = "Completed" | "Waiting" | "Failed";

/** One person added to one group, one file, or one reply. */
export interface StepRecord {
  readonly result:
    | "added"
    | "already_member"
    | "not_invitable"
    | "stored"
    | "duplicate"
    | "rejected"
    | "review"
    | "replied";
  /** Whether the requester has been told. */
  readonly isReported: boolean;
  /** The step stays open while this is `undecided`. */
  readonly folder?: FolderEntitlement;
}

/** Digests and codes only. It is kept for good, so that nothing is ever done twice. */
export interface Progress {
  readonly people: readonly string[];
  readonly steps: Readonly<Record<string, StepRecord>>;
  /** What each action, or a run, left for a person. */
  readonly reviews: Readonly<Partial<Record<Action | "run", ReviewReason>>>;
  /** What each action is waiting to hear from the requester. */
  readonly questions: Readonly<Partial<Record<Action, Question>>>;
  readonly isVouchedFor?: boolean;
  /** The codes of the limits that an operator has lifted for this message. */
  readonly approved?: readonly string[];
  /** A workflow left it for a person, and Outlook does not show that yet. */
  readonly isUnmarked?: boolean;
  /** Replies from the mailbox before this time no longer settle the message. */
  readonly reopenedAt?: string;
}

export interface Call {
  readonly tool: Action;
  readonly arguments: Readonly<Record<string, unknown>>;
}

/** A call that has begun to write. Repeating it does what is missing. */
export interface OpenPlan extends Call {
  readonly steps: readonly string[];
  readonly isQuestion?: boolean;
}

/** The personal part. It is stored encrypted, and erased some time after the case ends. */
export interface PersonalData {
  readonly messageId: string;
  readonly sender: string;
  readonly plans: readonly OpenPlan[];
  /** The case whose question this message answers. */
  readonly answers?: string | undefined;
  /** The group that thread or membership implied, so that a repeated call cannot land elsewhere. */
  readonly impliedGroupId?: string | undefined;
  /** Domains that an operator has yet to call a company's or not. */
  readonly undecidedDomains?: readonly string[];
}

export interface Case {
  readonly key: string;
  readonly receivedAt: string;
  readonly state: State;
  /** When it came into this state. */
  readonly since: string;
  readonly action: Action | undefined;
  readonly reason: string | undefined;
  /** Runs that ended with it still pending. */
  readonly runs: number;
  readonly progress: Progress;
  readonly personalData: PersonalData | undefined;
}

export interface OpenCase extends Case {
  readonly personalData: PersonalData;
}

export const NO_PROGRESS: Progress = { people: [], steps: {}, reviews: {}, questions: {} };

const MOST_RUNS = 3;
const LONGEST_WAIT_MS = 7 * 86_400_000;

/** These are about the request as a whole, so a call for a part of it must not get round them. */
const BLOCKS_WHOLE_MESSAGE: readonly ReviewReason[] = [
  "too_many_people",
  "too_many_additions",
  "group_not_implemented",
  "left_by_agent",
  "store_restored",
];

export function newCase(key: string, receivedAt: string, state: State, reason?: string): Case {
  const blank = { action: undefined, runs: 0, progress: NO_PROGRESS, personalData: undefined };
  return { key, receivedAt, state, since: receivedAt, reason, ...blank };
}

/** Names a case to an operator and in the audit. */
export function referenceOf(key: string): string {
  return key.slice(0, 12);
}

export function isUnsettled(state: State): boolean {
  return state === "pending" || state === "waiting";
}

export function isFinished(step: StepRecord | undefined): boolean {
  return step?.isReported === true && step.folder !== "undecided";
}

export function blockingReason({ state, progress }: Case): ReviewReason | undefined {
  return Object.values(progress.reviews).find(
    (reason) => state === "review" && BLOCKS_WHOLE_MESSAGE.includes(reason),
  );
}

/** The open plans that code may carry on with. One that a gate stopped waits for an operator. */
export function resumablePlans({ personalData, progress: { reviews } }: Case): OpenPlan[] {
  if (reviews.run || Object.values(reviews).some((reason) => BLOCKS_WHOLE_MESSAGE.includes(reason)))
    return [];
  return personalData?.plans.filter(({ tool }) => reviews[tool] === undefined) ?? [];
}

export function overdueReason(
  { state, runs, since, personalData }: Case,
  now: string,
): ReviewReason | undefined {
  if (state === "pending" && runs >= MOST_RUNS) return "pending_too_long";
  const hasWaitedTooLong = Date.parse(now) - Date.parse(since) >= LONGEST_WAIT_MS;
  // Work begun on a message that then left the inbox meets no more runs, and must not be forgotten.
  return isUnsettled(state) && personalData !== undefined && hasWaitedTooLong
    ? "waiting_too_long"
    : undefined;
}

export function inState<SomeCase extends Case>(
  caseRecord: SomeCase,
  state: State,
  reason: string | undefined,
  now: string,
): SomeCase {
  return { ...caseRecord, state, reason, since: state === caseRecord.state ? caseRecord.since : now };
}

export function withProgress<SomeCase extends Case>(
  caseRecord: SomeCase,
  change: Partial<Progress>,
): SomeCase {
  return { ...caseRecord, progress: { ...caseRecord.progress, ...change } };
}

export function withSteps<SomeCase extends Case>(caseRecord: SomeCase, steps: Progress["steps"]): SomeCase {
  return withProgress(caseRecord, { steps: { ...caseRecord.progress.steps, ...steps } });
}

export function withPersonalData(caseRecord: OpenCase, change: Partial<PersonalData>): OpenCase {
  return { ...caseRecord, personalData: { ...caseRecord.personalData, ...change } };
}

export function withReview<SomeCase extends Case>(
  caseRecord: SomeCase,
  source: Action | "run",
  reason: ReviewReason,
): SomeCase {
  return withProgress(caseRecord, { reviews: { ...caseRecord.progress.reviews, [source]: reason } });
}

/** Records a plan before its first write. It replaces what the same action had asked or left for a person. */
export function withOpenPlan(caseRecord: OpenCase, plan: OpenPlan, now: string): OpenCase {
  const { [plan.tool]: _review, run: _overdue, ...reviews } = caseRecord.progress.reviews;
  const { [plan.tool]: _question, ...questions } = caseRecord.progress.questions;
  const isReplaced = (other: OpenPlan): boolean =>
    other.tool === plan.tool && (other.isQuestion || other.steps.every((step) => plan.steps.includes(step)));
  const plans = [...caseRecord.personalData.plans.filter((other) => !isReplaced(other)), plan];
  const since = caseRecord.action === undefined ? now : caseRecord.since;
  const next = withPersonalData(
    withProgress({ ...caseRecord, since, action: plan.tool }, { reviews, questions }),
    {
      plans,
    },
  );
  // A wait keeps its start, however often the plan is resumed.
  return caseRecord.state === "waiting" ? next : afterFailure(next, undefined, now);
}

/** After a failure the message is pending again, so that runs are counted against it. */
export function afterFailure(caseRecord: OpenCase, reason: string | undefined, now: string): OpenCase {
  const review = reviewReason(caseRecord);
  return review ? inState(caseRecord, "review", review, now) : inState(caseRecord, "pending", reason, now);
}

export interface Remainder {
  /** Why a plan is still open, if one is. */
  readonly waitingFor?: string | undefined;
  /** Whether the message has acceptable attachments that no call has dealt with. */
  readonly hasFilesLeft: boolean;
}

/** Where a case stands when a call ends. */
export function afterCall(
  caseRecord: OpenCase,
  { waitingFor, hasFilesLeft }: Remainder,
  now: string,
): OpenCase {
  const plans = caseRecord.personalData.plans.filter(
    ({ steps }) => !steps.every((key) => isFinished(caseRecord.progress.steps[key])),
  );
  const next = withPersonalData(caseRecord, { plans });
  const review = reviewReason(caseRecord);
  const [question] = Object.values(caseRecord.progress.questions);
  if (review) return inState(next, "review", review, now);
  if (plans.length > 0 || question)
    return inState(next, "waiting", waitingFor ?? question ?? "unfinished", now);
  return hasFilesLeft ? inState(next, "pending", undefined, now) : inState(next, "completed", undefined, now);
}

/** Gives a message back to the agent. What was left for a person may be tried again; what was done stays done. */
export function reopened(caseRecord: OpenCase, now: string): OpenCase {
  const steps = Object.entries(caseRecord.progress.steps).filter(
    ([, step]) => reviewReasonOf(step) === undefined,
  );
  const progress = { steps: Object.fromEntries(steps), reviews: {}, questions: {}, reopenedAt: now };
  return { ...withProgress(caseRecord, progress), state: "pending", reason: undefined, since: now, runs: 0 };
}

export function categoryOf({ state, reason }: Case): Category | undefined {
  if (state === "completed") return "Completed";
  if (state === "waiting") return "Waiting";
  return state === "review" || (state === "pending" && reason !== undefined) ? "Failed" : undefined;
}

function reviewReason({ progress }: Case): ReviewReason | undefined {
  return (
    Object.values(progress.reviews)[0] ?? Object.values(progress.steps).map(reviewReasonOf).find(Boolean)
  );
}

function reviewReasonOf({ result, isReported }: StepRecord): ReviewReason | undefined {
  if (!isReported) return undefined;
  return result === "review" ? "files_need_review" : result === "not_invitable" ? result : undefined;
}
