import { type Day, distinctDays, formatDay, includes, isWeekend, type Period, weekdaysIn } from "./day.ts";
import { countOf, groupBy } from "./grouping.ts";

export const EVERY_COUNTRY = "*";
/** Marks a holiday whose cell names no valid country. It applies to nobody, and answers warn of it. */
export const NO_COUNTRY = "?";

const MAX_DATES_NAMED = 10;

export interface Holiday {
  readonly day: Day;
  readonly name: string;
  /** A country code, `EVERY_COUNTRY` or `NO_COUNTRY`. */
  readonly country: string;
}

/** The days off in one country. */
export interface WorkCalendar {
  /** In date order, one a day. */
  readonly holidays: readonly Holiday[];
  readonly holidayOn: (day: Day) => Holiday | undefined;
  readonly workingDaysIn: (period: Period) => number;
}

/** Without a country, only the holidays of every country apply. */
export type WorkCalendars = (country: string | undefined) => WorkCalendar;

export function workCalendars(holidays: readonly Holiday[]): WorkCalendars {
  const byCountry = groupBy(holidays, (holiday) => holiday.country);
  const everywhere = byCountry.get(EVERY_COUNTRY) ?? [];
  const calendars = new Map(
    [...byCountry].map(([country, own]) => [country, workCalendar([...everywhere, ...own])]),
  );
  const elsewhere = workCalendar(everywhere);
  return (country) => calendars.get(country ?? EVERY_COUNTRY) ?? elsewhere;
}

function workCalendar(listed: readonly Holiday[]): WorkCalendar {
  const byDay = new Map(listed.map((holiday) => [holiday.day, holiday]));
  const holidays = [...byDay.values()].sort((a, b) => a.day - b.day);
  const onWeekdays = holidays.filter(({ day }) => !isWeekend(day));
  return {
    holidays,
    holidayOn: (day) => byDay.get(day),
    workingDaysIn: (period) => weekdaysIn(period) - countOf(onWeekdays, ({ day }) => includes(period, day)),
  };
}

export function holidaysIn(period: Period, calendar: WorkCalendar): Holiday[] {
  return calendar.holidays.filter(({ day }) => includes(period, day));
}

export function strayHolidayWarnings(holidays: readonly Holiday[], matters: (day: Day) => boolean): string[] {
  const stray = holidays.filter(({ country, day }) => country === NO_COUNTRY && matters(day));
  const dates = distinctDays(stray.map(({ day }) => day)).map(formatDay);
  if (dates.length === 0) return [];
  const more = dates.length > MAX_DATES_NAMED ? ` and ${dates.length - MAX_DATES_NAMED} more` : "";
  return [
    `A holiday is listed without a valid country code, and so is not applied, on ${dates.slice(0, MAX_DATES_NAMED).join(", ")}${more}. Ask an administrator to correct the list.`,
  ];
}

/** The period's working day number `count`, if it has that many. */
export function nthWorkingDay(calendar: WorkCalendar, period: Period, count: number): Day | undefined {
  if (calendar.workingDaysIn(period) < count) return undefined;
  let { from: earliest, to: latest } = period;
  while (earliest < latest) {
    const middle = Math.floor((earliest + latest) / 2);
    if (calendar.workingDaysIn({ from: period.from, to: middle }) < count) earliest = middle + 1;
    else latest = middle;
  }
  return earliest;
}
