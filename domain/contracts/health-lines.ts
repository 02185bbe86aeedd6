import { type ByPlace, type Contract, PLACE_NAMES } from "./contract.ts";
import { filledFields, sharesCode } from "./data-audit.ts";
import { type Day, formatDay, formatDayIfAny } from "./day.ts";
import { placesOverTarget, rounded } from "./entries.ts";
import { percentOf } from "./grouping.ts";
import { isOpenEnded, type Pace, type Runway, type TargetPace, type WhyUnknown } from "./pace.ts";
import { counted } from "./typed-text.ts";

/** Worst first. */
export const COLOURS = ["Red", "Amber", "Unknown", "Green"] as const;
export type Colour = (typeof COLOURS)[number];

export interface Thresholds {
  /** Whether the business has accepted these values. Until then, every colour is provisional. */
  readonly agreed: boolean;
  /** How many working days are too few to show a rate. */
  readonly settlingWorkingDays: number;
  /** How many working days may pass with nothing booked before that needs attention. */
  readonly silentWorkingDays: number;
  readonly burnRate: {
    readonly amberPointsAhead: number;
    readonly redPointsAhead: number;
    readonly amberPointsBehind: number;
  };
  readonly runway: { readonly amberDaysEarly: number; readonly redDaysEarly: number };
  readonly endDate: { readonly amberWithinDays: number; readonly redWithinDays: number };
  readonly data: { readonly redUnderPercent: number };
}

export interface Line {
  readonly status: Colour;
  readonly reason?: WhyUnknown;
  /** The numbers behind the colour. */
  readonly figures?: Readonly<Record<string, number | string | null>>;
  /** What a manager should look at, on a line that is Amber or Red. */
  readonly attention?: string;
}

function unknown(reason: WhyUnknown): Line {
  return { status: "Unknown", reason };
}

function colour(isRed: boolean, isAmber: boolean): Colour {
  if (isRed) return "Red";
  return isAmber ? "Amber" : "Green";
}

export function worstFirst(lines: readonly Line[]): Line[] {
  return lines.toSorted((a, b) => COLOURS.indexOf(a.status) - COLOURS.indexOf(b.status));
}

export function overTargetChecks(contract: Contract, used: ByPlace<number>): Line[] {
  return placesOverTarget(contract, used).map((place) => {
    const excess = rounded(used[place] - (contract.target[place] ?? 0));
    const attention = `Booked over the ${PLACE_NAMES[place]} target, by ${counted(excess, "day")}.`;
    return { status: "Red", attention };
  });
}

/** One for each target, the worse first. */
export function rateChecks(
  contract: Contract,
  pace: Pace | WhyUnknown,
  today: Day,
  limits: Thresholds["burnRate"],
): Line[] {
  if (typeof pace === "string") return [unknown(pace)];
  if (isOpenEnded(contract, today)) return [unknown("open_ended")];
  if (pace.isTooEarly) return [unknown("too_early")];
  const distance = ({ figures }: Line): number => Math.abs(Number(figures?.points));
  const checks = pace.targets.map((target) => rateCheck(target, pace, limits));
  return worstFirst(checks.sort((a, b) => distance(b) - distance(a)));
}

function rateCheck(
  { place, target, usedSoFar }: TargetPace,
  { workingDays, workingDaysElapsed }: Pace,
  limits: Thresholds["burnRate"],
): Line {
  // Uses a single division, so that a rate exactly on a threshold is not lost to rounding.
  const lead = usedSoFar * workingDays - workingDaysElapsed * target;
  const whole = target * workingDays;
  const points = (lead * 100) / whole;
  const figures = {
    place,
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
    attention: `Use of ${PLACE_NAMES[place]} days is ${Math.abs(figures.points)} points ${points > 0 ? "ahead of" : "behind"} the time elapsed.`,
  };
}

export function runwayLine(runway: Runway | WhyUnknown, today: Day, limits: Thresholds): Line {
  if (typeof runway === "string") return unknown(runway);
  const { place, runsOut, daysEarly } = runway;
  const figures = { runsOutOn: formatDayIfAny(runsOut), daysEarly: daysEarly ?? null };
  if (place === undefined || runsOut === undefined) return { status: "Green", figures };
  const told = `The ${PLACE_NAMES[place]} days ${runsOut > today ? "run" : "ran"} out on ${formatDay(runsOut)}`;
  if (daysEarly === undefined) {
    // Without a real end, the work ends when the days run out.
    const { redWithinDays, amberWithinDays } = limits.endDate;
    const status = colour(runsOut - today <= redWithinDays, runsOut - today <= amberWithinDays);
    return { status, figures: { place, ...figures }, attention: `${told}.` };
  }
  return {
    status: colour(daysEarly >= limits.runway.redDaysEarly, daysEarly >= limits.runway.amberDaysEarly),
    figures: { place, ...figures },
    attention: `${told}, ${counted(daysEarly, "day")} before the end.`,
  };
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
  if (isOpenEnded(contract, today)) return { status: "Green", figures: { ...figures, daysToEnd: null } };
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
  const impossible = contract.impossible.filter((field) => field !== "code");
  const faults = [
    ...(contract.missing.length > 0 ? [`Missing: ${contract.missing.join(", ")}.`] : []),
    ...(impossible.length > 0 ? [`Impossible: ${impossible.join(", ")}.`] : []),
    ...(sharesCode(contract) ? ["Another contract has the same code."] : []),
  ];
  return {
    status: colour(filled * 100 < limits.redUnderPercent * contract.fields.length, faults.length > 0),
    figures: { filledPercent: percentOf(filled, contract.fields.length) },
    attention: faults.join(" "),
  };
}
