import { NeedsPerson, refusedAt } from "../../domain/inbox/action-gates.ts";
import { authenticate } from "../../domain/inbox/authentication.ts";
import { blockingReason, withPersonalData } from "../../domain/inbox/case.ts";
import { oneLine } from "../../domain/inbox/firewall/characters.ts";
import { LIMITS } from "../../domain/inbox/firewall/limits.ts";
import { originOf } from "../../domain/inbox/firewall/origin.ts";
import type { Picture } from "../../domain/inbox/firewall/screen.ts";
import type { Message } from "../../domain/inbox/message.ts";
import type { Evidence } from "../../domain/inbox/participants.ts";
import { isAnsweredByPerson, type ThreadMail } from "../../domain/inbox/thread.ts";
import { answerKey } from "../../domain/mail/answering.ts";
import { type EarlierCase, earlierCase, type OpenMessage } from "./cases.ts";
import { risksLoop } from "./loops.ts";
import type { InboxPorts } from "./ports.ts";
import { withOrigins } from "./reading.ts";

/** With where the body shows its pictures, which tells a diagram from a logo. */
interface MailEvidence extends Evidence {
  readonly pictures: readonly Picture[];
}

/** A message from an authenticated person, with the text that the content firewall let through. */
export interface Request extends OpenMessage {
  readonly evidence: MailEvidence;
  /** What the mailbox has sent in the same conversation. */
  readonly thread: readonly ThreadMail[];
  /** The requester's message that we asked about, if this one is the answer. */
  readonly earlier:
    | (EarlierCase & { readonly message: Message; readonly evidence: MailEvidence })
    | undefined;
}

/** Runs the content firewall, then authenticates the sender. Team membership is checked by the actions that need it. */
export async function readRequest(opened: OpenMessage, ports: InboxPorts): Promise<Request> {
  const { message, caseRecord, passed } = opened;
  if (caseRecord.state === "automated") {
    const advice = "This mail is automated or our own, so it gets no reply. Go on to the next message.";
    throw refusedAt("content_firewall", "automated_mail", advice);
  }
  if (caseRecord.state === "closed") {
    throw refusedAt("content_firewall", "closed", "This message was closed. Only an operator can reopen it.");
  }
  const blocked = blockingReason(caseRecord);
  if (blocked) throw new NeedsPerson("content_firewall", blocked);

  const thread = await withOrigins(await ports.mailbox.sentIn(message.conversationId), ports);
  const hasBegun = caseRecord.personalData.plans.length > 0 || caseRecord.state === "completed";
  // The ledger shows a free-text reply only after it has been read back, so the outbox is asked too.
  const repliedAt = (await ports.outbox.progressOf({ key: answerKey(caseRecord) }))?.handedOverAt ?? "";
  if (
    caseRecord.state === "answered" ||
    repliedAt > (caseRecord.progress.reopenedAt ?? "") ||
    (!hasBegun && isAnsweredByPerson(message, thread, caseRecord.progress.reopenedAt))
  ) {
    const advice = "Someone else has answered this message. Go on to the next one.";
    throw refusedAt("content_firewall", "already_answered", advice);
  }
  if (await risksLoop(message, caseRecord, thread, ports))
    throw new NeedsPerson("content_firewall", "possible_auto_reply");
  const evidence = await evidenceIn(message, ports);
  passed.add("content_firewall");

  const authentication = authenticate(message, ports.settings);
  if (authentication === "fail") throw new NeedsPerson("requester_authority", "sender_failed_authentication");
  if (authentication === "none" && !caseRecord.progress.isVouchedFor) {
    throw new NeedsPerson("requester_authority", "sender_not_authenticated");
  }

  const asked = await earlierCase(message, caseRecord, ports);
  const first = asked && (await ports.mailbox.message(asked.caseRecord.personalData.messageId));
  const earlier = asked && first && { ...asked, message: first, evidence: await evidenceIn(first, ports) };
  const linked = withPersonalData(caseRecord, { answers: earlier?.caseRecord.key });
  return { ...opened, caseRecord: linked, evidence, thread, earlier };
}

export function allEvidence({ evidence, earlier }: Request): Evidence[] {
  return earlier ? [evidence, earlier.evidence] : [evidence];
}

async function evidenceIn(message: Message, ports: InboxPorts): Promise<MailEvidence> {
  const { from, to, cc } = message;
  if (message.isEncrypted) throw new NeedsPerson("content_firewall", "encrypted");
  const { text, doubtful, pictures, isReadable } = await ports.screen(message);
  if (!isReadable || text.length + doubtful.length > LIMITS.evidenceCharacters)
    throw new NeedsPerson("content_firewall", "unreadable");
  const subject = originOf(message) === "fresh" ? oneLine(message.subject, 255) : "";
  return { from, text, doubtful, subject, recipients: [...to, ...cc], pictures };
}
