import { distinctDays, formatDay } from "../../../domain/contracts/day.ts";
import { type Holiday, workCalendars } from "../../../domain/contracts/holidays.ts";
import { ToolError } from "../../../domain/tool-error.ts";
import type { ContractsConfig } from "../../../endpoints/contract-reads/settings.ts";
import { readHolidays } from "../contracts/holidays.ts";
import { type ContractSite, contractSite } from "../contracts/site.ts";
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
    const calendarOf = workCalendars(await existingHolidays(site, run.dryRun));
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
    if (dryRun && error instanceof ToolError && ["list_missing", "column_missing"].includes(error.code))
      return [];
    throw error;
  }
}
