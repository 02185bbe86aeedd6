import Holidays, { type HolidaysTypes } from "date-holidays";
import type { Contract } from "../../domain/contracts/contract.ts";
import { parseCountry } from "../../domain/contracts/countries.ts";
import { DAY_MS, type Day, daysOf, formatDay } from "../../domain/contracts/day.ts";
import { groupBy } from "../../domain/contracts/grouping.ts";
import type { Holiday } from "../../domain/contracts/holidays.ts";
import { compareText, folded } from "../../domain/contracts/typed-text.ts";
import { Problem } from "../problem.ts";

/** Ends a place, to ask for its own holidays without those of any region in it. */
const ONLY = /-only$/i;

/** A contract with no real end, or a mistyped start, would otherwise ask for centuries. */
const MOST_YEARS_AWAY = 10;

export interface Years {
  readonly first: number;
  readonly last: number;
}

export interface PublicHolidays {
  readonly holidays: Holiday[];
  /** What could not be imported. */
  readonly notes: string[];
}

/** A country's code, then perhaps a region's, then perhaps that of a region within it. */
type Place = readonly [country: string, ...regions: string[]];

interface Occasion {
  readonly name: string;
  readonly firstDay: Day;
  /** Empty for a half day. */
  readonly wholeDays: readonly Day[];
}

/** Reads places as people write them, such as `GB-ENG`, `uk-scotland` or `FR-only`. */
export function publicHolidays(texts: readonly string[], years: Years): PublicHolidays {
  const places = new Map(texts.map((text) => placeFor(text, years)).map((place) => [codeOf(place), place]));
  for (const [country, own] of groupBy([...places.values()], ([country]) => country)) {
    if (own.length === 1) continue;
    throw new Problem(
      `The list holds one set of holidays for ${country}, so ${own.map(codeOf).join(" and ")} would be mixed. Choose one.`,
    );
  }
  const found = [...places.values()].map((place) => holidaysOf(place, years));
  return { holidays: found.flatMap(({ holidays }) => holidays), notes: found.flatMap(({ notes }) => notes) };
}

/** This year and the next, widened to the years that these countries' contracts span. */
export function yearsToCover(
  texts: readonly string[],
  contracts: readonly Pick<Contract, "country" | "start" | "end">[],
  today: Day,
): Years {
  const countries = new Set(texts.map(countryIn));
  const thisYear = yearOf(today);
  const years = contracts
    .filter(({ country }) => countries.has(country))
    .flatMap(({ start = today, end = today }) => [yearOf(start), yearOf(end)]);
  const spanned = [...new Set([thisYear, thisYear + 1, ...years])];
  return {
    first: Math.max(Math.min(...spanned), thisYear - MOST_YEARS_AWAY),
    last: Math.min(Math.max(...spanned), thisYear + MOST_YEARS_AWAY),
  };
}

function countryIn(text: string): string | undefined {
  return parseCountry(text.split("-")[0] ?? "");
}

function yearOf(day: Day): number {
  return new Date(day * DAY_MS).getUTCFullYear();
}

function codeOf(place: Place): string {
  return place.join("-");
}

function placeFor(text: string, years: Years): Place {
  const [, ...rest] = text.trim().replace(ONLY, "").split("-");
  const country = countryIn(text);
  if (country === undefined || !Object.hasOwn(new Holidays().getCountries(), country)) {
    throw new Problem(
      `No holidays are known for "${text}". Give a two-letter country code, as in BE or GB-ENG, or type the holidays into the list.`,
    );
  }
  const place = descend([country], rest);
  if (ONLY.test(text.trim())) return place;

  const own = new Set(daysOff(place, years));
  const hasMore = ([code]: [string, string]): boolean =>
    daysOff([...place, code], years).some((day) => !own.has(day));
  if (regionsIn(place).some(hasMore)) {
    throw new Problem(
      `Regions of ${codeOf(place)} have holidays of their own, which would be left out. Name one:\n${regionList(place)}\n` +
        `Or ask for ${codeOf(place)}-only to leave them out.`,
    );
  }
  return place;
}

