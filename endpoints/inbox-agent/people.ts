import { groupMentionsIn } from "../../domain/inbox/group-names.ts";
import { domainOf, type Person } from "../../domain/inbox/message.ts";
import { doubtfulPeople, MOST_PEOPLE, supportedParticipants } from "../../domain/inbox/participants.ts";
import type { Requester } from "./groups.ts";
import type { InboxPorts } from "./ports.ts";
import { allEvidence, type Request } from "./request.ts";

/** The people, in the order given. Whatever is in doubt about them goes into `request.doubts`. */
export function checkPeople(
  proposed: readonly string[],
  { rosters }: Requester,
  request: Request,
  { settings }: InboxPorts,
): Person[] {
  const knownDomains = [
    ...settings.companies.flatMap(({ domain, aliases }) => [domain, ...aliases]),
    ...settings.ownDomains,
    ...[...rosters.values()].flat().map(({ address }) => domainOf(address ?? "")),
  ];
  const supported = supportedParticipants(proposed, allEvidence(request), { ...settings, knownDomains });
  const leftOut = doubtfulPeople([request.evidence], settings)
    .filter((address) => !supported.some(({ person }) => person.address === address))
    .slice(0, MOST_PEOPLE);
  request.doubts.push(
    ...supported.flatMap(({ doubt }) => doubt ?? []),
    ...leftOut.map((address) => `Your mail also shows ${address}, who is not included.`),
  );
  return supported.map(({ person }) => person);
}

/** "Eve to Technology, and Karl to Finance" does not ask for both in both. */
export function checkPairing(
  people: readonly Person[],
  { evidence, doubts }: Request,
  { settings }: InboxPorts,
): void {
  const lower = evidence.text.toLowerCase();
  const places = people.map(({ address }) => lower.indexOf(address)).filter((at) => at >= 0);
  const text = lower.slice(Math.min(...places), Math.max(...places));
  if (groupMentionsIn({ ...evidence, subject: "", text }, settings.groups).mentioned.length > 0)
    doubts.push("Your mail may be asking for different groups for different people.");
}
