import { parseCountry } from "../../../domain/contracts/countries.ts";
import type { Period } from "../../../domain/contracts/day.ts";
import { EVERY_COUNTRY, type Holiday, NO_COUNTRY } from "../../../domain/contracts/holidays.ts";
import { tidy } from "../../../domain/contracts/typed-text.ts";
import { type Item, textOf } from "./columns.ts";
import type { ContractSite } from "./site.ts";

const COLUMNS = ["title", "date", "country"] as const;

/** A row without a date is left out. Holidays just outside the period may come too. */
export async function readHolidays(
  { holidays, dates, dated }: ContractSite,
  period?: Period,
): Promise<Holiday[]> {
  const filter = period && dates.during(holidays.property("date"), period);

  function rowOf(item: Item): Holiday[] {
    const cell = (key: (typeof COLUMNS)[number]): string => tidy(textOf(item[holidays.property(key)]));
    const day = dates.dayOf(cell("date"));
    const country = cell("country") === EVERY_COUNTRY ? EVERY_COUNTRY : parseCountry(cell("country"));
    return day === undefined ? [] : [{ day, country: country ?? NO_COUNTRY, name: cell("title") }];
  }

  const listQuery = { needs: COLUMNS, select: COLUMNS.map(holidays.property), rowOf };
  return (await dated(holidays.read(listQuery, filter))).flat();
}
