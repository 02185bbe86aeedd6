import { NeedsPerson } from "../../../domain/inbox/gates.ts";
import { type Naming, namingIn } from "../../../domain/inbox/group-names.ts";
import {
  chosenGroups,
  groupsWith,
  impliedGroupId,
  requireAuthority,
  requireImplemented,
  type Wishes,
  wishesOf,
} from "../../../domain/inbox/group-resolution.ts";
import type { Evidence } from "../../../domain/inbox/participants.ts";
import { type ImplementedGroup, isImplemented } from "../../../domain/inbox/register.ts";
import { invitedGroupIds } from "../../../domain/inbox/thread.ts";
import type { InboxPorts } from "../ports.ts";
import type { Account, TeamMember } from "../workspace-ports.ts";
import type { Request } from "./request.ts";

/** Where the requester stands, read live. */
export interface Authority {
  readonly wishes: Wishes;
  /** The groups that the call chose. Empty if it left that to the server. */
  readonly chosen: readonly ImplementedGroup[];
  readonly accounts: readonly Account[];
  readonly rosters: ReadonlyMap<string, readonly TeamMember[]>;
  readonly memberOf: readonly string[];
}

export interface Targets {
  readonly groups: readonly [ImplementedGroup, ...ImplementedGroup[]];
  readonly impliedGroupId: string | undefined;
}

/** The requester must be on the Team of every group that the call chose, or else of some group. */
export async function authorityOf(
  request: Request,
  groupIds: readonly string[],
  ports: InboxPorts,
): Promise<Authority> {
  const { groups: register, organisation } = ports.settings;
  const { teams, guests } = ports.workspace;
  const { evidence, earlier, message } = request;
  const naming = (each: Evidence): Naming => namingIn(each, register, organisation);
  const wishes = wishesOf(
    naming(evidence),
    earlier && naming(earlier.evidence),
    earlier?.question === "group_unclear",
  );
  // A choice without evidence is the model's mistake, and must not be held against the requester.
  const chosen = requireImplemented(chosenGroups(groupIds, wishes, register));

  const candidates = chosen.length > 0 ? chosen : register.filter(isImplemented);
  const [accounts, ...entries] = await Promise.all([
    guests.find(message.from.address),
    ...candidates.map(async (group) => [group.id, await teams.members(group)] as const),
  ]);
  const memberOf = entries
    .filter(([, roster]) => isOnRoster(roster, message.from.address, accounts))
    .map(([id]) => id);
  requireAuthority(chosen, memberOf);
  return { wishes, chosen, accounts, rosters: new Map(entries), memberOf };
}

/** Named in the request; or else the thread's invitation; or else the requester's only membership. */
export async function targetsOf(request: Request, authority: Authority, ports: InboxPorts): Promise<Targets> {
  const { groups: register } = ports.settings;
  const { wishes, chosen, memberOf } = authority;
  const pinned = request.caseRecord.personalData.impliedGroupId;
  const invitedTo = invitedGroupIds(request.thread, register);
  const implied = chosen.length > 0 ? undefined : (pinned ?? impliedGroupId(wishes, { invitedTo, memberOf }));
  const [first, ...others] =
    implied === undefined ? chosen : requireImplemented(groupsWith([implied], register));
  // The register no longer has the group that an old invitation or an earlier call was for.
  if (first === undefined) throw new NeedsPerson("group_resolution", "group_not_implemented");
  const groups = [first, ...others] as const;
  requireAuthority(groups, memberOf);

  // In the register's order for everyone, so that two calls cannot each hold what the other waits for.
  for (const { id } of groups) await ports.hold(`working group ${id}`);
  return { groups, impliedGroupId: implied ?? pinned };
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
