import type { ImplementedGroup } from "../../../domain/inbox/register.ts";
import { describeChange } from "../../../domain/inbox/workspace/changes.ts";
import { named } from "../../../domain/inbox/workspace/facts.ts";
import { planSite } from "../../../domain/inbox/workspace/isolation.ts";
import { layoutOf } from "../../../domain/inbox/workspace/layout.ts";
import { allOf, pathLiteral } from "../odata.ts";
import { ifFound } from "../requests.ts";
import type { Connection } from "./connection.ts";
import { readFolder, readSite } from "./site-reading.ts";
import { applyChanges, type Survey } from "./site-writing.ts";

export interface Preparation {
  /** What was done, or in a dry run what would be. */
  readonly steps: readonly string[];
  /** What an administrator must correct first. While there are any, no further step is taken. */
  readonly problems: readonly string[];
}

/** Gives a working group's site its library, parent folder, roles and site groups, and turns sharing off. */
export async function prepareGroupSite(
  connection: Connection,
  group: ImplementedGroup,
  { dryRun }: { readonly dryRun: boolean },
): Promise<Preparation> {
  const first = await survey(connection, group);
  if (dryRun) return { steps: first.stages.flat().map(describeChange), problems: first.problems };
  const { found, done } = await applyChanges(connection.site(group.siteUrl), first, () =>
    survey(connection, group),
  );
  if (done.length > 0) connection.session.written.push(`site:${group.id}`);
  return { steps: done.map(describeChange), problems: found.problems };
}

/** Everything about a group's site and Team that differs from the register, each with its remedy. Only reads. */
export async function checkWorkspace(connection: Connection, group: ImplementedGroup): Promise<string[]> {
  const { graph } = connection;
  const [site, team, channels] = await Promise.all([
    ifFound(survey(connection, group)),
    ifFound(graph.get<{ visibility?: string }>(`teams/${group.teamId}?$select=visibility`)),
    ifFound(allOf(graph.pages<Channel>(`teams/${group.teamId}/channels?$select=displayName,membershipType`))),
  ]);
  const ofSite = site && [
    ...site.problems,
    ...site.stages
      .flat()
      .map((change) => `Run "gatehouse setup --group ${group.id}" to ${describeChange(change)}.`),
  ];
  const ofTeam = team &&
    channels && [
      ...(team.visibility?.toLowerCase() === "public" ? ["The Team is public. Make it private."] : []),
      ...channelProblems(group.invitation.channels, channels),
    ];
  return [
    ...(ofSite ?? [`There is no site at ${group.siteUrl}. Correct siteUrl.`]),
    ...(ofTeam ?? [`There is no Team ${group.teamId}. Correct teamId.`]),
  ];
}

interface Channel {
  readonly displayName: string;
  readonly membershipType?: string;
}

/** A new member sees the standard channels and no others, so those are what an invitation should list. */
function channelProblems(listed: readonly string[], channels: readonly Channel[]): string[] {
  const invited = listed.map((name) => ({ name }));
  const live = channels
    .filter(({ membershipType = "standard" }) => membershipType === "standard")
    .map(({ displayName }) => ({ name: displayName }));
  return [
    ...invited
      .filter(({ name }) => !named(live, name))
      .map(
        ({ name }) =>
          `The invitation lists "${name}", which is not a standard channel of the Team. Correct invitation.channels.`,
      ),
    ...live
      .filter(({ name }) => !named(invited, name))
      .map(
        ({ name }) =>
          `The invitation leaves out the Team's channel ${JSON.stringify(name)}. Add it to invitation.channels.`,
      ),
  ];
}

async function survey({ site: siteAt, names }: Connection, group: ImplementedGroup): Promise<Survey> {
  const layout = layoutOf(group, names);
  const service = siteAt(group.siteUrl);
  const [site, library, parent] = await Promise.all([
    readSite(service),
    ifFound(service.get(`web/getList(${pathLiteral(layout.library.path)})?$select=Id`)),
    readFolder(service, layout.parent.path),
  ]);
  return { ...planSite(layout, site, library !== undefined, parent), site };
}
