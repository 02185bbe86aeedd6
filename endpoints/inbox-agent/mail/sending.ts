import type { Origin } from "../../../domain/inbox/thread.ts";
import { countedMail, sendLimit } from "../../../domain/mail/sending.ts";
import { htmlOf, type Letter, letterOf } from "../../../domain/mail/text.ts";
import type { OutgoingMail } from "../ports.ts";
import type { Account, AgentPorts } from "./ports.ts";

/** A mail in two forms: `letter` for previews and approvals, and `mail` for the outbox. */
export interface Composed {
  readonly account: Account;
  readonly letter: Letter;
  readonly mail: OutgoingMail;
}

export interface Composition extends Omit<Letter, "from" | "notice"> {
  readonly key: readonly string[];
  readonly purpose: Origin["purpose"];
  readonly inReplyTo?: string | undefined;
}

export function compose(composition: Composition, account: Account, { settings }: AgentPorts): Composed {
  const { key, purpose, inReplyTo, to, subject, text, format } = composition;
  const letter = letterOf({ from: account.address, to, subject, text, format }, settings.organisation);
  const mail = {
    key,
    origin: { purpose },
    to,
    html: htmlOf(letter, settings.organisation),
    fingerprint: JSON.stringify([to, subject, text, format]),
    ...(inReplyTo === undefined ? { subject } : { inReplyTo }),
  };
  return { account, letter, mail };
}

/** A result does not repeat the text that the agent has just written. */
export function headOf({ from, to, subject }: Letter): Pick<Letter, "from" | "to" | "subject"> {
  return { from, to, subject };
}

/** One call at a time sends from a mailbox, so that calls in several processes cannot exceed its hourly limit together. */
export function sendingLease({ address }: Account): string {
  return `sending from ${address}`;
}

export async function checkHourlyLimit({ outbox }: Account, { mail, now }: AgentPorts): Promise<void> {
  const { sendsPerHour } = mail.settings;
  if ((await outbox.count(countedMail(now()))) >= sendsPerHour) throw sendLimit(sendsPerHour);
}
