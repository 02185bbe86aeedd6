import { boundsOf, type Contract } from "./contract.ts";
import { type Day, daysOf, distinctDays, formatDay, type Period } from "./day.ts";
import { type BookedContract, daysBooked, type Entry, entriesIn, rounded, worthOf } from "./entries.ts";
import { groupBy, sumOf } from "./grouping.ts";
import { contractorCount, GROUPINGS, groupsOf } from "./groups.ts";
import { uncheckedHolidaysWarning, type WorkCalendars } from "./holidays.ts";
import { compareContracts } from "./selection.ts";
import { countedEntries } from "./usage.ts";

export const REPORT_GROUPINGS = ["contract", ...GROUPINGS, "month"] as const;
export type ReportGrouping = (typeof REPORT_GROUPINGS)[number];

export const REPORT_SUBSETS = ["booked_nothing", "unbooked_days", "on_site", "off_site"] as const;
export type ReportSubset = (typeof REPORT_SUBSETS)[number];

export interface DayTotals {
  readonly onSite: number;
  readonly offSite: number;
  readonly days: number;
  /** Null when days are booked on a contract without hours per day. The next two fields then tell the rest. */
  readonly hours: number | null;
  readonly knownHours?: number;
  readonly daysWithoutHours?: number;
  /** Outside their contract's period, or of an unknown type. */
  readonly entriesNotCounted?: number;
}

export interface ReportTotals extends DayTotals {
  readonly contracts: number;
  readonly contractors: number;
  /** Each contractor's date counts once, however many contracts it is open on. */
  readonly unbookedDays: number;
}

export interface ReportRow {
  /** Unique within the report. */
  readonly id: number | string;
  /** Absent for the contracts that have no value to group by. */
  readonly key: string | undefined;
  readonly totals: ReportTotals;
  /** Only when the report is by contract. */
  readonly contract?: Contract;
  /** The working days, in order, on which one of the row's contractors has booked nothing. */
  readonly unbooked: readonly Day[];
  /** Those on which one has booked only half a day. */
  readonly halfBooked: readonly Day[];
}

export interface PeriodReport {
  readonly summary: ReportTotals;
  readonly rows: readonly ReportRow[];
  /** The contracts that it covers, with their entries in the period. */
  readonly contracts: readonly BookedContract[];
  /** For each country whose unbooked days may include holidays that are not on file. */
  readonly warnings: readonly string[];
}

export interface ReportRequest {
  readonly period: Period;
  readonly groupBy: ReportGrouping;
  readonly only?: ReportSubset | undefined;
}

export interface ReportInput {
  readonly selected: readonly BookedContract[];
  /** Also their contractors' other contracts that the caller may see, since a day booked there is not unbooked. */
  readonly related: readonly BookedContract[];
  readonly calendars: WorkCalendars;
}

/** One contract's part of a period. */
interface Share extends BookedContract {
  readonly unbooked: readonly Day[];
  readonly halfBooked: readonly Day[];
}

const IS_IN: Readonly<Record<ReportSubset, (totals: ReportTotals) => boolean>> = {
  booked_nothing: ({ days }) => days === 0,
  unbooked_days: ({ unbookedDays }) => unbookedDays > 0,
  on_site: ({ onSite }) => onSite > 0,
  off_site: ({ offSite }) => offSite > 0,
};

export function periodReport(request: ReportRequest, input: ReportInput): PeriodReport {
  const { period, groupBy: by, only } = request;
  const sharesIn = shareFinder(input);
  let shares = sharesIn(period, input.selected);
  if (only) {
    // Someone who booked on one of their two contracts has not booked nothing.
    const units = groupBy(shares, ({ contract }) => (by === "contractor" ? workerOf(contract) : contract.id));
    shares = [...units.values()].filter((unit) => IS_IN[only](totalsOf(unit))).flat();
  }

  function rows(): ReportRow[] {
    if (by === "month")
      return monthsOf(period).map(([key, month]) => rowOf(key, key, sharesIn(month, shares)));
    if (by !== "contract") return groupsOf(shares, by).map(({ id, key, items }) => rowOf(id, key, items));
    return shares
      .toSorted((a, b) => compareContracts(a.contract, b.contract))
      .map((share) => {
        const { contract } = share;
        return { ...rowOf(contract.id, contract.code ?? `#${contract.id}`, [share]), contract };
      });
  }
  const warnings = [...groupBy(shares, ({ contract }) => contract.country)].flatMap(
    ([country, own]) =>
      uncheckedHolidaysWarning(
        country,
        own.flatMap(({ unbooked }) => unbooked),
        input.calendars,
      ) ?? [],
  );
  return { summary: totalsOf(shares), rows: rows(), contracts: shares, warnings };
}

