import { type ByPlace, boundsOf, type Contract, PLACES, periodOf } from "./contract.ts";
import type { Day, Period } from "./day.ts";
import { type BookedContract, daysBooked, entriesIn, placesOverTarget, rounded, worthOf } from "./entries.ts";
import { countOf, sumOf } from "./grouping.ts";
import {
  burnRateLine,
  type Colour,
  dataLine,
  endDateLine,
  type Line,
  type Pace,
  runwayLine,
  type Thresholds,
  type WhyUnknown,
} from "./health-lines.ts";
import { EVERY_COUNTRY, holidaysIn, type WorkCalendar, type WorkCalendars } from "./holidays.ts";
import { lackingTargets } from "./reconciliation.ts";
import { counted } from "./typed-text.ts";

export type Confidence = "High" | "Medium" | "Low";

export interface Evidence {
  readonly confidence: Confidence;
  /** Why the confidence is not High. */
  readonly doubts: readonly string[];
  readonly targetDays: number | null;
  readonly usedSoFar: number;
  readonly bookedAhead: number;
  readonly workingDays: number | null;
  readonly workingDaysElapsed: number | null;
}

export interface Health {
  readonly contract: Contract;
  readonly status: Colour;
  readonly lines: Readonly<Record<"burnRate" | "runway" | "endDate" | "data", Line>>;
  /** Red lines first. */
  readonly attention: readonly string[];
  readonly used: ByPlace<number>;
  readonly evidence: Evidence;
}

export interface HealthContext {
  readonly today: Day;
  readonly calendars: WorkCalendars;
  readonly thresholds: Thresholds;
}

export function healthOf(booked: BookedContract, { today, calendars, thresholds }: HealthContext): Health {
  const { contract } = booked;
  const period = periodOf(contract);
  const calendar = calendars(contract.country);
  const inside = entriesIn(boundsOf(contract), booked.entries);
  const used = daysBooked(inside);
  const entriesSoFar = entriesIn({ from: -Infinity, to: today }, inside);
  const usedSoFar = sumOf(entriesSoFar, (entry) => worthOf(entry));

  const hasTargets = lackingTargets(contract, used).length === 0;
  const target = rounded(sumOf(PLACES, (place) => contract.target[place] ?? 0));
  const unbooked = rounded(
    sumOf(PLACES, (place) => Math.max((contract.target[place] ?? 0) - used[place], 0)),
  );
  const time = period && {
    period,
    workingDays: calendar.workingDaysIn(period),
    workingDaysElapsed: calendar.workingDaysIn({ from: period.from, to: Math.min(today, period.to) }),
  };
  const pace =
    time && hasTargets
      ? ifTelling({ ...time, calendar, target, entriesSoFar, usedSoFar }, today, thresholds)
      : "missing_data";

  const lines = {
    burnRate: burnRateLine(pace, placesOverTarget(contract, used), thresholds.burnRate),
    runway: runwayLine(contract, pace, today, thresholds.runway),
    endDate: endDateLine(contract, hasTargets ? unbooked : undefined, today, thresholds.endDate),
    data: dataLine(contract, thresholds.data),
  };
  const coloured = (status: Colour): Line[] => Object.values(lines).filter((line) => line.status === status);
  const [red, amber] = [coloured("Red"), coloured("Amber")];

  return {
    contract,
    status: overall(red.length > 0, pace === "missing_data", amber.length > 0),
    lines,
    attention: [...red, ...amber].flatMap((line) => line.attention ?? []),
    used,
    evidence: {
      ...confidenceIn(booked, pace, period, calendar),
      targetDays: hasTargets ? target : null,
      usedSoFar,
      bookedAhead: used.onSite + used.offSite - usedSoFar,
      workingDays: time?.workingDays ?? null,
      workingDaysElapsed: time?.workingDaysElapsed ?? null,
    },
  };
}

/** The pace, if there is enough data to give a rate. */
function ifTelling(pace: Pace, today: Day, { settlingWorkingDays }: Thresholds): Pace | WhyUnknown {
  if (pace.target === 0 || pace.workingDays === 0) return "nothing_to_measure";
  return today <= pace.period.to && pace.workingDaysElapsed <= settlingWorkingDays ? "too_early" : pace;
}

function overall(anyRed: boolean, paceIsHidden: boolean, anyAmber: boolean): Colour {
  if (anyRed) return "Red";
  if (paceIsHidden) return "Unknown";
  return anyAmber ? "Amber" : "Green";
}

function confidenceIn(
  { contract, entries }: BookedContract,
  pace: Pace | WhyUnknown,
  period: Period | undefined,
  calendar: WorkCalendar,
): Pick<Evidence, "confidence" | "doubts"> {
  const unreadable = countOf(entries, ({ day, type }) => day === undefined || type === undefined);
  const lacksHolidays =
    contract.country !== undefined &&
    period !== undefined &&
    holidaysIn(period, calendar).every(({ country }) => country === EVERY_COUNTRY);

  const grave = [
    pace === "missing_data" && "The period or a target is missing or impossible.",
    contract.country === undefined && "Without a country, its holidays count as working days.",
  ].filter((doubt) => doubt !== false);
  const slight = [
    lacksHolidays && `No holidays are on file for ${contract.country} in this period.`,
    pace === "too_early" && "Too few working days have passed to show a rate.",
    unreadable > 0 && `Not counted: ${counted(unreadable, "entry", "entries")} without a date or known type.`,
  ].filter((doubt) => doubt !== false);

  const doubts = [...grave, ...slight];
  if (grave.length > 0) return { confidence: "Low", doubts };
  return { confidence: slight.length > 0 ? "Medium" : "High", doubts };
}
