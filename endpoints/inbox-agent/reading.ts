import { z } from "zod";
import { authenticate } from "../../domain/inbox/authentication.ts";
import { automationOf } from "../../domain/inbox/automated.ts";
import { type Case, newCase } from "../../domain/inbox/case.ts";
import type { Envelope, Message, SentMail } from "../../domain/inbox/message.ts";
import type { ThreadMail } from "../../domain/inbox/thread.ts";
import { refused } from "../../domain/tool-error.ts";
import type { InboxPorts } from "./ports.ts";

export const messageId = z.string().trim().min(1).max(1024).describe("An id from list_pending_messages.");

export async function activation({ ledger }: InboxPorts): Promise<string> {
  const activatedAt = await ledger.activatedAt();
  if (activatedAt !== undefined) return activatedAt;
  throw refused(
    "not_activated",
    'The inbox is not active yet. An operator must run "gatehouse inbox activate".',
  );
}

/** Mail from before activation, or in another folder, is as good as absent. */
export async function reachableMessage(
  id: string,
  ports: InboxPorts,
  mailbox = ports.mailbox,
): Promise<Message> {
  const activatedAt = await activation(ports);
  const message = await mailbox.message(id);
  if (message?.isInInbox && message.receivedAt >= activatedAt) return message;
  throw refused(
    "not_found",
    "The inbox has no such message since activation. Take an id from list_pending_messages.",
  );
}

/** The case that a message opens, if the ledger does not have it yet. Automated mail is settled here and now. */
export function triage(envelope: Envelope, { settings, ledger }: InboxPorts): Case {
  const { id, from, internetMessageId, subject, preview, receivedAt } = envelope;
  const automation = automationOf(envelope, settings.ownAddresses);
  // An id can change on a move. A Message-ID does not, but only its authenticated sender may lay claim to one.
  // Some programs reuse theirs, so a different subject or opening makes a different mail.
  const isTraceable =
    automation === undefined &&
    internetMessageId !== "" &&
    authenticate(envelope, settings.ownDomains) === "pass";
  const key = isTraceable
    ? ledger.digest("sent", from.address, internetMessageId, subject, preview)
    : ledger.digest("case", id);
  return newCase(key, receivedAt, automation ? "automated" : "pending", automation);
}

export async function withOrigins(
  sent: readonly SentMail[],
  { outbox }: Pick<InboxPorts, "outbox">,
): Promise<ThreadMail[]> {
  const origins = await outbox.originsOf(sent.map(({ id }) => id));
  return sent.map((mail) => ({ ...mail, origin: origins.get(mail.id) }));
}

/** One lease covers a sender's messages, the copies and answers among them, and their allowance of replies. */
export function holdSender(address: string, ports: InboxPorts): Promise<void> {
  return ports.hold(`inbox sender ${address}`);
}
