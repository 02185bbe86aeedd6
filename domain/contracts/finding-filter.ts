import { includes, type Period } from "./day.ts";
import type { Finding, FindingKind, Reconciliation } from "./reconciliation.ts";

export interface FindingFilter {
  readonly kinds: readonly FindingKind[] | undefined;
  readonly period: Period | undefined;
}

/** The results that have such findings, each with those alone. A status is still that of the whole contract. */
export function withFindings<Result extends Reconciliation>(
  results: readonly Result[],
  { kinds = [], period }: FindingFilter,
): readonly Result[] {
  if (kinds.length === 0 && period === undefined) return results;

  function kept(finding: Finding): Finding[] {
    if (kinds.length > 0 && !kinds.includes(finding.kind)) return [];
    // Missing data has no dates, and bears on every period.
    if (period === undefined || finding.days.length === 0) return [finding];
    const days = finding.days.filter((day) => includes(period, day));
    return days.length > 0 ? [{ ...finding, days, count: days.length }] : [];
  }

  return results
    .map((result) => ({ ...result, findings: result.findings.flatMap(kept) }))
    .filter(({ findings }) => findings.length > 0);
}
