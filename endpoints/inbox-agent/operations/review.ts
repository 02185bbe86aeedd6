import { authenticate } from "../../../domain/inbox/authentication.ts";
import {
  type Case,
  inState,
  isUnsettled,
  type OpenCase,
  overdueReason,
  referenceOf,
  reopened,
  type State,
  withPersonalData,
  withProgress,
} from "../../../domain/inbox/case.ts";
import { companyDomain, standingOf } from "../../../domain/inbox/company-domains.ts";
import { oneLine } from "../../../domain/inbox/firewall/characters.ts";
import { REVIEW_REASONS } from "../../../domain/inbox/gates.ts";
import type { WorkspaceSettings } from "../../../domain/inbox/register.ts";
import { refused } from "../../../domain/tool-error.ts";
import { checkpoint } from "../actions/work.ts";
import type { InboxPorts } from "../ports.ts";
import { holdSender } from "../reading.ts";

/** What needs a person, and what they can do about it. The command line and the console both call these. */

export interface ReviewItem {
  /** The start of the case's digest. It is safe to audit. */
  readonly id: string;
  readonly state: State;
  readonly since: string;
  readonly reason: string;
  readonly explanation: string;
  /** The domains that wait for an operator's decision. */
  readonly domains: readonly string[];
  /** These three are read live, and absent if the message has been deleted. */
  readonly from: string | undefined;
  readonly subject: string | undefined;
  readonly link: string | undefined;
}

type StoredItem = Omit<ReviewItem, "from" | "subject" | "link"> & { readonly messageId: string };
type Records = Pick<InboxPorts, "ledger" | "notes" | "now"> & { readonly settings: WorkspaceSettings };

const OPEN: readonly State[] = ["review", "waiting", "pending"];
const EXPLANATIONS: Readonly<Record<string, string>> = {
  ...REVIEW_REASONS,
  domain_undecided: "Folder access waits until an operator says whether a domain is a company's.",
  unrelated: "The agent closed it as unrelated.",
  automated: "The agent closed it as automated mail.",
  handled: "An operator marked it handled.",
};

/** Oldest first. With `closed`, what was closed instead, for as long as its personal data is kept. */
export async function reviewList(ports: InboxPorts, { closed = false } = {}): Promise<ReviewItem[]> {
  const cases = await casesForReview(ports, closed ? ["closed"] : OPEN);
  return Promise.all(
    cases.map(async ({ messageId, ...item }) => {
      const message = await ports.mailbox.message(messageId);
      const subject = message && oneLine(message.subject, 255);
      return { ...item, from: message?.from.address, subject, link: message?.webLink };
    }),
  );
}

/** The list as the store alone knows it, with no request to Microsoft. */
export async function casesForReview(records: Records, states = OPEN): Promise<StoredItem[]> {
  const cases = await records.ledger.casesIn(states);
  return (await Promise.all(cases.map((caseRecord) => itemOf(caseRecord, records)))).flat();
}

async function itemOf(caseRecord: Case, ports: Records): Promise<StoredItem[]> {
  const { key, state, since, personalData } = caseRecord;
  const noted = personalData?.plans.length ? (personalData.undecidedDomains ?? []) : [];
  const isOpen = await Promise.all(noted.map((domain) => isUndecided(domain, ports)));
  const domains = noted.filter((_, at) => isOpen[at]);
  const waitingReason =
    overdueReason(caseRecord, ports.now()) ?? (domains.length > 0 ? "domain_undecided" : undefined);
  const reason = isUnsettled(state) ? waitingReason : caseRecord.reason;
  if (reason === undefined || personalData === undefined) return [];

  return [
    {
      id: referenceOf(key),
      state,
      since,
      reason,
      explanation: EXPLANATIONS[reason] ?? reason,
      domains,
      messageId: personalData.messageId,
    },
  ];
}

async function isUndecided(domain: string, { notes, settings }: Records): Promise<boolean> {
  return (
    standingOf(`@${domain}`, settings).kind === "unknown" &&
    (await notes.get("isCompany", [domain])) === undefined
  );
}

/** The next run takes the message up again, through every gate. */
export async function retry(id: string, ports: InboxPorts): Promise<void> {
  await checkpoint(reopened(await held(id, OPEN, ports), ports.now()), ports);
}

export async function reopen(id: string, ports: InboxPorts): Promise<void> {
  await checkpoint(reopened(await held(id, ["closed"], ports), ports.now()), ports);
}

/** Says that this one message comes from its From address. The sender still needs authority. */
export async function vouch(id: string, ports: InboxPorts): Promise<void> {
  const caseRecord = await held(id, ["review"], ports);
  const message = await ports.mailbox.message(caseRecord.personalData.messageId);
  const isUnconfirmed =
    message?.from.address.includes("@") && authenticate(message, ports.settings) === "none";
  if (!isUnconfirmed) {
    throw refused(
      "cannot_vouch",
      "Only a sender who lacks authentication can be vouched for. One who failed it must send the mail again.",
    );
  }
  await checkpoint(withProgress(reopened(caseRecord, ports.now()), { isVouchedFor: true }), ports);
}

/** A person has dealt with it. Whatever was left unfinished is dropped. */
export async function markHandled(id: string, ports: InboxPorts): Promise<void> {
  const caseRecord = withPersonalData(await held(id, OPEN, ports), { plans: [] });
  await checkpoint(inState(caseRecord, "closed", "handled", ports.now()), ports);
}

/** Says whether a domain is one company's. The next run then gives, or drops, the folder access that waits on it. */
export async function decideDomain(
  written: string,
  isCompany: boolean,
  { settings, notes }: InboxPorts,
): Promise<string> {
  const domain = companyDomain(written.trim().replace(/^@/, ""));
  if (domain === undefined)
    throw refused(
      "invalid_input",
      "That is not one organisation's domain. Give one such as fabrikam.example.",
    );
  const { kind } = standingOf(`@${domain}`, settings);
  if (kind !== "unknown") {
    const standing = kind === "generic" ? "a public mail provider" : "approved in the configuration";
    throw refused("already_decided", `${domain} is ${standing}, so there is nothing to decide.`);
  }
  await notes.set("isCompany", [domain], isCompany, "lasting");
  return domain;
}

/** The case, read again under its sender's lease. */
async function held(id: string, states: readonly State[], ports: InboxPorts): Promise<OpenCase> {
  const listed = (await ports.ledger.casesIn(states)).find(({ key }) => referenceOf(key) === id);
  if (listed?.personalData) await holdSender(listed.personalData.sender, ports);
  const caseRecord = listed && (await ports.ledger.caseOf(listed.key));
  if (caseRecord?.personalData && states.includes(caseRecord.state))
    return { ...caseRecord, personalData: caseRecord.personalData };
  throw refused(
    "not_found",
    `No message with that id is in the state ${states.join(" or ")}. Take an id from the review list.`,
  );
}
