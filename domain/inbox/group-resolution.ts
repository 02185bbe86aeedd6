import { needsChoice } from "../tool-error.ts";
import { NeedsPerson, NeedsRequester, refusedAt } from "./action-gates.ts";
import type { GroupMentions } from "./group-names.ts";
import { type ImplementedGroup, isImplemented, type Register, type WorkingGroup } from "./register.ts";

/** What the requester wrote about groups. */
export interface GroupEvidence {
  readonly mentions: GroupMentions;
  /** Whether this comes from an answer to "which working group?", where a group's name alone is enough. */
  readonly isAnswer: boolean;
}

/** What can imply the group when a request names none. */
export interface Context {
  /** The groups of our invitations in the same thread. */
  readonly invitedTo: readonly string[];
  /** The groups whose Team the requester is on. */
  readonly memberOf: readonly string[];
}

/** Combines a message with the one that it answers. If we asked which group, the answer replaces any named before. */
export function groupEvidenceOf(
  current: GroupMentions,
  earlier: GroupEvidence | undefined,
  wasAskedWhich: boolean,
): GroupEvidence {
  if (earlier === undefined) return { mentions: current, isAnswer: false };
  if (current.stated.length > 0 || (wasAskedWhich && current.mentioned.length > 0)) {
    return { mentions: current, isAnswer: wasAskedWhich };
  }
  const mentioned = [...new Set([...current.mentioned, ...earlier.mentions.mentioned])];
  const statesUnknown = current.statesUnknown || earlier.mentions.statesUnknown;
  return { ...earlier, mentions: { ...earlier.mentions, mentioned, statesUnknown } };
}

/** The groups that an answer picks by their numbers in our list, as in "2", "1 and 2, please" or "both". */
export function numberedGroups(answer: string, register: Register): string[] {
  const open = register.filter(isImplemented);
  const isBoth =
    /^\s*(?:both(?: of them| groups)?|beide|les deux)[\s,.!]*(?:please|thanks|bitte|merci)?[\s.!]*$/i;
  // The list marks the open groups, so "both" is certain only if there are two.
  if (open.length === 2 && answer.length < 100 && isBoth.test(answer)) return open.map(({ id }) => id);
  const line = answer.split("\n").find((each) => /\d/.test(each)) ?? "";
  const rest = line.replace(
    /\b(?:\d{1,2}|no|nr|number|group|option|and|und|et|en|please|thanks|it'?s)\b/gi,
    "",
  );
  if (/[\p{L}\p{N}]/u.test(rest)) return [];
  return (line.match(/\d+/g) ?? []).flatMap((number) => register[Number(number) - 1]?.id ?? []);
}

/** Why the requester must confirm the groups that the model chose, in sentences for them. */
export function groupDoubts(
  chosen: readonly WorkingGroup[],
  { mentions }: GroupEvidence,
  statedInDoubtfulText: readonly WorkingGroup[],
): string[] {
  const isUnnamed = ({ id }: WorkingGroup): boolean => !mentions.mentioned.includes(id);
  const leftOut = statedInDoubtfulText.filter((group) => !chosen.includes(group) && isUnnamed(group));
  return [
    ...chosen
      .filter(isUnnamed)
      .map(({ name }) => `Your request does not name the ${name} working group in full.`),
    ...leftOut.map(({ name }) => `Your mail may also mean the ${name} working group, which is not included.`),
  ];
}

/** The groups that the model chose, and any planned one that the requester lists with them. */
export function chosenGroups(
  groupIds: readonly string[],
  { mentions }: GroupEvidence,
  register: Register,
): WorkingGroup[] {
  const ids = [...new Set(groupIds.map((id) => id.trim().toLowerCase()))];
  const groups = groupsWith(ids, register);
  if (groups.length < ids.length) {
    const known = register.map(({ id }) => id).join(", ");
    throw refusedAt(
      "group_resolution",
      "unknown_group",
      `There is no such working group. The ids are ${known}.`,
    );
  }
  // Leaving a planned group out of the call must not get half of a request carried out.
  const alongside = mentions.lists.filter((list) => list.some((id) => ids.includes(id))).flat();
  return register.filter(
    (group) => ids.includes(group.id) || (alongside.includes(group.id) && !isImplemented(group)),
  );
}

/** The only group that the request can mean. If there is any doubt, the requester or the agent is asked. */
export function impliedGroupId(
  { mentions, isAnswer }: GroupEvidence,
  { invitedTo, memberOf }: Context,
): string {
  const candidates = invitedTo.length > 0 ? invitedTo : memberOf;
  const named = isAnswer && mentions.stated.length === 0 ? mentions.mentioned : mentions.stated;
  const pointsElsewhere = mentions.statesUnknown || named.some((id) => !candidates.includes(id));
  const [only, ...others] = named.length > 0 ? named : candidates;

  if (only !== undefined && (isAnswer || !pointsElsewhere)) {
    if (others.length === 0) return only;
    if (named.length > 0) {
      const message =
        "The message names several working groups. Call again with those it asks for. If they differ from person to person, give each participant their own.";
      throw needsChoice("group_choice", message, { options: named, stoppedAt: "group_resolution" });
    }
  }
  throw new NeedsRequester("group_resolution", "group_unclear");
}

export function groupsWith(ids: readonly string[], register: Register): WorkingGroup[] {
  return register.filter(({ id }) => ids.includes(id));
}

/** One planned group sends the whole request to review. */
export function requireImplemented(groups: readonly WorkingGroup[]): ImplementedGroup[] {
  if (!groups.every(isImplemented)) throw new NeedsPerson("group_resolution", "group_not_implemented");
  return [...groups];
}

/** Someone who is on no Team is stopped here, since no answer to a question could give them authority. */
export function requireAuthority(groups: readonly WorkingGroup[], memberOf: readonly string[]): void {
  if (memberOf.length === 0 || groups.some(({ id }) => !memberOf.includes(id)))
    throw new NeedsPerson("requester_authority", "no_authority");
}
