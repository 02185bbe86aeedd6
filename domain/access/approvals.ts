export const APPROVAL_STATES = ["pending", "approved", "denied", "expired", "used"] as const;
export type ApprovalState = (typeof APPROVAL_STATES)[number];

/** The part of a plan that an operator's decision is about. The rest, such as running totals, may change freely. */
export interface ApprovalTerms {
  /** What will be written, as JSON data. */
  readonly writes: unknown;
  /** Consequences that the operator must have seen, such as going over a target. */
  readonly risks?: readonly string[];
}

/**
 * Whether a decision on an earlier plan holds for the same call's plan now. The writes must be the same. An approval
 * then holds unless there is a new risk, and a denial unless a risk has gone.
 */
export function stillHolds(state: ApprovalState, earlier: ApprovalTerms, now: ApprovalTerms): boolean {
  const [fewer, more] = state === "denied" ? [earlier, now] : [now, earlier];
  const isWithin = (fewer.risks ?? []).every((risk) => more.risks?.includes(risk));
  return isWithin && canonical(earlier.writes) === canonical(now.writes);
}

/** JSON with sorted keys, so that a plan stored by another release compares equal. */
function canonical(data: unknown): string {
  return JSON.stringify(data, (_key, value: unknown) =>
    typeof value === "object" && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );
}
