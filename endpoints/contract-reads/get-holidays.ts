import { z } from "zod";
import { parseCountry } from "../../domain/contracts/countries.ts";
import { includes, requestedPeriod } from "../../domain/contracts/day.ts";
import { holidaysIn, strayHolidayWarnings, workCalendars } from "../../domain/contracts/holidays.ts";
import { stillOpen } from "../../domain/contracts/selection.ts";
import { isContractorOf } from "../../domain/contracts/visibility.ts";
import { refused } from "../../domain/tool-error.ts";
import { cursor, nextCursor } from "../paging.ts";
import { readTool } from "../tool.ts";
import { count, date, holidayRows, MAX_DAYS_READ, parsedText } from "./fields.ts";
import type { ContractPorts } from "./ports.ts";
import { holidayPage } from "./rows.ts";

export const getHolidays = readTool({
  name: "get_holidays",
  title: "Holidays",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "read" },
  description: `The holidays on file for a country, by default that of the user's own contracts, from one date to another, both included, ${MAX_DAYS_READ} days at most.`,
  input: {
    country: parsedText(parseCountry, "an ISO country code of two letters, such as GB").optional(),
    from: date,
    to: date,
    cursor,
  },
  output: { country: z.string(), total: count, holidays: holidayRows, nextCursor },
  audited: ["country", "from", "to"],

  async run({ country: named, cursor, ...dates }, ports: ContractPorts) {
    const period = requestedPeriod(dates, MAX_DAYS_READ);
    const [country, listed] = await Promise.all([named ?? ownCountry(ports), ports.holidays(period)]);
    const calendar = workCalendars(listed, ports.weekends)(country);
    const holidays = holidaysIn(period, calendar);
    const page = holidayPage(holidays, cursor);
    const [message] = strayHolidayWarnings(
      listed,
      (day) => includes(period, day) && !calendar.holidayOn(day),
    );
    return { message, country, total: holidays.length, holidays: page.rows, nextCursor: page.nextCursor };
  },
});

async function ownCountry(ports: ContractPorts): Promise<string> {
  const { viewer, contracts } = await ports.contracts.candidates();
  const own = stillOpen(contracts).filter((contract) => isContractorOf(viewer, contract));
  const [country, ...others] = new Set(own.map((contract) => contract.country));
  if (country !== undefined && others.length === 0) return country;
  throw refused(
    "invalid_input",
    "country: is required, as the user's contracts do not give one. Ask which is meant.",
  );
}
