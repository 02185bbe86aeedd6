import { at, contract, entry, isWeekday, plusDays } from "./rows.ts";

const TYPES = ["OnSiteFull", "OnSiteFull", "OnSiteHalf", "OffSiteFull", "OffSiteHalf"];
const VENDORS = ["Fabrikam", " fabrikam", "Fabrikam Ltd", "Northwind", "Tailspin", "TBD", null];
const HOLIDAYS = [
  { Title: "Good Friday", HolidayDate: "2025-04-18", Country: "GB" },
  { Title: "Labour Day", HolidayDate: "2025-05-01", Country: "DE" },
  { Title: "Company day", HolidayDate: "2025-03-14", Country: "*" },
];

export const datesOf = (from: string, to: string): string[] =>
  from > to ? [] : [from, ...datesOf(plusDays(from, 1), to)];

/** Contracts with gaps, odd spellings and stray entries, the same for one seed. Each manager has 30. */
export function untidyPortfolio(size: number, seed: number) {
  let state = seed;
  const below = (limit: number) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % limit;
  };
  const anyOf = <Value>(values: Value[]) => values[below(values.length)] as Value;
  const contracts: any[] = Array.from({ length: size }, (_, index) =>
    contract(index + 1, {
      Contractor: index === 40 ? at("manager0") : index === 7 ? null : at(`worker${index % (size - 10)}`),
      ContractManager: at(`manager${Math.floor(index / 30)}`),
      Vendor: anyOf(VENDORS),
      FrameworkContract: anyOf(["FW-2", "FW-20", "FW-3", null]),
      Country: anyOf(["GB", "GB", "DE", null]),
      Status: anyOf(["Active", "Active", "Active", "Active", "Closed", "Draft"]),
      HoursPerDay: index % 19 === 4 ? null : anyOf([8, 7.5, 7.6]),
      StartDate: plusDays("2025-02-01", below(3) === 0 ? below(100) : 0),
      LatestExecutionDate: below(4) === 0 ? "2025-05-12" : "2025-12-19",
    }),
  );
  const entries = datesOf("2025-02-24", "2025-06-06").flatMap((date) =>
    contracts
      .filter(({ Id }) => Id % 11 !== 0 && below(100) < (isWeekday(date) ? 60 : 2))
      .map(({ Id }) => entry(Id, date, below(60) === 0 ? "Sick" : anyOf(TYPES))),
  );
  return { contracts, entries, holidays: HOLIDAYS };
}

type Portfolio = ReturnType<typeof untidyPortfolio>;

/** What one person's report holds, a line per contract and date, worked out with nothing from the product. */
export function expectedLines(
  portfolio: Portfolio,
  mayRead: (row: any) => boolean,
  from: string,
  to: string,
) {
  const visible = portfolio.contracts.filter(mayRead);
  const types = new Map(
    portfolio.entries.map((row) => [`${row.ContractId} ${row.EntryDate}`, row.EntryType]),
  );
  const runs = (row: any, date: string) => row.StartDate <= date && date <= row.LatestExecutionDate;
  const countedType = (row: any, date: string) => {
    const type = types.get(`${row.Id} ${date}`) ?? "";
    return runs(row, date) && TYPES.includes(type) ? type : "";
  };
  return visible.flatMap((row) => {
    const own = visible.filter(
      (other) => other === row || (row.Contractor && other.Contractor === row.Contractor),
    );
    return datesOf(from, to).flatMap((date) => {
      const hasEntry = types.has(`${row.Id} ${date}`);
      const isDue = row.Status === "Active" && runs(row, date);
      if (!hasEntry && !isDue) return [];
      const type = countedType(row, date);
      const worth = type.endsWith("Half") ? 0.5 : 1;
      const isHoliday = HOLIDAYS.some(
        (day) => day.HolidayDate === date && ["*", row.Country].includes(day.Country),
      );
      return {
        row,
        date,
        onSite: type.startsWith("On") ? worth : 0,
        offSite: type.startsWith("Off") ? worth : 0,
        isNotCounted: hasEntry && type === "",
        isUnbooked: isDue && isWeekday(date) && !isHoliday && own.every((other) => !countedType(other, date)),
      };
    });
  });
}

export type Line = ReturnType<typeof expectedLines>[number];

export function totalsOf(lines: Line[]) {
  const sum = (amountOf: (line: Line) => number) => lines.reduce((total, line) => total + amountOf(line), 0);
  const days = (line: Line) => line.onSite + line.offSite;
  const daysWithoutHours = sum((line) => (line.row.HoursPerDay ? 0 : days(line)));
  const hours = sum((line) => days(line) * Math.round(line.row.HoursPerDay * 10)) / 10;
  const unbooked = lines.filter((line) => line.isUnbooked);
  return {
    onSite: sum((line) => line.onSite),
    offSite: sum((line) => line.offSite),
    days: sum(days),
    hours: daysWithoutHours > 0 ? null : hours,
    knownHours: (daysWithoutHours > 0 && hours) || undefined,
    daysWithoutHours: daysWithoutHours || undefined,
    entriesNotCounted: sum((line) => Number(line.isNotCounted)) || undefined,
    unbookedDays: new Set(unbooked.map(({ row, date }) => `${row.Contractor ?? row.Id} ${date}`)).size,
  };
}
