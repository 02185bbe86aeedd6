import type { Contract } from "../../../domain/contracts/contract.ts";
import { parseCountry } from "../../../domain/contracts/countries.ts";
import { distinctDays, formatDay } from "../../../domain/contracts/day.ts";
import { type Holiday, workCalendars } from "../../../domain/contracts/holidays.ts";
import { ToolError } from "../../../domain/tool-error.ts";
import type { ContractsConfig } from "../../../endpoints/contract-reads/settings.ts";
import { type Item, textOf } from "../contracts/columns.ts";
import { readHolidays } from "../contracts/holidays.ts";
import { type ContractSite, contractSite } from "../contracts/site.ts";
import { isDenial } from "../upstream-failure.ts";
import { applyChanges, type Change, type SetupRun, type SetupStep } from "./steps.ts";

/** Adds each holiday whose day is not already off in its country. Rows that are there stay as they are. */
export function importHolidays(
  run: SetupRun,
  config: ContractsConfig,
  wanted: readonly Holiday[],
): Promise<SetupStep[]> {
  const site = contractSite(run.site, config);
  const { holidays: list, dates } = site;

  return applyChanges(run, async (): Promise<Change[]> => {
    const calendarOf = workCalendars(await existingHolidays(site, run.dryRun), config.weekends);
    const missing = wanted.filter(({ country, day }) => !calendarOf(country).holidayOn(day));
    await dates.confirmZoneOn(distinctDays(missing.map(({ day }) => day)));
    return missing.map(({ country, day, name }) => ({
      action: `Add the ${country} holiday ${formatDay(day)}, ${name}`,
      apply: () =>
        list.add({
          [list.property("title")]: name,
          [list.property("date")]: dates.midnightOf(day),
          [list.property("country")]: country,
        }),
    }));
  });
}

async function existingHolidays(site: ContractSite, dryRun: boolean): Promise<Holiday[]> {
  try {
    return await readHolidays(site);
  } catch (error) {
    // A dry run has only planned the list or its columns.
    if (dryRun && isNotSetUp(error)) return [];
    throw error;
  }
}

function isNotSetUp(error: unknown): boolean {
  return error instanceof ToolError && ["list_missing", "column_missing"].includes(error.code);
}

type Term = Pick<Contract, "country" | "start" | "end">;

/** Where and when each contract runs. A site that is not set up has none, and the steps that follow say why. */
export async function contractTerms(run: SetupRun, config: ContractsConfig): Promise<Term[]> {
  const { contracts: list, dates } = contractSite(run.site, config);
  const needs = ["country", "startDate", "latestExecutionDate"] as const;
  function rowOf(item: Item): Term {
    const [country = "", start = "", end = ""] = needs.map((key) => textOf(item[list.property(key)]));
    return { country: parseCountry(country), start: dates.dayOf(start), end: dates.dayOf(end) };
  }
  return list.read({ needs, select: needs.map(list.property), rowOf }).catch((error: unknown) => {
    if (isNotSetUp(error) || isDenial(error)) return [];
    throw error;
  });
}
