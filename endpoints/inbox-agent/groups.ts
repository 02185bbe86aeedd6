import { NeedsPerson } from "../../domain/inbox/action-gates.ts";
import { withPersonalData } from "../../domain/inbox/case.ts";
import { groupMentionsIn } from "../../domain/inbox/group-names.ts";
import {
  chosenGroups,
  type GroupEvidence,
  groupEvidenceOf,
  groupsWith,
  impliedGroupId,
  requireAuthority,
  requireImplemented,
  requireNoDoubtfulGroup,
} from "../../domain/inbox/group-resolution.ts";
import { type ImplementedGroup, isImplemented } from "../../domain/inbox/register.ts";
import { invitedGroupIds } from "../../domain/inbox/thread.ts";
import type { TakeLease } from "../tool.ts";
import type { InboxPorts } from "./ports.ts";
import type { Request } from "./request.ts";
import type { Account, TeamMember } from "./workspace-ports.ts";

/** Which Teams an address is on, read live. */
export interface Memberships {
  readonly accounts: readonly Account[];
  /** By group id. */
  readonly rosters: ReadonlyMap<string, readonly TeamMember[]>;
  readonly memberOf: readonly string[];
}

export interface Requester extends Memberships {
  readonly groupEvidence: GroupEvidence;
  /** The groups that the call named. Empty if it left the choice to the server. */
  readonly chosen: readonly ImplementedGroup[];
}

export function isOnRoster(
  roster: readonly TeamMember[],
  address: string,
  accounts: readonly Account[],
): boolean {
  return roster.some(
    (member) => member.address === address || accounts.some(({ id }) => id === member.userId),
  );
}

export async function readMemberships(
  address: string,
  groups: readonly ImplementedGroup[],
  { workspace }: InboxPorts,
): Promise<Memberships> {
  const [accounts, ...rosters] = await Promise.all([
    workspace.guests.find(address),
    ...groups.map(async (group) => [group.id, await workspace.teams.members(group)] as const),
  ]);
  const memberOf = rosters.filter(([, roster]) => isOnRoster(roster, address, accounts)).map(([id]) => id);
  return { accounts, rosters: new Map(rosters), memberOf };
}

/** The requester must be on the Team of every group that the call named, or of some group if it named none. */
export async function checkAuthority(
  { evidence, earlier, message, passed }: Request,
  groupIds: readonly string[],
  ports: InboxPorts,
): Promise<Requester> {
  const { groups: register, organisation } = ports.settings;
  const groupEvidence = groupEvidenceOf(
    groupMentionsIn(evidence, register, organisation),
    earlier && groupMentionsIn(earlier.evidence, register, organisation),
    earlier?.question === "group_unclear",
  );
  const doubtful = {
    ...evidence,
    subject: "",
    text: `${evidence.doubtful ?? ""}\n\n${earlier?.evidence.doubtful ?? ""}`,
  };
  requireNoDoubtfulGroup(groupIds, groupEvidence, groupMentionsIn(doubtful, register, organisation));
  // Checked first: a group that the mail does not name is the model's mistake, and must not send the mail to review.
  const chosen = requireImplemented(chosenGroups(groupIds, groupEvidence, register));
  const candidates = chosen.length > 0 ? chosen : register.filter(isImplemented);
  const memberships = await readMemberships(message.from.address, candidates, ports);
  requireAuthority(chosen, memberships.memberOf);
  passed.add("requester_authority");
  return { ...memberships, groupEvidence, chosen };
}

/** The groups that the call named; otherwise that of our invitation in the thread; otherwise the requester's only one. */
export async function resolveGroups(
  request: Request,
  { groupEvidence, chosen, memberOf }: Requester,
  { settings: { groups: register } }: InboxPorts,
  lease: TakeLease,
): Promise<[ImplementedGroup, ...ImplementedGroup[]]> {
  let groups = chosen;
  if (chosen.length === 0) {
    const invitedTo = invitedGroupIds(request.thread, register);
    const id =
      request.caseRecord.personalData.impliedGroupId ??
      impliedGroupId(groupEvidence, { invitedTo, memberOf });
    request.caseRecord = withPersonalData(request.caseRecord, { impliedGroupId: id });
    groups = requireImplemented(groupsWith([id], register));
  }
  const [first, ...others] = groups;
  // The group of an old invitation or an earlier call has left the register.
  if (first === undefined) throw new NeedsPerson("group_resolution", "group_not_implemented");
  requireAuthority(groups, memberOf);
  request.passed.add("group_resolution");

  // Always in the register's order, so that two calls cannot deadlock.
  for (const { id } of groups) await lease(`working group ${id}`);
  return [first, ...others];
}
