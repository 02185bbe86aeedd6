import type { ApprovalTerms } from "../../domain/access/approvals.ts";
import { PLACE_NAMES, PLACES, type Place } from "../../domain/contracts/contract.ts";
import { type Day, distinctDays, formatDay } from "../../domain/contracts/day.ts";
import { type DayPlan, isChange } from "../../domain/contracts/day-plan.ts";
import {
  type BookedContract,
  type EntryItem,
  type EntryType,
  placesOverTarget,
  usedDays,
  worthOf,
} from "../../domain/contracts/entries.ts";
import { groupBy } from "../../domain/contracts/grouping.ts";
import type { WriteFailure } from "../contract-reads/ports.ts";
import {
  type ContractTotals,
  contractTotals,
  excerpt,
  firstThatFit,
  omitted,
} from "../contract-reads/rows.ts";

const NOTE_BYTES = 60;
const TOTALS_BYTES = 1_500;
/** A longer answer has no room for the notes that were replaced. */
const MAX_DAYS_WITH_NOTES = 31;
const MAX_REMOVALS_NAMED = 2;

export type DayResult =
  | `to_${"book" | "change" | "remove"}`
  | ("booked" | "changed" | "removed" | "unchanged" | "skipped")
  | WriteFailure;

export interface Report {
  /** How many days ended each way. */
  readonly summary: { readonly [Result in DayResult]?: number };
  readonly days: readonly { readonly date: string; readonly result: DayResult }[];
  readonly contracts: readonly ContractTotals[];
  readonly contractsOmitted: number | undefined;
  readonly warnings: readonly string[];
}

const RESULTS = {
  book: { planned: "to_book", done: "booked" },
  change: { planned: "to_change", done: "changed" },
  remove: { planned: "to_remove", done: "removed" },
  keep: { planned: "unchanged", done: "unchanged" },
  skip: { planned: "skipped", done: "skipped" },
} as const;

export function resultOf(plan: DayPlan, stage: "planned" | "done"): DayResult {
  return plan.action === "remove" && plan.entries.length === 0 ? "skipped" : RESULTS[plan.action][stage];
}

/** One warning that ends in these dates, or none without a date. */
export function datesWarning(dated: readonly { readonly day: Day | undefined }[], text: string): string[] {
  const dates = distinctDays(dated.flatMap(({ day }) => day ?? [])).map(formatDay);
  return dates.length === 0 ? [] : [`${text}: ${dates.join(", ")}.`];
}

export function reportOf(
  plans: readonly DayPlan[],
  resultFor: (plan: DayPlan) => DayResult,
  touched: readonly BookedContract[],
  warnings: readonly string[] = [],
): Report {
  const days = plans.map((plan) => {
    const result = resultFor(plan);
    return {
      date: formatDay(plan.day),
      result,
      ...detailsOf(plan, result, plans.length <= MAX_DAYS_WITH_NOTES),
    };
  });
  const contracts = firstThatFit(touched.map(contractTotals), TOTALS_BYTES);
  return {
    summary: Object.fromEntries(
      [...groupBy(days, (day) => day.result)].map(([result, { length }]) => [result, length]),
    ),
    days,
    contracts,
    contractsOmitted: omitted(touched, contracts),
    warnings: [...touched.flatMap(warningsFor), ...warnings],
  };
}

function detailsOf(plan: DayPlan, result: DayResult, withNotes: boolean): object {
  if (plan.action === "skip") return { reason: plan.reason, existing: plan.entry && entryShown(plan.entry) };
  if (result === "skipped") return { reason: isChange(plan) ? "earlier_step_failed" : "nothing_booked" };
  if (plan.action === "remove") {
    const contractIds =
      plan.contractIds.length === 1
        ? undefined
        : [...new Set(plan.entries.map(({ contractId }) => contractId))];
    const entries = plan.entries.slice(0, MAX_REMOVALS_NAMED).map(({ type }) => type ?? null);
    return { types: entries, typesOmitted: omitted(plan.entries, entries), contractIds };
  }
  const { contractId, type } = plan.booking;
  if (plan.action === "book") return { contractId, type };
  const booked = { contractId, type, duplicates: plan.duplicates.length || undefined };
  if (plan.action === "keep") return booked;
  const before = entryShown(plan.entry, withNotes && plan.booking.note !== undefined);
  return { ...booked, [result === "changed" ? "replaced" : "existing"]: before };
}

function entryShown({ contractId, type, note }: EntryItem, withNote = false): object {
  return { contractId, type: type ?? null, note: withNote && note ? excerpt(note, NOTE_BYTES) : undefined };
}

function overTarget(contractId: number, place: Place): string {
  return `Contract ${contractId} is over its ${PLACE_NAMES[place]} target`;
}

interface Preview {
  readonly days: readonly {
    readonly result: string;
    readonly contractId?: number;
    readonly type?: EntryType;
    readonly duplicates?: number;
  }[];
  readonly warnings: readonly string[];
}

/** The days that change, and the targets that they go over. Other bookings move the totals, so those are left out. */
export function approvalTerms({ days, warnings }: Preview): ApprovalTerms {
  const writes = days.filter(({ result, duplicates }) => result.startsWith("to_") || duplicates);
  const targets = writes.flatMap(({ contractId, type }) =>
    PLACES.flatMap((place) =>
      contractId && worthOf({ type }, place) > 0 ? overTarget(contractId, place) : [],
    ),
  );
  return {
    writes,
    risks: targets.filter((target) => warnings.some((warning) => warning.startsWith(target))),
  };
}

function warningsFor(booked: BookedContract): string[] {
  const { id, target, country } = booked.contract;
  const used = usedDays(booked);
  const warnings = placesOverTarget(booked.contract, used).map(
    (place) => `${overTarget(id, place)}: ${used[place]} of ${target[place]} days.`,
  );
  for (const place of PLACES) {
    if (target[place] === undefined && used[place] > 0) {
      warnings.push(`Contract ${id} has ${PLACE_NAMES[place]} days but no target for them.`);
    }
  }
  if (country === undefined)
    warnings.push(`Contract ${id} has no valid country, so its holidays are not known.`);
  return warnings;
}
