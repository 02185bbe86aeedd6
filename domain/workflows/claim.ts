import { type Case, inState, type OpenCase, withProgress, withReview } from "../inbox/case.ts";
import type { Trigger } from "./trigger.ts";

/** A message is answered by one party. A workflow that will reply says so in the inbox agent's own ledger. */

export const CLAIMED = "workflow";
export const NOT_REPLIED = "workflow_did_not_reply";

/** Whether someone has answered the message, or the inbox agent has begun to, or has left it for a person. */
export function isTaken({ state, personalData, progress }: Case): boolean {
  const hasBegun = Boolean(personalData?.plans.length) || Object.keys(progress.steps).length > 0;
  return hasBegun || (state !== "pending" && state !== "closed");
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
  const left = withProgress(withReview(open, "run", NOT_REPLIED), { isUnmarked: true });
  return inState(left, "review", NOT_REPLIED, now);
}
