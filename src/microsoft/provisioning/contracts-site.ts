import type { Holiday } from "../../../domain/contracts/holidays.ts";
import { ToolError } from "../../../domain/tool-error.ts";
import type { ContractsConfig } from "../../../endpoints/contract-reads/settings.ts";
import { Problem } from "../../problem.ts";
import type { Service } from "../service.ts";
import { isDenial, UpstreamFailure } from "../upstream-failure.ts";
import { importHolidays } from "./holidays.ts";
import { provisionList } from "./lists.ts";
import { GRANT_NEEDED, isUnfinished, type SetupRun, type SetupStep } from "./steps.ts";

export async function provisionContractsSite(
  run: SetupRun,
  config: ContractsConfig,
  holidays: readonly Holiday[],
): Promise<SetupStep[]> {
  // Two runs at once would both find a column missing, and SharePoint would make it twice.
  if (!run.dryRun) await run.session.hold(`setup ${config.siteUrl}`);
  await requireSite(run.site, config.siteUrl);

  // The entries list has a lookup to the contracts list, so that one is created first.
  const contractSteps = await provisionList(run, config, "contracts");
  const entrySteps = await provisionList(run, config, "entries");
  const holidaySteps = await provisionList(run, config, "holidays");
  const steps = [...contractSteps, ...entrySteps, ...holidaySteps];
  if (holidays.length === 0) return steps;
  if (holidaySteps.some(isUnfinished)) {
    return [...steps, importBlocked(`The list ${config.lists.holidays} is not ready.`)];
  }
  try {
    return [...steps, ...(await importHolidays(run, config, holidays))];
  } catch (error) {
    // The lists may just have been made, and the report must still say so.
    if (error instanceof ToolError && error.code === "time_zone_mismatch")
      return [...steps, importBlocked(error.message)];
    throw error;
  }
}

function importBlocked(reason: string): SetupStep {
  return { action: "Import the holidays", state: "blocked", reason };
}

/** Without this, a mistyped address would look like a site with no lists. */
export async function requireSite(site: Service, siteUrl: string): Promise<void> {
  try {
    await site.get("web?$select=Id");
  } catch (error) {
    const status = error instanceof UpstreamFailure ? error.upstream.status : undefined;
    if (status === 404) throw new Problem(`There is no site at ${siteUrl}. Check contracts.siteUrl.`);
    if (isDenial(error)) throw new Problem(`Access to ${siteUrl} was denied. ${GRANT_NEEDED}`);
    throw error;
  }
}
