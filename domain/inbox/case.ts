import type { Question, ReviewReason } from "./action-gates.ts";
import type { FolderEntitlement } from "./company-domains.ts";
import type { Confirmation } from "./confirmation.ts";
import type { Block } from "./replies/blocks.ts";

/** A case is the ledger's record of one message. This file holds its states and transitions. */

export type Action = "add_participants" | "store_source_material" | "reply_access_guidance" | "close_message";

/** `answered` means that a person at the mailbox, or a workflow, has replied or is replying. */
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
  /** Whether the requester has been told, or it is in `unsent` for them. */
  readonly isReported: boolean;
  /** The step stays open while this is `undecided`. */
  readonly folder?: FolderEntitlement;
}

/** Holds only digests and codes, so it can be kept permanently and nothing is ever done twice. */
export interface Progress {
  readonly people: readonly string[];
  readonly steps: Readonly<Record<string, StepRecord>>;
  /** Why each action, or a run, sent the message to review. */
  readonly reviews: Readonly<Partial<Record<Action | "run", ReviewReason>>>;
  /** The question that each action has asked the requester. */
  readonly questions: Readonly<Partial<Record<Action, Question>>>;
  /** Every question that has been asked about it, answered or not. */
  readonly asked?: readonly Question[];
  /** The agent has said that the message asks for more than its calls so far have covered. */
  readonly hasMore?: boolean;
  /** The sender has been told that a person has the rest. */
  readonly isAcknowledged?: boolean;
  readonly isVouchedFor?: boolean;
  /** The codes of the limits that an operator has lifted for this message. */
  readonly approved?: readonly string[];
  /** Replies from the mailbox before this time no longer count as an answer to the message. */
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

/** One call's part of the reply. */
export interface ReplyPart {
  readonly steps: readonly string[];
  readonly blocks: readonly Block[];
}

/** Stored encrypted, and erased `inbox.keepDays` after the case ends. */
export interface PersonalData {
  readonly messageId: string;
  readonly sender: string;
  /** Finds the message again if a move has changed its id. */
  readonly conversationId?: string;
  readonly plans: readonly OpenPlan[];
  readonly confirmation?: Confirmation | undefined;
  /** The parts of the reply that wait for the message's last call. */
  readonly unsent?: readonly ReplyPart[];
  /** For an operator: the calls that a gate sent to review. `progress.reviews` has the reason for each tool. */
  readonly stopped?: readonly Call[];
  /** The calls that an operator has approved, each with the review reasons that no longer stop it. */
  readonly approvedCalls?: readonly (Call & { readonly lifts: readonly string[] })[];
  /** For an operator: the result of each call that was carried out. */
  readonly done?: readonly { readonly tool: Action; readonly result: object }[];
  /** For an operator, in the agent's own words. */
  readonly note?: string | undefined;
  /** The case whose question this message answers. */
  readonly answers?: string | undefined;
  /** The group inferred from the thread or the requester's membership. A repeated call must use the same one. */
  readonly impliedGroupId?: string | undefined;
  /** Domains for which an operator must decide whether they belong to one company. */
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

/** These reasons concern the whole request, so the agent must not get round them by asking for a part of it. */
const BLOCKS_WHOLE_MESSAGE: readonly ReviewReason[] = [
  "too_many_people",
  "too_many_additions",
  "group_not_implemented",
  "left_by_agent",
  "closed_unseen",
  "already_answered",
  "later_message",
  "store_restored",
];

export function newCase(key: string, receivedAt: string, state: State, reason?: string): Case {
  const blank = { action: undefined, runs: 0, progress: NO_PROGRESS, personalData: undefined };
  return { key, receivedAt, state, since: receivedAt, reason, ...blank };
}

/** The case's id, as operators and the audit see it. */
export function referenceOf(key: string): string {
  return key.slice(0, 12);
}

export function isUnsettled(state: State): boolean {
  return state === "pending" || state === "waiting";
}

export function isFinished(step: StepRecord | undefined): boolean {
  return step?.isReported === true && step.folder !== "undecided";
}

export function blockingReason(
  { state, progress }: Case,
  lifted: readonly string[] = [],
): ReviewReason | undefined {
  return Object.values(progress.reviews).find(
    (reason) => state === "review" && BLOCKS_WHOLE_MESSAGE.includes(reason) && !lifted.includes(reason),
  );
}

/** The resumable plans with a step that the requester cannot be told of yet. */
export function plansUnderWay(caseRecord: Case): OpenPlan[] {
  const { steps } = caseRecord.progress;
  return resumablePlans(caseRecord).filter((plan) => plan.steps.some((key) => !steps[key]?.isReported));
}

/** The open plans that a run may resume. One that a gate has sent to review waits for an operator. */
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
  // No run sees a message that has left the inbox, so its unfinished work is caught by age instead.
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

/** Records a plan before its first write. It replaces the same action's earlier question or review reason. */
export function withOpenPlan(caseRecord: OpenCase, plan: OpenPlan, now: string): OpenCase {
  const { [plan.tool]: _review, run: _overdue, ...reviews } = caseRecord.progress.reviews;
  const { [plan.tool]: _question, ...questions } = caseRecord.progress.questions;
  const isReplaced = (other: OpenPlan): boolean =>
    other.tool === plan.tool && (other.isQuestion || other.steps.every((step) => plan.steps.includes(step)));
  const plans = [...caseRecord.personalData.plans.filter((other) => !isReplaced(other)), plan];
  const since = caseRecord.action === undefined ? now : caseRecord.since;
  const next = withPersonalData(
    withProgress({ ...caseRecord, since, action: plan.tool }, { reviews, questions }),
    { plans, stopped: caseRecord.personalData.stopped?.filter(({ tool }) => tool !== plan.tool) },
  );
  // Resuming a plan must not restart the seven-day wait.
  return caseRecord.state === "waiting" ? next : afterFailure(next, undefined, now);
}

/** Records whether the agent has more calls to make. Repeating an open plan must not bring back an old `more`. */
export function withMore(caseRecord: OpenCase, hasMore: boolean): OpenCase {
  const plans = caseRecord.personalData.plans.map((plan) => {
    const { more: _more, ...input } = plan.arguments;
    return hasMore ? plan : { ...plan, arguments: input };
  });
  return withPersonalData(withProgress(caseRecord, { hasMore }), { plans });
}

/** After a failure the message is pending again, so that runs are counted against it. */
export function afterFailure(caseRecord: OpenCase, reason: string | undefined, now: string): OpenCase {
  const review = reviewReason(caseRecord);
  return review ? inState(caseRecord, "review", review, now) : inState(caseRecord, "pending", reason, now);
}

export interface Remainder {
  /** Why a plan is still open, if one is. */
  readonly waitingFor?: string | undefined;
  /** Whether the message has attachments that no call has dealt with. */
  readonly hasFilesLeft: boolean;
}

/** The case's state once a call has ended without a failure. */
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
  const { confirmation, unsent = [] } = caseRecord.personalData;
  const isStopped = review !== undefined && caseRecord.state === "review";
  const needsAgent = caseRecord.progress.hasMore || (unsent.length > 0 && plansUnderWay(next).length === 0);
  if (needsAgent && !isStopped) return inState(next, "pending", undefined, now);
  // The answer can still be carried out while a person has another part.
  if (confirmation?.asked) return inState(next, "waiting", waitingFor ?? "confirmation_asked", now);
  if (review) return inState(next, "review", review, now);
  if (plans.length > 0 || question)
    return inState(next, "waiting", waitingFor ?? question ?? "unfinished", now);
  return hasFilesLeft ? inState(next, "pending", undefined, now) : inState(next, "completed", undefined, now);
}

/** Gives a message back to the agent. Steps that went to review can be tried again, and finished steps are kept. */
export function reopened(caseRecord: OpenCase, now: string): OpenCase {
  const steps = Object.entries(caseRecord.progress.steps).filter(
    ([, step]) => reviewReasonOf(step) === undefined,
  );
  const progress = { steps: Object.fromEntries(steps), reviews: {}, questions: {}, reopenedAt: now };
  // A mail that had to be sent by hand only interrupted the confirmation.
  const confirmation =
    caseRecord.reason === "mail_unconfirmed" ? caseRecord.personalData.confirmation : undefined;
  const fresh = withPersonalData(caseRecord, { confirmation, stopped: [] });
  return { ...withProgress(fresh, progress), state: "pending", reason: undefined, since: now, runs: 0 };
}

export function categoryOf({ state, reason }: Case): Category | undefined {
  if (state === "completed") return "Completed";
  if (state === "waiting") return "Waiting";
  return state === "review" || (state === "pending" && reason !== undefined) ? "Failed" : undefined;
}

export function reviewReason({ progress }: Case): ReviewReason | undefined {
  return (
    Object.values(progress.reviews)[0] ?? Object.values(progress.steps).map(reviewReasonOf).find(Boolean)
  );
}

function reviewReasonOf({ result, isReported }: StepRecord): ReviewReason | undefined {
  if (!isReported) return undefined;
  return result === "review" ? "files_need_review" : result === "not_invitable" ? result : undefined;
}
