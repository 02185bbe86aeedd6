import type { AadUserConversationMember } from "@microsoft/microsoft-graph-types";
import type {
  Account,
  Admission,
  CompanyFolder,
  WorkspacePorts,
} from "../../../../endpoints/inbox-agent/workspace-ports.ts";
import { allOf } from "../../../microsoft/odata.ts";
import type { Written } from "../../../microsoft/requests.ts";
import type { Connection } from "../../../microsoft/workspace/connection.ts";
import { directory } from "../../../microsoft/workspace/guests.ts";
import type { Observed } from "../finding.ts";
import { type OnCleanup, poll, problem, timed } from "./trial.ts";

export interface TrialWorkspace {
  readonly connection: Connection;
  readonly ports: WorkspacePorts;
  /** The scratch folder. */
  readonly folder: CompanyFolder;
  readonly onCleanup: OnCleanup;
}

/** The guest must be new: only new guests are slow to appear, and removing one takes away no existing access. */
export async function guestCheck(trial: TrialWorkspace, address: string): Promise<Observed> {
  const { connection, ports, folder, onCleanup } = trial;
  const { group } = folder;
  if ((await ports.guests.find(address)).length > 0) {
    return problem(
      `${address} is in the directory already. Delete that guest in Entra, or give another --guest.`,
    );
  }
  const guest = await ports.guests.invite({ address });
  if (guest === "refused") {
    return problem(`Entra refused to invite ${address}. Check its External collaboration settings.`);
  }
  onCleanup(`${address} from the Team ${group.name}`, () => leaveTeam(trial, guest));
  onCleanup(`${address} from the index users of ${group.siteUrl}`, () => leaveIndex(trial, guest));

  const [seen, warnings]: [string[], string[]] = [[], []];
  const admit = async (where: string, add: () => Promise<Admission>): Promise<void> => {
    const [isIn, took] = await timed(poll(connection.session, async () => (await add()).admitted.length > 0));
    if (isIn) seen.push(`A new guest showed ${where} after ${took}.`);
    else
      warnings.push(`A new guest did not show ${where} within ${took}. Requests will wait for a later run.`);
  };
  await Promise.all([
    admit("on the Team", () => ports.teams.add(group, [guest])),
    admit("in the folder's groups", () => ports.folders.admit(folder, [guest])),
  ]);
  return {
    seen,
    warnings,
    forPerson: [`Delete the guest ${address} in Entra. Gatehouse may not delete accounts.`],
  };
}

async function leaveTeam(
  { connection, folder }: TrialWorkspace,
  { id }: Account,
): Promise<Written | undefined> {
  const { graph, session } = connection;
  const { teamId } = folder.group;
  if (session.identity === "service") {
    return graph.write({ method: "DELETE", path: `groups/${teamId}/members/${id}/$ref` });
  }
  const roster = await allOf(graph.pages<AadUserConversationMember>(`teams/${teamId}/members`));
  const membership = roster.find(({ userId }) => userId === id)?.id;
  if (membership === undefined) return undefined;
  return graph.write({ method: "DELETE", path: `teams/${teamId}/members/${encodeURIComponent(membership)}` });
}

async function leaveIndex(
  { connection, folder }: TrialWorkspace,
  guest: Account,
): Promise<Written | undefined> {
  const site = connection.site(folder.group.siteUrl);
  const path = `web/sitegroups(${folder.indexUsersId})/users`;
  const [name, users] = await Promise.all([
    directory(connection).principalNameOf(guest),
    allOf(site.pages<{ Id: number; LoginName: string }>(`${path}?$select=Id,LoginName`)),
  ]);
  const user = users.find(({ LoginName }) => LoginName.toLowerCase().endsWith(`|${name}`));
  return user && site.write({ method: "POST", path: `${path}/removebyid(${user.Id})` });
}
