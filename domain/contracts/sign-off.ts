import { z } from "zod";
import type { Contract, SavedReconciliation } from "./contract.ts";
import { type Day, formatDay, formatDayIfAny, includes, type Period, parseDay } from "./day.ts";
import { ENTRY_TYPES, type Entry } from "./entries.ts";
import { groupBy } from "./grouping.ts";
import { detailsOf, type FindingKind, type Reconciliation, withoutCaveat } from "./reconciliation.ts";
import { folded } from "./typed-text.ts";

/**
 * A fingerprint lists the reconciled days in short form, instead of hashing them, so that a comparison is exact and
 * can name what changed. It is saved on the contract, so its format must stay readable by later releases.
 */
const fingerprint = z.object({
  /** Every date up to this one was reconciled, booked or not. Of later dates, only those listed were. */
  upTo: z.string(),
  /** By month, such as "03A 04BD 08Aw": each booked date, a capital for each entry's type, and its marks. */
  months: z.record(z.string(), z.string()),
  undated: z.number(),
  terms: z.record(z.string(), z.unknown()),
  /** The other columns as they were saved, to show an edit by hand. */
  saved: z.string(),
});
type Fingerprint = z.output<typeof fingerprint>;

/** The findings that can come or go while the day's entries and the contract stay the same. */
const MARKS: readonly (readonly [FindingKind, string])[] = [
  ["weekend", "w"],
  ["holiday", "h"],
  ["double_booking", "d"],
];

export interface SavedValues extends Pick<SavedReconciliation, "status" | "details" | "through"> {
  readonly fingerprint: string;
}

export interface Differences {
  readonly differs: boolean;
  /** The reconciled dates that have changed, as yyyy-MM-dd. */
  readonly dates: readonly string[];
  readonly months: readonly string[];
  /** What else has: a term of the contract, `undatedEntries`, or `savedResult` for the saved columns themselves. */
  readonly fields: readonly string[];
}

export interface Compared extends Reconciliation {
  readonly differences: Differences;
}

/** Whether a date in the period has changed, or something that bears on every date. */
export function differsIn(period: Period, { differs, dates, fields }: Differences): boolean {
  if (dates.length === 0 || fields.length > 0) return differs;
  return dates.some((date) => includes(period, parseDay(date)));
}

/** Closing a contract is no change to its past, so only whether it was ever started counts. */
function termsOf({ start, end, target, country, contractor, status }: Contract): Fingerprint["terms"] {
  return {
    startDate: formatDayIfAny(start),
    latestExecutionDate: formatDayIfAny(end),
    onSiteTargetDays: target.onSite ?? null,
    offSiteTargetDays: target.offSite ?? null,
    country: country ?? null,
    contractor: contractor?.id ?? null,
    status: status === "Active" || status === "Closed",
  };
}

function savedText({ status, details, through }: Omit<SavedValues, "fingerprint">): string {
  return folded(`${status} ${details} ${formatDayIfAny(through)}`);
}

/** By date, in order. */
function codesOf({ entries, findings }: Reconciliation): Map<string, string> {
  const marked = MARKS.map(([kind, mark]) => ({
    mark,
    days: new Set(findings.find((finding) => finding.kind === kind)?.days),
  }));
  const letterOf = ({ type }: Entry): string => (type ? "ABCD".charAt(ENTRY_TYPES.indexOf(type)) : "X");
  const codes = [...groupBy(entries, ({ day }) => day)].flatMap(([day, booked]): [string, string][] => {
    if (day === undefined) return [];
    const marks = marked.filter(({ days }) => days.has(day)).map(({ mark }) => mark);
    return [[formatDay(day), [...booked.map(letterOf).sort(), ...marks].join("")]];
  });
  return new Map(codes.sort(([a], [b]) => (a < b ? -1 : 1)));
}

function undatedIn({ entries }: Reconciliation): number {
  return entries.filter(({ day }) => day === undefined).length;
}

/**
 * With `through`, the days up to it are reconciled. Without it, the closed period stays, and the reconciled days
 * are those up to the last one worked and any that are booked ahead.
 */
export function valuesToSave(result: Reconciliation, through: Day | undefined, today: Day): SavedValues {
  const values = {
    status: result.status,
    details: detailsOf(result),
    through: through ?? result.contract.saved?.through,
  };
  const codes = [...codesOf(result)];
  const closed = formatDayIfAny(values.through) ?? "";
  const lastWorked = codes.findLast(([date]) => date <= formatDay(today))?.[0] ?? "";
  const upTo = through === undefined && lastWorked > closed ? lastWorked : closed;
  const listed = codes.filter(([date]) => through === undefined || date <= upTo);
  const months = [...groupBy(listed, ([date]) => date.slice(0, 7))].map(([month, days]) => [
    month,
    days.map(([date, code]) => date.slice(8) + code).join(" "),
  ]);
  const print: Fingerprint = {
    upTo,
    months: Object.fromEntries(months),
    undated: undatedIn(result),
    terms: termsOf(result.contract),
    saved: savedText(values),
  };
  return { ...values, fingerprint: JSON.stringify(print) };
}

function parseFingerprint(text: string): Fingerprint | undefined {
  try {
    return fingerprint.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Adds what has changed since the contract's reconciliation was saved. It needs the findings unfiltered. */
export function compared(result: Reconciliation): Compared {
  return { ...result, differences: differencesOf(result) };
}

function differencesOf(now: Reconciliation): Differences {
  const { saved } = now.contract;
  const only = (differs: boolean, ...fields: string[]): Differences => ({
    differs,
    dates: [],
    months: [],
    fields,
  });
  if (!saved) return only(false);
  if (saved.fingerprint === "" && saved.through === undefined) return only(hasOtherResult(saved, now));
  const print = parseFingerprint(saved.fingerprint);
  if (!print) return only(true, "savedResult");

  const before = new Map<string, string>(
    Object.entries(print.months).flatMap(([month, days]) =>
      days.split(" ").map((code) => [`${month}-${code.slice(0, 2)}`, code.slice(2)] as const),
    ),
  );
  const after = codesOf(now);
  const reconciled = new Set([...before.keys(), ...[...after.keys()].filter((date) => date <= print.upTo)]);
  // Text that was typed into the fingerprint must not reach the agent as a date.
  const changed = [...reconciled].filter((date) => before.get(date) !== after.get(date)).sort();
  const dates = changed.filter((date) => /^\d{4}-\d\d-\d\d$/.test(date));
  const fields = [
    ...Object.entries(termsOf(now.contract)).flatMap(([name, value]) =>
      print.terms[name] === value ? [] : name,
    ),
    ...(print.undated === undatedIn(now) ? [] : ["undatedEntries"]),
    ...(print.saved === savedText(saved) && dates.length === changed.length ? [] : ["savedResult"]),
  ];
  const months = [...new Set(dates.map((date) => date.slice(0, 7)))];
  return { differs: dates.length + fields.length > 0, dates, months, fields };
}

/** Without a fingerprint, only the status and the figures in the details can be compared. */
function hasOtherResult({ status, details }: SavedReconciliation, now: Reconciliation): boolean {
  if (folded(status) !== folded(now.status)) return true;
  return details !== "" && folded(withoutCaveat(details)) !== folded(withoutCaveat(detailsOf(now)));
}

/** The days that saving with this date would open again. */
export function reopenedBy(
  through: Day | undefined,
  { saved }: Contract,
): { from: string; to: string } | undefined {
  if (through === undefined || saved?.through === undefined || through >= saved.through) return undefined;
  return { from: formatDay(through + 1), to: formatDay(saved.through) };
}
