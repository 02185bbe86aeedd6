import type { ImplementedGroup } from "../../../domain/inbox/register.ts";
import { ifFound } from "../requests.ts";
import { mayAll, RIGHTS } from "../sharepoint.ts";
import { isDenial } from "../upstream-failure.ts";
import type { Connection } from "./connection.ts";
import { teams } from "./teams.ts";

/**
 * The access that the acting account lacks to manage a group's site and Team, each with its remedy. `userId` is absent
 * under the server's own identity. A site or Team that is not there at all is left to `checkWorkspace`.
 */
export async function accountAccessProblems(
  connection: Connection,
  group: ImplementedGroup,
  userId: string | undefined,
): Promise<string[]> {
  const site = connection.site(group.siteUrl);
  const siteRole = `Give the app the role fullcontrol on ${group.siteUrl}.`;
  const administer = `Make the signed-in account a site collection administrator of ${group.siteUrl}.`;
  const own = `Make the signed-in account an owner of the Team ${group.name}.`;

  async function ofSite(): Promise<string[]> {
    const [actor, mayManage] = await Promise.all([
      site.get<{ IsSiteAdmin: boolean }>("web/currentuser?$select=IsSiteAdmin"),
      mayAll(site, RIGHTS.managePermissions),
    ]);
    // An owner is not enough: isolating a folder takes the owners' own access away.
    if (userId !== undefined && !actor.IsSiteAdmin) return [administer];
    return mayManage ? [] : [siteRole];
  }

  async function ofTeam(): Promise<string[]> {
    if (userId === undefined) return [];
    const roster = await teams(connection).members(group);
    return roster.some((member) => member.userId === userId && member.isOwner) ? [] : [own];
  }

  const siteDenied =
    userId === undefined
      ? siteRole
      : `SharePoint denies access, so one of these is needed. ${siteRole} ${administer}`;
  return (await Promise.all([ifDenied(ofSite(), siteDenied), ifDenied(ofTeam(), own)])).flat();
}

async function ifDenied(looking: Promise<string[]>, remedy: string): Promise<string[]> {
  try {
    return (await ifFound(looking)) ?? [];
  } catch (error) {
    if (isDenial(error)) return [remedy];
    throw error;
  }
}