function descend(place: Place, words: readonly string[]): Place {
  const [word, ...rest] = words;
  if (word === undefined) return place;
  const regions = regionsIn(place);
  // A name, unlike a code, can have hyphens in it.
  const [named] = regions.find(([, name]) => folded(name) === folded(words.join("-"))) ?? [];
  if (named !== undefined) return [...place, named];
  const [coded] = regions.find(([code]) => folded(code) === folded(word)) ?? [];
  if (coded !== undefined) return descend([...place, coded], rest);
  const advice =
    regions.length > 0 ? `Name one of these:\n${regionList(place)}` : `Ask for ${codeOf(place)}.`;
  throw new Problem(`${codeOf(place)} has no region "${words.join("-")}". ${advice}`);
}

function regionsIn([country, state, region]: Place): [code: string, name: string][] {
  if (region !== undefined) return [];
  const known = new Holidays();
  const regions =
    state === undefined ? known.getStates(country, "en") : known.getRegions(country, state, "en");
  return Object.entries(regions ?? {}).sort(([a], [b]) => compareText(a, b));
}

function regionList(place: Place): string {
  return regionsIn(place)
    .map(([code, name]) => `  ${codeOf([...place, code]).padEnd(12)} ${name}`)
    .join("\n");
}

function daysOff(place: Place, years: Years): Day[] {
  return occasionsIn(place, years).flatMap(({ wholeDays }) => wholeDays);
}

function holidaysOf(place: Place, years: Years): PublicHolidays {
  const [country] = place;
  const occasions = occasionsIn(place, years);
  const named = occasions.flatMap(({ name, wholeDays }) => wholeDays.map((day) => ({ day, name })));
  const byDay = groupBy(named, ({ day }) => day);
  const leftOut = (why: string, found: readonly Occasion[]): string[] => {
    const unlisted = found.filter(({ firstDay }) => isIn(years, firstDay) && !byDay.has(firstDay));
    return [...groupBy(unlisted, ({ name }) => name)].map(
      ([name, same]) =>
        `Left out, as ${why}: ${country} ${same.map(({ firstDay }) => formatDay(firstDay)).join(", ")}, ${name}.`,
    );
  };
  return {
    holidays: [...byDay]
      .map(([day, same]) => ({ country, day, name: [...new Set(same.map(({ name }) => name))].join(" / ") }))
      .sort((a, b) => a.day - b.day),
    notes: [
      ...leftOut(
        "only part of a day",
        occasions.filter(({ wholeDays }) => wholeDays.length === 0),
      ),
      ...leftOut(
        "a customary day off and no public holiday",
        occasionsIn(place, years, ["bank", "optional"]),
      ),
    ],
  };
}

function isIn({ first, last }: Years, day: Day): boolean {
  return first <= yearOf(day) && yearOf(day) <= last;
}

function occasionsIn(
  [country, state, region]: Place,
  years: Years,
  types: HolidaysTypes.HolidayType[] = ["public"],
): Occasion[] {
  const calendar = new Holidays({ country, state, region }, { types });
  // In UTC every day has 24 hours, so a holiday's length can be counted in days.
  calendar.setTimezone("UTC");
  // From the year before, since a holiday of several days can run over New Year.
  const span = Array.from({ length: years.last - years.first + 2 }, (_, index) => years.first - 1 + index);
  return span
    .flatMap((year) => calendar.getHolidays(year, "en"))
    .map((holiday) => occasionOf(holiday, years));
}

function occasionOf({ name, date, start, end }: HolidaysTypes.Holiday, years: Years): Occasion {
  // A holiday that begins at sunset has `start` on the evening before; `date` is the day people take off.
  const from = Date.parse(`${date.slice(0, 19).replace(" ", "T")}Z`) / DAY_MS;
  const to = from + (end.getTime() - start.getTime()) / DAY_MS;
  const wholeDays = daysOf({ from: Math.ceil(from), to: Math.floor(to) - 1 }).filter((day) =>
    isIn(years, day),
  );
  return { name, firstDay: Math.floor(from), wholeDays };
}
