import { z } from "zod";
import { type Case, categoryOf, inState, withReview } from "../../../domain/inbox/case.ts";
import { isAnsweredByPerson } from "../../../domain/inbox/thread.ts";
import {
  alreadyAnswered,
  answerKey,
  replySubject,
  requireHumanSender,
  requireUnclaimed,
} from "../../../domain/mail/answering.ts";
import { writeTool } from "../../tool.ts";
import { holdSender, withOrigins } from "../reading.ts";
import { membershipsOf, nonMemberLimits } from "../replies.ts";
import { account, addressed, anyMessageId, freeText, TEXT_RULES } from "./fields.ts";
import type { AgentPorts } from "./ports.ts";
import { caseIn, messageToAnswer } from "./reach.ts";
import { checkHourlyLimit, compose, headOf, sendingLease } from "./sending.ts";

export const emailReply = writeTool({
  name: "email_reply",
  title: "Reply to a message",
  microsoft: { permissions: ["Mail.ReadWrite", "Mail.Send", "User.Read.All"] },
  connector: "mail",
  description:
    "Replies in the thread, to the authenticated sender alone, once per message. Automated mail, and mail that " +
    `someone else has answered, is refused. Repeating the call sends nothing more. ${TEXT_RULES}`,
  confirmation: "Send this reply?",
  destructive: false,
  input: {
    account,
    messageId: anyMessageId,
    ...freeText,
    more: z
      .boolean()
      .optional()
      .describe(
        "True if the mail asks for more than an answer, such as adding someone. A person then gets it.",
      ),
  },
  output: { ...addressed, alreadySent: z.boolean() },
  audited: ["format"],

  async plan({ account: address, messageId, text, format, more }, ports: AgentPorts, lease) {
    const account = ports.mail.account(address);
    const message = await messageToAnswer(messageId, account, ports);
    await holdSender(message.from.address, { hold: lease });
    await lease(sendingLease(account));
    const caseRecord = await caseIn(account, message, ports);
    const heading = {
      to: message.from.address,
      subject: replySubject(message.subject),
      inReplyTo: message.id,
    };
    const key = answerKey(caseRecord);
    const composed = compose({ key, purpose: "free_text", ...heading, text, format }, account, ports);
    const earlier = await account.outbox.progressOf(composed.mail);
    const isAssigned = ports.mail.scope !== undefined;
    // A reply that the outbox knows has been counted already.
    const dailyLimits = earlier ? undefined : nonMemberLimits(composed.mail, account.outbox, ports);

    if (earlier?.handedOverAt === undefined) {
      requireHumanSender(message, caseRecord, ports.mail.settings);
      requireUnclaimed(caseRecord, isAssigned);
      const thread = await withOrigins(await account.mailbox.sentIn(message.conversationId), account);
      if (isAnsweredByPerson(message, thread, caseRecord.progress.reopenedAt)) throw alreadyAnswered();
      await checkHourlyLimit(account, ports);
      await dailyLimits?.("check");
    } else if (!earlier.isSameMail && !isAssigned) {
      throw alreadyAnswered();
    }
    // A run that restarts after a crash writes a different text. The first one is kept.
    const isReworded = earlier?.handedOverAt !== undefined && !earlier.isSameMail;
    const personalData = { messageId: message.id, sender: message.from.address, plans: [] };
    const isForPerson =
      more === true && account.hasInboxAgent && (await membershipsOf(heading.to, ports)).memberOf.length > 0;
    const open = { ...caseRecord, personalData };
    return { ...composed, caseRecord: open, earlier, isReworded, dailyLimits, isForPerson };
  },

  preview: ({ letter, earlier }) => ({ ...letter, alreadySent: earlier?.isSent === true }),
  approval: ({ earlier, isReworded }) => (earlier?.isSameMail || isReworded ? "never" : "by_mode"),

  async apply({ account, mail, letter, caseRecord, earlier, isReworded, dailyLimits, isForPerson }, ports) {
    await dailyLimits?.("reserve");
    await (isReworded ? account.outbox.confirm(mail) : account.outbox.send(mail));
    if (account.hasInboxAgent && !wasReopenedSince(caseRecord, earlier?.handedOverAt)) {
      const reason = "more_than_an_answer";
      const answered =
        isForPerson || caseRecord.reason === reason
          ? inState(withReview(caseRecord, "run", reason), "review", reason, ports.now())
          : inState(caseRecord, "answered", "free_text", ports.now());
      if (categoryOf(caseRecord) !== categoryOf(answered))
        await account.mailbox.categorise(caseRecord.personalData.messageId, categoryOf(answered));
      await ports.ledger.save(answered);
    }
    const note = isReworded ? "An earlier reply answered this message. This text was not sent." : undefined;
    return { ...headOf(letter), alreadySent: isReworded || earlier?.isSent === true, note };
  },
});

/** A repeated call must not take back a message that an operator has since given to the inbox agent. */
function wasReopenedSince({ progress }: Case, repliedAt: string | undefined): boolean {
  return repliedAt !== undefined && (progress.reopenedAt ?? "") > repliedAt;
}
