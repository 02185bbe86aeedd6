import { needsChoice } from "../tool-error.ts";
import { NeedsPerson, NeedsRequester, refusedAt } from "./action-gates.ts";
import type { Naming } from "./group-names.ts";
import { type ImplementedGroup, isImplemented, type Register, type WorkingGroup } from "./register.ts";

/** What the requester wrote about groups. */
export interface GroupEvidence {
  readonly naming: Naming;
  /** Whether this comes from an answer to "which working group?", where a bare name says it all. */
  readonly isAnswer: boolean;
}

/** What Microsoft shows, for a request that leaves the group unsaid. */
export interface Context {
  /** The groups of our invitations in the same thread. */
  readonly invitedTo: readonly string[];
  /** The groups whose Team the requester is on. */
  readonly memberOf: readonly string[];
}

/** When we asked which group, the answer's replaces any named before. */
export function groupEvidenceOf(
  current: Naming,
  earlier: Naming | undefined,
  wasAskedWhich: boolean,
): GroupEvidence {
  if (earlier === undefined) return { naming: current, isAnswer: false };
  if (current.stated.length > 0 || (wasAskedWhich && current.inBody.length > 0)) {
    return { naming: current, isAnswer: wasAskedWhich };
  }
  const mentioned = [...new Set([...current.mentioned, ...earlier.mentioned])];
  return { naming: { ...earlier, mentioned }, isAnswer: false };
}

/** Without a group that only doubtful text names, the request would be carried out in part, or in another group. */
export function requireNoDoubtfulGroup(
  groupIds: readonly string[],
  { naming }: GroupEvidence,
  doubtful: Naming,
): void {
  const chosen = groupIds
    .map((id) => id.trim().toLowerCase())
    .filter((id) => doubtful.mentioned.includes(id));
  if ([...chosen, ...doubtful.stated].some((id) => !naming.mentioned.includes(id))) {
    throw new NeedsPerson("group_resolution", "doubtful_text");
  }
}

/** The groups that the model chose, each of which the requester must have named. */
export function chosenGroups(
  groupIds: readonly string[],
  { naming }: GroupEvidence,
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
  const unnamed = groups.find(({ id }) => !naming.mentioned.includes(id));
  if (unnamed) {
    throw refusedAt(
      "group_resolution",
      "group_not_named",
      `The requester's own new text does not name ${unnamed.name}. Pass only groups it names, or none: the ` +
        "server then goes by the thread and the requester's membership, or asks.",
    );
  }
  // Leaving a planned group out of the call must not get half of a request carried out.
  const alongside = naming.lists.filter((list) => list.some((id) => ids.includes(id))).flat();
  return register.filter(
    (group) => ids.includes(group.id) || (alongside.includes(group.id) && !isImplemented(group)),
  );
}

/** The one group that a request can only mean. Where there is doubt, it never guesses. */
export function impliedGroupId(
  { naming, isAnswer }: GroupEvidence,
  { invitedTo, memberOf }: Context,
): string {
  const candidates = invitedTo.length > 0 ? invitedTo : memberOf;
  const named = isAnswer && naming.stated.length === 0 ? naming.inBody : naming.stated;
  const pointsElsewhere = naming.statesUnknown || named.some((id) => !candidates.includes(id));
  const [only, ...others] = named.length > 0 ? named : candidates;

  if (only !== undefined && (isAnswer || !pointsElsewhere)) {
    if (others.length === 0) return only;
    if (named.length > 0) {
      const message = "The message names several working groups. Call again with the ones it asks for.";
      throw needsChoice("group_choice", message, { options: named, stoppedAt: "group_resolution" });
    }
  }
  throw new NeedsRequester("group_resolution", "group_unclear");
}

export function groupsWith(ids: readonly string[], register: Register): WorkingGroup[] {
  return register.filter(({ id }) => ids.includes(id));
}

/** A request is never carried out in part. */
export function requireImplemented(groups: readonly WorkingGroup[]): ImplementedGroup[] {
  if (!groups.every(isImplemented)) throw new NeedsPerson("group_resolution", "group_not_implemented");
  return [...groups];
}

/** No answer could give authority to someone who is on no Team, so they are stopped before they are asked anything. */
export function requireAuthority(groups: readonly WorkingGroup[], memberOf: readonly string[]): void {
  if (memberOf.length === 0 || groups.some(({ id }) => !memberOf.includes(id)))
    throw new NeedsPerson("requester_authority", "no_authority");
}
