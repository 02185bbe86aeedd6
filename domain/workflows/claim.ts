import { type Case, inState, type OpenCase, withProgress, withReview } from "../inbox/case.ts";
import { replies, type Workflow } from "./definition.ts";
import type { Trigger } from "./trigger.ts";

/** A message is answered by one party. A workflow that will reply says so in the inbox agent's own ledger. */

export const CLAIMED = "workflow";
const NOT_REPLIED = "workflow_did_not_reply";

/** Whether someone has answered the message, or the inbox agent has begun to, or has left it for a person. */
export function isTaken({ state, personalData, progress }: Case): boolean {
  const hasBegun = Boolean(personalData?.plans.length) || Object.keys(progress.steps).length > 0;
  return hasBegun || (state !== "pending" && state !== "closed");
}

export interface Admission {
  readonly workflow: Workflow;
  readonly claims: boolean;
  /** Why it starts no execution, if it does not. */
  readonly skipped?: string;
}

/** Any number of workflows may read a message. Only the first that replies may answer it, and only if nobody has. */
export function admit(matching: readonly Workflow[], trigger: Trigger, isTaken: boolean): Admission[] {
  const first = matching.find(replies);
  return matching.map((workflow) => {
    const skip = (skipped: string): Admission => ({ workflow, claims: false, skipped });
    if (trigger.authentication === "fail") return skip("sender_not_authenticated");
    if (!replies(workflow)) return { workflow, claims: false };
    if (trigger.authentication === "none") return skip("sender_not_authenticated");
    return isTaken || workflow !== first ? skip("answered_by_another") : { workflow, claims: true };
  });
}

export function claimed(caseRecord: Case, { messageId, from }: Trigger, now: string): OpenCase {
  return inState(
    { ...caseRecord, personalData: { messageId, sender: from.address, plans: [] } },
    "answered",
    CLAIMED,
    now,
  );
}

/**
 * Gives up a claim that led to no reply. A workflow that never started leaves the message to the inbox agent.
 * One that tried leaves it to a person. `undefined` if an operator has taken the message over meanwhile.
 */
export function released(
  caseRecord: Case,
  trigger: Trigger,
  hasTried: boolean,
  now: string,
): Case | undefined {
  if (caseRecord.state !== "answered" || caseRecord.reason !== CLAIMED) return undefined;
  // Its personal data may have been erased during a long wait for approval.
  const open = claimed(caseRecord, trigger, now);
  if (!hasTried) return inState(open, "pending", undefined, now);
  return inState(withReview(open, "run", NOT_REPLIED), "review", NOT_REPLIED, now);
}

/** Takes a message back from review, for a job that is run again. `undefined` if an operator has dealt with it. */
export function reclaimed(caseRecord: Case, trigger: Trigger, now: string): Case | undefined {
  if (caseRecord.state !== "review" || caseRecord.reason !== NOT_REPLIED) return undefined;
  return claimed(withProgress(caseRecord, { reviews: {} }), trigger, now);
}
