import {
  countWeekdays,
  type Day,
  distinctDays,
  formatDay,
  includes,
  type Period,
  WEEKDAYS,
  type Weekday,
  weekdayOf,
  yearOf,
  yearsOf,
} from "./day.ts";
import { countOf, groupBy } from "./grouping.ts";

export const EVERY_COUNTRY = "*";
/** Marks a holiday whose cell names no valid country. It applies to nobody, and answers warn of it. */
export const NO_COUNTRY = "?";

const MAX_DATES_NAMED = 10;
const MAX_YEARS_NAMED = 5;
const USUAL_WEEKEND: readonly Weekday[] = ["Sat", "Sun"];

export interface Holiday {
  readonly day: Day;
  readonly name: string;
  /** A country code, `EVERY_COUNTRY` or `NO_COUNTRY`. */
  readonly country: string;
}

/** By country code: the weekends that replace the built-in ones. */
export type Weekends = Readonly<Record<string, readonly Weekday[]>>;

/** The days off in one country. */
export interface WorkCalendar {
  readonly weekend: readonly Weekday[];
  /** In date order, one a day. */
  readonly holidays: readonly Holiday[];
  readonly isWeekend: (day: Day) => boolean;
  readonly holidayOn: (day: Day) => Holiday | undefined;
  readonly isWorkingDay: (day: Day) => boolean;
  readonly workingDaysIn: (period: Period) => number;
}

/** Without a country, the weekend is Saturday and Sunday, and only the holidays of every country apply. */
export type WorkCalendars = (country: string | undefined) => WorkCalendar;

export function workCalendars(holidays: readonly Holiday[], weekends: Weekends): WorkCalendars {
  const byCountry = groupBy(holidays, (holiday) => holiday.country);
  const everywhere = byCountry.get(EVERY_COUNTRY) ?? [];
  const calendars = new Map([[EVERY_COUNTRY, workCalendar(everywhere, USUAL_WEEKEND)]]);
  return (country = EVERY_COUNTRY) => {
    const calendar =
      calendars.get(country) ??
      workCalendar(
        [...everywhere, ...(byCountry.get(country) ?? [])],
        weekends[country] ?? weekendOf(country),
      );
    calendars.set(country, calendar);
    return calendar;
  };
}

/** Node 20 has the property, and later versions the method. Monday is 1. */
interface LocaleWithWeek extends Intl.Locale {
  readonly weekInfo: { readonly weekend: readonly number[] };
  readonly getWeekInfo?: () => LocaleWithWeek["weekInfo"];
}

/** From the Unicode locale data (CLDR). Where that gives a single day, as for India, offices mostly close for two. */
function weekendOf(country: string): readonly Weekday[] {
  const locale = new Intl.Locale("und", { region: country }) as LocaleWithWeek;
  const { weekend } = locale.getWeekInfo?.() ?? locale.weekInfo;
  return weekend.length < 2 ? USUAL_WEEKEND : WEEKDAYS.filter((_name, index) => weekend.includes(index + 1));
}

function workCalendar(listed: readonly Holiday[], weekendDays: readonly Weekday[]): WorkCalendar {
  const byDay = new Map(listed.map((holiday) => [holiday.day, holiday]));
  const holidays = [...byDay.values()].sort((a, b) => a.day - b.day);
  const weekend = WEEKDAYS.filter((name) => weekendDays.includes(name));
  const workingWeek = WEEKDAYS.filter((name) => !weekend.includes(name));
  const isWeekend = (day: Day): boolean => weekend.includes(weekdayOf(day));
  const inWorkingWeek = holidays.filter(({ day }) => !isWeekend(day));
  return {
    weekend,
    holidays,
    isWeekend,
    holidayOn: (day) => byDay.get(day),
    isWorkingDay: (day) => !isWeekend(day) && !byDay.has(day),
    workingDaysIn: (period) =>
      countWeekdays(period, workingWeek) - countOf(inWorkingWeek, ({ day }) => includes(period, day)),
  };
}

/** Names the years of these days in which the country has no holiday on file. Give it the holidays of whole years. */
export function uncheckedHolidaysWarning(
  country: string | undefined,
  days: readonly Day[],
  calendars: WorkCalendars,
): string | undefined {
  if (country === undefined) return undefined;
  const own = calendars(country).holidays.filter((holiday) => holiday.country === country);
  const onFile = new Set(own.map(({ day }) => yearOf(day)));
  const years = yearsOf(days).filter((year) => !onFile.has(year));
  if (years.length === 0) return undefined;
  const named = years.length > MAX_YEARS_NAMED ? `${years.length} years from ${years[0]}` : years.join(", ");
  return `Holidays were not checked: none are on file for ${country} in ${named}. An administrator can add them with "gatehouse setup --holidays ${country}".`;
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