/** A contract without a contractor stands for a person of its own. */
function workerOf({ id, contractor }: Contract): number {
  return contractor?.id ?? -id;
}

/** A contract is in a period if it has entries there, or runs there and is neither Draft nor Closed. */
function shareFinder({
  related,
  calendars,
}: ReportInput): (period: Period, contracts: readonly BookedContract[]) => Share[] {
  const workByDay = new Map<number, Map<Day | undefined, Entry[]>>();
  for (const [worker, own] of groupBy(related, ({ contract }) => workerOf(contract))) {
    workByDay.set(
      worker,
      groupBy(own.flatMap(countedEntries), ({ day }) => day),
    );
  }

  return (period, contracts) =>
    contracts.flatMap(({ contract, entries: all }) => {
      const entries = entriesIn(period, all);
      const bounds = boundsOf(contract);
      const running = { from: Math.max(period.from, bounds.from), to: Math.min(period.to, bounds.to) };
      const isDue = contract.status !== "Draft" && contract.status !== "Closed" && running.from <= running.to;
      if (!isDue && entries.length === 0) return [];

      const due = isDue ? daysOf(running).filter(calendars(contract.country).isWorkingDay) : [];
      const work = workByDay.get(workerOf(contract));
      const daysWorth = (days: number): Day[] =>
        due.filter((day) => sumOf(work?.get(day) ?? [], (entry) => worthOf(entry)) === days);
      return { contract, entries, unbooked: daysWorth(0), halfBooked: daysWorth(0.5) };
    });
}

function monthsOf(period: Period): [string, Period][] {
  const months = groupBy(daysOf(period), (day) => formatDay(day).slice(0, 7));
  return [...months].map(([key, days]) => [key, { from: Math.min(...days), to: Math.max(...days) }]);
}

function rowOf(id: ReportRow["id"], key: string | undefined, shares: readonly Share[]): ReportRow {
  const dates = (kind: "unbooked" | "halfBooked"): Day[] =>
    distinctDays(shares.flatMap((share) => share[kind]));
  return { id, key, totals: totalsOf(shares), unbooked: dates("unbooked"), halfBooked: dates("halfBooked") };
}

function totalsOf(shares: readonly Share[]): ReportTotals {
  const byWorker = [...groupBy(shares, ({ contract }) => workerOf(contract)).values()];
  return {
    ...dayTotals(shares),
    contracts: shares.length,
    contractors: contractorCount(shares),
    unbookedDays: sumOf(byWorker, (own) => new Set(own.flatMap(({ unbooked }) => unbooked)).size),
  };
}

/** Sums the entries that count towards used days, and counts the others. */
export function dayTotals(contracts: readonly BookedContract[]): DayTotals {
  const sums = { onSite: 0, offSite: 0, hours: 0, daysWithoutHours: 0, notCounted: 0 };
  for (const booked of contracts) {
    const counted = countedEntries(booked);
    const { onSite, offSite } = daysBooked(counted);
    const { hoursPerDay } = booked.contract;
    sums.onSite += onSite;
    sums.offSite += offSite;
    sums.notCounted += booked.entries.length - counted.length;
    if (hoursPerDay === undefined) sums.daysWithoutHours += onSite + offSite;
    else sums.hours += rounded((onSite + offSite) * hoursPerDay);
  }
  const { onSite, offSite, daysWithoutHours, notCounted } = sums;
  const hours = rounded(sums.hours);
  return {
    onSite,
    offSite,
    days: onSite + offSite,
    ...(daysWithoutHours === 0 ? { hours } : { hours: null, daysWithoutHours }),
    ...(daysWithoutHours > 0 && hours > 0 && { knownHours: hours }),
    ...(notCounted > 0 && { entriesNotCounted: notCounted }),
  };
}
