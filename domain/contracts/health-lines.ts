import { type Contract, PLACE_NAMES, type Place } from "./contract.ts";
import { filledFields } from "./data-audit.ts";
import { type Day, formatDay, formatDayIfAny, type Period } from "./day.ts";
import { type Entry, runningTotals } from "./entries.ts";
import { percentOf } from "./grouping.ts";
import { nthWorkingDay, type WorkCalendar } from "./holidays.ts";
import { counted } from "./typed-text.ts";

/** Worst first. */
export const COLOURS = ["Red", "Amber", "Unknown", "Green"] as const;
export type Colour = (typeof COLOURS)[number];

export interface Thresholds {
  /** Whether the business has accepted these values. Until then, every colour is provisional. */
  readonly agreed: boolean;
  /** How many working days are too few to show a rate. */
  readonly settlingWorkingDays: number;
  readonly burnRate: {
    readonly amberPointsAhead: number;
    readonly redPointsAhead: number;
    readonly amberPointsBehind: number;
  };
  readonly runway: { readonly amberDaysEarly: number; readonly redDaysEarly: number };
  readonly endDate: { readonly amberWithinDays: number; readonly redWithinDays: number };
  readonly data: { readonly redUnderPercent: number };
}

export type WhyUnknown = "missing_data" | "too_early" | "nothing_to_measure" | "not_active";

export interface Line {
  readonly status: Colour;
  readonly reason?: WhyUnknown;
  /** The numbers behind the colour. */
  readonly figures?: Readonly<Record<string, number | string | null>>;
  /** What a manager should look at, on a line that is Amber or Red. */
  readonly attention?: string;
}

/** How far along a contract is, in days and in time. */
export interface Pace {
  readonly period: Period;
  readonly calendar: WorkCalendar;
  readonly target: number;
  readonly entriesSoFar: readonly Entry[];
  readonly usedSoFar: number;
  readonly workingDays: number;
  readonly workingDaysElapsed: number;
}

/** Days that would last longer than this get no date. */
const HORIZON_DAYS = 3660;

function unknown(reason: WhyUnknown): Line {
  return { status: "Unknown", reason };
}

function colour(isRed: boolean, isAmber: boolean): Colour {
  if (isRed) return "Red";
  return isAmber ? "Amber" : "Green";
}

export function burnRateLine(
  pace: Pace | WhyUnknown,
  overTarget: readonly Place[],
  limits: Thresholds["burnRate"],
): Line {
  const line = typeof pace === "string" ? unknown(pace) : measuredBurnRate(pace, limits);
  if (overTarget.length === 0) return line;
  const places = overTarget.map((place) => PLACE_NAMES[place]).join(" and ");
  return { status: "Red", figures: line.figures, attention: `Booked over the ${places} target.` };
}

function measuredBurnRate(
  { target, usedSoFar, workingDays, workingDaysElapsed }: Pace,
  limits: Thresholds["burnRate"],
): Line {
  // Uses a single division, so that a rate exactly on a threshold is not lost to rounding.
  const lead = usedSoFar * workingDays - workingDaysElapsed * target;
  const whole = target * workingDays;
  const points = (lead * 100) / whole;
  const figures = {
    usedPercent: percentOf(usedSoFar, target),
    elapsedPercent: percentOf(workingDaysElapsed, workingDays),
    points: percentOf(lead, whole),
  };
  return {
    status: colour(
      points >= limits.redPointsAhead,
      points >= limits.amberPointsAhead || points <= -limits.amberPointsBehind,
    ),
    figures,
    attention: `Use of days is ${Math.abs(figures.points)} points ${points > 0 ? "ahead of" : "behind"} the time elapsed.`,
  };
}

export function runwayLine(
  contract: Contract,
  pace: Pace | WhyUnknown,
  today: Day,
  limits: Thresholds["runway"],
): Line {
  if (contract.status !== "Active") return unknown("not_active");
  if (typeof pace === "string") return unknown(pace);
  const runsOut = runOutDay(pace, today);
  if (runsOut === undefined) return { status: "Green", figures: { runsOutOn: null, daysEarly: null } };
  const daysEarly = pace.period.to - runsOut;
  return {
    status: colour(daysEarly >= limits.redDaysEarly, daysEarly >= limits.amberDaysEarly),
    figures: { runsOutOn: formatDayIfAny(runsOut), daysEarly },
    attention: `The days ${runsOut > today ? "run" : "ran"} out on ${formatDay(runsOut)}, ${counted(daysEarly, "day")} before the end.`,
  };
}

function runOutDay(pace: Pace, today: Day): Day | undefined {
  const { target, usedSoFar, workingDaysElapsed, entriesSoFar, calendar } = pace;
  if (usedSoFar >= target) return runningTotals(entriesSoFar).find(({ total }) => total >= target)?.day;
  if (usedSoFar === 0 || today > pace.period.to) return undefined;
  const workingDaysCovered = Math.ceil(((target - usedSoFar) * workingDaysElapsed) / usedSoFar);
  return nthWorkingDay(calendar, { from: today + 1, to: today + HORIZON_DAYS }, workingDaysCovered);
}

export function endDateLine(
  contract: Contract,
  unbookedDays: number | undefined,
  today: Day,
  limits: Thresholds["endDate"],
): Line {
  if (contract.status !== "Active") return unknown("not_active");
  if (contract.end === undefined || contract.impossible.includes("latestExecutionDate")) {
    return unknown("missing_data");
  }
  const daysToEnd = contract.end - today;
  const figures = { endsOn: formatDay(contract.end), daysToEnd, unbookedDays: unbookedDays ?? null };
  if (daysToEnd < 0) {
    return {
      status: "Red",
      figures,
      attention: `Ended ${counted(-daysToEnd, "day")} ago and is still Active.`,
    };
  }
  if (daysToEnd > limits.amberWithinDays || unbookedDays === 0) return { status: "Green", figures };
  if (unbookedDays === undefined) return { ...unknown("missing_data"), figures };
  return {
    status: colour(daysToEnd <= limits.redWithinDays, true),
    figures,
    attention: `Ends in ${counted(daysToEnd, "day")} with ${counted(unbookedDays, "day")} unbooked.`,
  };
}

export function dataLine(contract: Contract, limits: Thresholds["data"]): Line {
  const filled = filledFields(contract);
  const faults = [
    ...(contract.missing.length > 0 ? [`Missing: ${contract.missing.join(", ")}.`] : []),
    ...(contract.impossible.length > 0 ? [`Impossible: ${contract.impossible.join(", ")}.`] : []),
  ];
  return {
    status: colour(filled * 100 < limits.redUnderPercent * contract.fields.length, faults.length > 0),
    figures: { filledPercent: percentOf(filled, contract.fields.length) },
    attention: faults.join(" "),
  };
}
