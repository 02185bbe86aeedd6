import { provisionContractsSite } from "../../microsoft/provisioning/contracts-site.ts";
import { sharePointSite } from "../../microsoft/sharepoint.ts";
import { publicHolidays, type Years } from "../../operator/public-holidays.ts";
import { Problem } from "../../problem.ts";
import type { Runtime } from "../../server/runtime.ts";
import type { Job } from "./report.ts";

export interface ContractsOptions {
  readonly holidays?: readonly string[];
  readonly years?: Years;
}

export function contractsJob({ config: { contracts }, network }: Runtime, options: ContractsOptions): Job {
  if (contracts === undefined) {
    throw new Problem(
      'The configuration has no "contracts" section, so there are no lists to set up. For a working group, give --group.',
    );
  }
  if (options.years && !options.holidays) throw new Problem("--years needs --holidays, to say whose.");

  const places = options.holidays?.join(",").split(",").filter(Boolean) ?? [];
  const thisYear = new Date().getFullYear();
  const { holidays, notes } = publicHolidays(
    places,
    options.years ?? { first: thisYear, last: thisYear + 1 },
  );
  if (holidays.length > 0) notes.push("Holidays come from date-holidays, whose data is under CC-BY-SA-4.0.");

  const { siteUrl } = contracts;
  return async (session, dryRun, show) => {
    const run = { session, dryRun, show, site: sharePointSite(network, session, siteUrl) };
    return { siteUrl, steps: await provisionContractsSite(run, contracts, holidays), notes };
  };
}
