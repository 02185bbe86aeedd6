import { type Contract, PLACES, type Place, periodOf } from "./contract.ts";
import type { Day, Period } from "./day.ts";
import { type BookedContract, daysBooked, entriesIn, rounded, runningTotals } from "./entries.ts";
import { nthWorkingDay, type WorkCalendar } from "./holidays.ts";
import { lackingTargets } from "./reconciliation.ts";
import { countedEntries } from "./usage.ts";

export type WhyUnknown = "missing_data" | "too_early" | "nothing_to_measure" | "not_active" | "open_ended";

/** How fast a contract uses its days. The onsite and offsite targets are separate limits, so each has its own pace. */
export interface Pace {
  readonly period: Period;
  readonly workingDays: number;
  readonly workingDaysElapsed: number;
  /** Too few working days have passed to show a rate. */
  readonly isTooEarly: boolean;
  /** Only targets of more than 0 days. */
  readonly targets: readonly TargetPace[];
}

export interface TargetPace {
  readonly place: Place;
  readonly target: number;
  readonly usedSoFar: number;
  readonly runsOut: Day | undefined;
}

export interface PaceContext {
  readonly today: Day;
  readonly calendar: WorkCalendar;
  readonly settlingWorkingDays: number;
}

/** Nothing is projected further ahead than this. */
const HORIZON_DAYS = 3660;

/** A contract without a real end is often given one in the year 9999. */
export function isOpenEnded({ end }: Contract, today: Day): boolean {
  return end !== undefined && end > today + HORIZON_DAYS;
}

export function paceOf(booked: BookedContract, context: PaceContext): Pace | WhyUnknown {
  const { today, calendar, settlingWorkingDays } = context;
  const { contract } = booked;
  const period = periodOf(contract);
  const entries = countedEntries(booked);
  if (period === undefined || lackingTargets(contract, daysBooked(entries)).length > 0) return "missing_data";

  const workingDays = calendar.workingDaysIn(period);
  const workingDaysElapsed = calendar.workingDaysIn({ from: period.from, to: Math.min(today, period.to) });
  const isTooEarly = today <= period.to && workingDaysElapsed <= settlingWorkingDays;
  const soFar = daysBooked(entriesIn({ from: -Infinity, to: today }, entries));

  function runOutDay(place: Place, target: number): Day | undefined {
    const totals = runningTotals(entries, place);
    const reached = totals.find(({ total }) => total >= target);
    if (reached) return reached.day;
    if (isTooEarly || soFar[place] === 0 || today > (contract.end ?? today)) return undefined;

    // Days booked ahead can bring the date forward. A gap in them does not put it off, since it may yet be filled.
    const starts = [
      { day: today, total: soFar[place] },
      ...totals.filter(({ day }) => day > today).slice(-1),
    ];
    const dates = starts.flatMap(({ day, total }) => {
      const covered = Math.ceil(rounded(((target - total) * workingDaysElapsed) / soFar[place]));
      return nthWorkingDay(calendar, { from: day + 1, to: today + HORIZON_DAYS }, covered) ?? [];
    });
    return dates.length > 0 ? Math.min(...dates) : undefined;
  }

  const targets = PLACES.flatMap((place) => {
    const target = contract.target[place];
    return target ? { place, target, usedSoFar: soFar[place], runsOut: runOutDay(place, target) } : [];
  });
  if (targets.length === 0 || workingDays === 0) return "nothing_to_measure";
  return { period, workingDays, workingDaysElapsed, isTooEarly, targets };
}

export interface Runway {
  /** The target that runs out first, if one does. */
  readonly place?: Place;
  readonly runsOut?: Day;
  /** Negative if the days last beyond the end. Absent if the contract has no real end. */
  readonly daysEarly?: number;
}

export function runwayOf(contract: Contract, pace: Pace | WhyUnknown, today: Day): Runway | WhyUnknown {
  if (contract.status !== "Active") return "not_active";
  if (typeof pace === "string") return pace;
  const [first] = pace.targets
    .flatMap(({ place, runsOut }) => (runsOut === undefined ? [] : { place, runsOut }))
    .sort((a, b) => a.runsOut - b.runsOut);
  if (first === undefined) return pace.isTooEarly ? "too_early" : {};
  return isOpenEnded(contract, today) ? first : { ...first, daysEarly: pace.period.to - first.runsOut };
}

/** When one target of an Active contract runs out, if that can be told. */
export function runOutOf(contract: Contract, pace: Pace | WhyUnknown, place: Place): Day | undefined {
  if (contract.status !== "Active" || typeof pace === "string") return undefined;
  return pace.targets.find((target) => target.place === place)?.runsOut;
}
