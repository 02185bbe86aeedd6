import { authenticate } from "../../../domain/inbox/authentication.ts";
import { barringReason, type OpenCase, withPersonalData } from "../../../domain/inbox/case.ts";
import { oneLine } from "../../../domain/inbox/firewall/characters.ts";
import { LIMITS } from "../../../domain/inbox/firewall/limits.ts";
import { originOf } from "../../../domain/inbox/firewall/origin.ts";
import { NeedsPerson, refusedAt } from "../../../domain/inbox/gates.ts";
import type { Message } from "../../../domain/inbox/message.ts";
import type { Evidence } from "../../../domain/inbox/participants.ts";
import { isAnsweredByPerson, type ThreadMail } from "../../../domain/inbox/thread.ts";
import { answerKey } from "../../../domain/mail/answering.ts";
import { risksLoop } from "../loops.ts";
import type { InboxPorts } from "../ports.ts";
import { currentCase, holdSender, reachableMessage, withOrigins } from "../reading.ts";
import { type EarlierCase, earlierCase } from "./earlier.ts";

/** A message with its case, under its sender's lease. */
export interface Opened {
  readonly message: Message;
  readonly caseRecord: OpenCase;
}

/** An authenticated person's message, as far as the content firewall lets it through. */
export interface Request extends Opened {
  readonly evidence: Evidence;
  /** What the mailbox has sent in the same conversation. */
  readonly thread: readonly ThreadMail[];
  /** The requester's message that we asked about, if this one is the answer. */
  readonly earlier: (EarlierCase & { readonly message: Message; readonly evidence: Evidence }) | undefined;
}

export async function openCase(messageId: string, ports: InboxPorts): Promise<Opened> {
  const message = await reachableMessage(messageId, ports);
  await holdSender(message.from.address, ports);
  const caseRecord = await currentCase(message, ports);
  const personalData = {
    plans: [],
    ...caseRecord.personalData,
    messageId: message.id,
    sender: message.from.address,
  };
  return { message, caseRecord: { ...caseRecord, personalData } };
}

/** The first gate, and the half of the second that needs no Team: a person wrote this, and we know who. */
export async function admit({ message, caseRecord }: Opened, ports: InboxPorts): Promise<Request> {
  if (caseRecord.state === "automated") {
    throw refusedAt(
      "content_firewall",
      "automated_mail",
      "Automated mail and our own get no reply. It is settled.",
    );
  }
  if (caseRecord.state === "closed") {
    throw refusedAt("content_firewall", "closed", "This message was closed. Only an operator can reopen it.");
  }
  const barred = barringReason(caseRecord);
  if (barred) throw new NeedsPerson("content_firewall", barred);

  const thread = await withOrigins(await ports.mailbox.sentIn(message.conversationId), ports);
  const isBegun = caseRecord.personalData.plans.length > 0 || caseRecord.state === "completed";
  // A free-text reply is in the ledger only once it has been read back.
  const repliedAt = (await ports.outbox.progressOf({ key: answerKey(caseRecord) }))?.handedOverAt ?? "";
  if (
    caseRecord.state === "answered" ||
    repliedAt > (caseRecord.progress.reopenedAt ?? "") ||
    (!isBegun && isAnsweredByPerson(message, thread, caseRecord.progress.reopenedAt))
  ) {
    throw refusedAt(
      "content_firewall",
      "already_answered",
      "Someone else has answered this message. Leave it.",
    );
  }
  if (await risksLoop(message, caseRecord, thread, ports))
    throw new NeedsPerson("content_firewall", "possible_auto_reply");
  const evidence = await evidenceIn(message, ports);

  const authentication = authenticate(message, ports.settings);
  if (authentication === "fail") throw new NeedsPerson("requester_authority", "sender_failed_authentication");
  if (authentication === "none" && !caseRecord.progress.isVouchedFor) {
    throw new NeedsPerson("requester_authority", "sender_not_authenticated");
  }

  const asked = await earlierCase(message, caseRecord, ports);
  const first = asked && (await ports.mailbox.message(asked.caseRecord.personalData.messageId));
  const earlier = asked && first && { ...asked, message: first, evidence: await evidenceIn(first, ports) };
  return {
    message,
    caseRecord: withPersonalData(caseRecord, { answers: earlier?.caseRecord.key }),
    evidence,
    thread,
    earlier,
  };
}

export function allEvidence({ evidence, earlier }: Request): Evidence[] {
  return earlier ? [evidence, earlier.evidence] : [evidence];
}

async function evidenceIn(message: Message, ports: InboxPorts): Promise<Evidence> {
  const { from, to, cc } = message;
  const { text, isReadable } = await ports.screen(message);
  if (!isReadable || text.length > LIMITS.evidenceCharacters)
    throw new NeedsPerson("content_firewall", "unreadable");
  const subject = originOf(message) === "fresh" ? oneLine(message.subject, 255) : "";
  return { from, text, subject, recipients: [...to, ...cc] };
}
