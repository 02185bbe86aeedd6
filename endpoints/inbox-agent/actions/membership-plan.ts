import { isFinished, type Step } from "../../../domain/inbox/case.ts";
import { entitlementOf, type FolderEntitlement, standingOf } from "../../../domain/inbox/company-domains.ts";
import { NeedsPerson } from "../../../domain/inbox/gates.ts";
import { domainOf, type Person } from "../../../domain/inbox/message.ts";
import { MOST_PEOPLE } from "../../../domain/inbox/participants.ts";
import type { ImplementedGroup } from "../../../domain/inbox/register.ts";
import type { InboxPorts, NoteKinds } from "../ports.ts";
import type { Account, CompanyFolder, TeamMember } from "../workspace-ports.ts";
import type { Request } from "./request.ts";
import { isOnRoster } from "./targets.ts";

/** One person for one group. */
export interface Wanted {
  readonly key: string;
  readonly person: Person;
  readonly group: ImplementedGroup;
  /** What an earlier call on this message recorded. */
  readonly prior: Step | undefined;
}

/** What is to be done for them, given how Microsoft stands now. */
export interface Addition extends Wanted, FolderPlan {
  readonly account: Account | undefined;
  /** Someone who was a member before any of our requests gets no invitation. */
  readonly result: "added" | "already_member";
  /** The invitation that is owed, if one is. */
  readonly invitation: NoteKinds["invitation"] | undefined;
}

interface FolderPlan {
  readonly domain: string;
  readonly entitlement: FolderEntitlement;
  /** Absent when it has yet to be made or finished. */
  readonly folder: CompanyFolder | undefined;
}

/** A roster can show an old state for a while, which must not look like someone who left and came back. */
const REJOINING_AFTER_MS = 86_400_000;

/** The digests of everyone this message has asked for, across calls and with the message it answers. */
export function countPeople(
  people: readonly Person[],
  { caseRecord, earlier }: Request,
  { ledger }: InboxPorts,
): string[] {
  const counted = new Set([
    ...(earlier?.caseRecord.progress.people ?? []),
    ...caseRecord.progress.people,
    ...people.map(({ address }) => ledger.digest("person", address)),
  ]);
  if (counted.size > MOST_PEOPLE) throw new NeedsPerson("plan_validation", "too_many_people");
  return [...counted];
}

export function wantedOf(
  people: readonly Person[],
  groups: readonly ImplementedGroup[],
  { caseRecord }: Request,
  { ledger }: InboxPorts,
): Wanted[] {
  return groups.flatMap((group) =>
    people.map((person) => {
      const key = ledger.digest("addition", group.id, person.address);
      return { key, person, group, prior: caseRecord.progress.steps[key] };
    }),
  );
}

/** Reads every account and folder that the unfinished additions touch, each once and all at the same time. */
export function readPreconditions(
  wanted: readonly Wanted[],
  rosters: ReadonlyMap<string, readonly TeamMember[]>,
  { caseRecord }: Request,
  ports: InboxPorts,
): Promise<Addition[]> {
  const accountOf = onceEach<Account | undefined>();
  const folderOf = onceEach<FolderPlan>();

  async function additionOf(each: Wanted): Promise<Addition> {
    const { person, group, prior } = each;
    const { domain } = standingOf(person.address, ports.settings);
    const [account, folderPlan, noted] = await Promise.all([
      accountOf([person.address], () => onlyAccount(person.address, ports)),
      folderOf([group.id, domain], () => planFolder(person.address, group, ports)),
      ports.notes.get("invitation", [group.id, person.address]),
    ]);
    const isMember = isOnRoster(rosters.get(group.id) ?? [], person.address, account ? [account] : []);
    if (prior?.isReported) {
      // Only the folder was outstanding. Someone whom an owner has removed since gets nothing back.
      const entitlement = isMember && account ? folderPlan.entitlement : "team_only";
      const result = prior.result === "added" ? "added" : "already_member";
      return { ...each, ...folderPlan, entitlement, account, result, invitation: undefined };
    }

    const sentAgo =
      noted?.sentAt === undefined ? undefined : Date.parse(ports.now()) - Date.parse(noted.sentAt);
    const isOwed = noted !== undefined && sentAgo === undefined;
    const isNewRound = !isMember && (noted === undefined || (sentAgo ?? 0) > REJOINING_AFTER_MS);
    const invitation = isOwed ? noted : isNewRound ? { round: caseRecord.key } : undefined;
    const result = invitation || !isMember || prior?.result === "added" ? "added" : "already_member";
    return { ...each, ...folderPlan, account, result, invitation };
  }

  return Promise.all(wanted.filter(({ prior }) => !isFinished(prior)).map(additionOf));
}

/** Gives every caller with the same key the first caller's result. */
export function onceEach<Result>(): (key: readonly string[], make: () => Promise<Result>) => Promise<Result> {
  const made = new Map<string, Promise<Result>>();
  return (key, make) => {
    const result = made.get(key.join(" ")) ?? make();
    made.set(key.join(" "), result);
    return result;
  };
}

async function onlyAccount(address: string, { workspace }: InboxPorts): Promise<Account | undefined> {
  const [account, ...others] = await workspace.guests.find(address);
  if (others.length > 0) throw new NeedsPerson("precondition_readback", "ambiguous_account");
  return account;
}

export async function planFolder(
  address: string,
  group: ImplementedGroup,
  ports: InboxPorts,
): Promise<FolderPlan> {
  const { settings, notes, workspace } = ports;
  const standing = standingOf(address, settings);
  const { domain } = standing;
  // The tenant's own staff are not a member organisation, unless the configuration says so.
  const isCompany = settings.ownDomains.includes(domainOf(address))
    ? false
    : await notes.get("isCompany", [domain]);
  if (entitlementOf(standing, { hasFolder: true, isCompany }, settings) === "team_only") {
    return { domain, entitlement: "team_only", folder: undefined };
  }

  const found = await workspace.folders.inspect(group, domain);
  const isOursToFinish = found.state === "unfinished" && (await notes.get("folderBegun", [group.id, domain]));
  if ("problems" in found && !isOursToFinish) {
    throw new NeedsPerson("precondition_readback", "folder_unsafe", { problems: found.problems });
  }
  return {
    domain,
    entitlement: entitlementOf(standing, { hasFolder: found.state !== "absent", isCompany }, settings),
    folder: found.state === "ready" ? found.folder : undefined,
  };
}
