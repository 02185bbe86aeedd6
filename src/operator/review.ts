import { authenticate } from "../../domain/inbox/authentication.ts";
import {
  inState,
  type OpenCase,
  referenceOf,
  reopened,
  type State,
  withPersonalData,
  withProgress,
} from "../../domain/inbox/case.ts";
import { classifyDomain, companyDomain } from "../../domain/inbox/company-domains.ts";
import { isDailyLimit } from "../../domain/inbox/daily-limits.ts";
import { oneLine } from "../../domain/inbox/firewall/characters.ts";
import { refused } from "../../domain/tool-error.ts";
import { checkpoint } from "../../endpoints/inbox-agent/cases.ts";
import type { InboxPorts } from "../../endpoints/inbox-agent/ports.ts";
import { holdSender } from "../../endpoints/inbox-agent/reading.ts";
import { casesForReview, OPEN_STATES, type ReviewCase } from "../store/inbox/review-list.ts";

/** The review list, and an operator's actions on it. The command line and the console both call these. */

export interface ReviewItem extends Omit<ReviewCase, "messageId"> {
  /** These three are read live, and absent if the message has been deleted. */
  readonly from: string | undefined;
  readonly subject: string | undefined;
  readonly link: string | undefined;
}

/** Oldest first. With `closed`, what was closed instead, for as long as its personal data is kept. */
export async function reviewList(ports: InboxPorts, { closed = false } = {}): Promise<ReviewItem[]> {
  const cases = await casesForReview(ports, closed ? ["closed"] : OPEN_STATES);
  return Promise.all(
    cases.map(async ({ messageId, ...item }) => {
      const message = await ports.mailbox.message(messageId);
      const subject = message && oneLine(message.subject, 255);
      return { ...item, from: message?.from.address, subject, link: message?.webLink };
    }),
  );
}

/** The next run handles the message again, through every gate. */
export async function retry(id: string, ports: InboxPorts): Promise<void> {
  await checkpoint(reopened(await leasedCase(id, OPEN_STATES, ports), ports.now()), ports);
}

export async function reopen(id: string, ports: InboxPorts): Promise<void> {
  await checkpoint(reopened(await leasedCase(id, ["closed"], ports), ports.now()), ports);
}

/** Says that this one message comes from its From address. The sender still needs authority. */
export async function vouch(id: string, ports: InboxPorts): Promise<void> {
  const caseRecord = await leasedCase(id, ["review"], ports);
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

/** Lifts the daily limit that holds this one message. Every other gate still applies. */
export async function approve(id: string, ports: InboxPorts): Promise<void> {
  const caseRecord = await leasedCase(id, OPEN_STATES, ports);
  const { reason = "", progress } = caseRecord;
  const limits = [reason, ...Object.values(progress.reviews)].filter(isDailyLimit);
  if (limits.length === 0) {
    throw refused("cannot_approve", 'No daily limit holds this message. Use "retry" or "handled" instead.');
  }
  const approved = [...new Set([...(progress.approved ?? []), ...limits])];
  await checkpoint(withProgress(reopened(caseRecord, ports.now()), { approved }), ports);
}

/** A person has dealt with it. Whatever was left unfinished is dropped. */
export async function markHandled(id: string, ports: InboxPorts): Promise<void> {
  const caseRecord = withPersonalData(await leasedCase(id, OPEN_STATES, ports), { plans: [] });
  await checkpoint(inState(caseRecord, "closed", "handled", ports.now()), ports);
}

/** Records whether a domain belongs to one company. The next run then gives or drops the folder access that was waiting. */
export async function decideDomain(
  written: string,
  isCompany: boolean,
  { settings, notes }: InboxPorts,
): Promise<string> {
  const domain = companyDomain(written.trim().replace(/^@/, ""));
  if (domain === undefined)
    throw refused(
      "invalid_input",
      "That domain cannot belong to one organisation. Give one such as fabrikam.example.",
    );
  const { kind } = classifyDomain(`@${domain}`, settings);
  if (kind !== "unknown") {
    const described = kind === "generic" ? "a public mail provider" : "approved in the configuration";
    throw refused("already_decided", `${domain} is ${described}, so there is nothing to decide.`);
  }
  await notes.set("isCompany", [domain], isCompany, "lasting");
  return domain;
}

/** The case, read again under its sender's lease. */
async function leasedCase(id: string, states: readonly State[], ports: InboxPorts): Promise<OpenCase> {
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
