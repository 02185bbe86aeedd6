import { z } from "zod";
import { named } from "../../../domain/inbox/workspace/facts.ts";
import type { ContractsConfig } from "../../../endpoints/contract-reads/settings.ts";
import { readHolidays } from "../../microsoft/contracts/holidays.ts";
import { contractSite } from "../../microsoft/contracts/site.ts";
import { dayAt } from "../../microsoft/contracts/site-dates.ts";
import { provisionContractsSite, requireSite } from "../../microsoft/provisioning/contracts-site.ts";
import type { Service } from "../../microsoft/service.ts";
import { mayAll, RIGHTS } from "../../microsoft/service.ts";
import type { Session } from "../../microsoft/session.ts";
import { type Finding, hasFailed, type Observed, runCheck } from "./finding.ts";

const MONTH_DAYS = 30;
const YEAR_DAYS = 365;

export async function contractChecks(
  session: Session,
  site: Service,
  config: ContractsConfig,
): Promise<Finding[]> {
  const access = await runCheck("contracts site", () => siteRole(session, site, config));
  if (hasFailed(access)) return [access];

  const today = dayAt(config.timeZone, Date.now());
  const lists = contractSite(site, config);
  // Two zones can agree for part of the year.
  const months = Array.from({ length: 12 }, (_, month) => today + month * MONTH_DAYS);
  const found = await Promise.all([
    runCheck("lists and indexes", async () => {
      const steps = await provisionContractsSite(
        { session, site, dryRun: true, onlyNeeded: true },
        config,
        [],
      );
      const planned = steps.filter(({ reason }) => reason === undefined).map(({ action }) => action);
      return {
        problems: [
          ...steps.flatMap(({ action, reason }) => (reason === undefined ? [] : `${action}: ${reason}`)),
          ...(planned.length === 0 ? [] : [[`Run "gatehouse setup". It will:`, ...planned].join("\n  ")]),
        ],
      };
    }),
    runCheck("time zone", () => lists.dates.confirmZoneOn(months).then(() => ({}))),
    runCheck("roles", () => roles(site, config)),
  ]);
  if (found.some(hasFailed)) return [access, ...found];

  const holidays = await runCheck("holidays", async () => {
    const coming = await readHolidays(lists, { from: today, to: today + YEAR_DAYS });
    const none =
      'There are no holidays in the next twelve months. Run "gatehouse setup --holidays" with your countries.';
    return { warnings: coming.length === 0 ? [none] : [] };
  });
  return [access, ...found, holidays];
}

async function siteRole(session: Session, site: Service, { siteUrl }: ContractsConfig): Promise<Observed> {
  await requireSite(site, siteUrl);
  if (await mayAll(site, RIGHTS.editItems)) return {};
  const fix = `Give the app the role write on ${siteUrl}, or nobody can book or save.`;
  // A person's rights are the lesser of theirs and the app's, so theirs may be the cause.
  return session.identity === "service"
    ? { problems: [`The app cannot write there. ${fix}`] }
    : { warnings: [`The signed-in account cannot write there. If it can in a browser: ${fix}`] };
}

async function roles(site: Service, { groups }: ContractsConfig): Promise<Observed> {
  const titles = await site.list<{ Title: string }>("web/sitegroups?$select=Title");
  const present = titles.map(({ Title }) => ({ name: Title }));
  return {
    warnings: Object.entries(groups)
      .filter(([, name]) => !z.guid().safeParse(name).success && !named(present, name))
      .map(
        ([key, name]) => `The site has no group "${name}". Create it, or correct contracts.groups.${key}.`,
      ),
  };
}
