import { isImplemented } from "../../domain/inbox/register.ts";
import { refused } from "../../domain/tool-error.ts";
import { isOnRoster } from "../../endpoints/inbox-agent/groups.ts";
import { planFolder, sendInvitation } from "../../endpoints/inbox-agent/membership.ts";
import type { InboxPorts } from "../../endpoints/inbox-agent/ports.ts";

/** Sends a member their invitation again, with a fresh link if they have yet to accept. It grants nothing. */
export async function resendInvitation(groupId: string, written: string, ports: InboxPorts): Promise<void> {
  const { settings, workspace, notes } = ports;
  const groups = settings.groups.filter(isImplemented);
  const group = groups.find(({ id }) => id === groupId);
  if (group === undefined) {
    throw refused(
      "not_found",
      `No such working group. The implemented ones are ${groups.map(({ id }) => id).join(", ")}.`,
    );
  }
  await ports.hold(`working group ${group.id}`);

  const person = { address: written.trim().toLowerCase(), name: "" };
  const [accounts, roster] = await Promise.all([
    workspace.guests.find(person.address),
    workspace.teams.members(group),
  ]);
  const found = accounts.find((account) => isOnRoster(roster, "", [account]));
  if (found === undefined)
    throw refused("not_found", `Nobody with that address is on the ${group.name} Team.`);
  const account = found.isPending ? await workspace.guests.invite(person) : found;
  if (account === "refused") throw refused("not_invitable", "Microsoft gives no new link for that address.");

  const { folder, entitlement } = await planFolder(person.address, group, ports);
  const hasAccess = folder !== undefined && (await workspace.folders.hasMember(folder, account));
  const invitee = { person, group, account, entitlement, folder: hasAccess ? folder : undefined };
  await sendInvitation(invitee, ports.now(), ports);
  await notes.remove("guest", [person.address]);
}
