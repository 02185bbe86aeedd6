import { z } from "zod";
import { replySubject, requireHumanSender } from "../../../domain/mail/answering.ts";
import { refused } from "../../../domain/tool-error.ts";
import { writeTool } from "../../tool.ts";
import { account, address, addressed, anyMessageId, freeText, subject, TEXT_RULES } from "./fields.ts";
import type { Account, AgentPorts } from "./ports.ts";
import { caseIn, messageToAnswer } from "./reach.ts";
import { type Composition, compose, headOf } from "./sending.ts";

type Heading = Pick<Composition, "to" | "subject" | "inReplyTo">;

export const emailCreateDraft = writeTool({
  name: "email_create_draft",
  title: "Draft a mail",
  microsoft: { permissions: ["Mail.ReadWrite", "User.Read.All"] },
  connector: "mail",
  description:
    "Leaves a mail in Drafts for a person to send. Give messageId for a reply to its authenticated sender, or to " +
    `and subject for a new mail. Repeating the call makes no second draft. ${TEXT_RULES}`,
  confirmation: "Save this draft?",
  destructive: false,
  input: {
    account,
    messageId: anyMessageId.optional(),
    to: address.optional(),
    subject: subject.optional(),
    ...freeText,
  },
  output: { ...addressed, draftId: z.string().optional() },
  audited: ["format"],

  async plan({ account: from, text, format, ...target }, ports: AgentPorts) {
    const account = ports.mail.account(from);
    const heading = await headingFor(target, account, ports);
    const key = ["draft", heading.inReplyTo ?? "", heading.to, heading.subject, text, format];
    const composed = compose({ key, purpose: "draft", ...heading, text, format }, account, ports);
    return { ...composed, draftId: await account.outbox.draftOf(composed.mail) };
  },

  preview: ({ letter, draftId }) => ({ ...letter, draftId }),
  approval: ({ draftId }) => (draftId === undefined ? "by_mode" : "never"),
  async apply({ account, mail, letter, draftId }) {
    if (draftId !== undefined) await account.outbox.deleteStrayDrafts(mail);
    return { ...headOf(letter), draftId: draftId ?? (await account.outbox.draft(mail)) };
  },
});

async function headingFor(
  { messageId, to, subject }: Partial<Record<"messageId" | "to" | "subject", string>>,
  account: Account,
  ports: AgentPorts,
): Promise<Heading> {
  if (messageId === undefined && to !== undefined && subject !== undefined) return { to, subject };
  if (messageId === undefined || to !== undefined || subject !== undefined) {
    throw refused("invalid_input", "Give either messageId, or both to and subject. Then call again.");
  }
  const message = await messageToAnswer(messageId, account, ports);
  requireHumanSender(message, await caseIn(account, message, ports), ports.mail.settings);
  return { to: message.from.address, subject: replySubject(message.subject), inReplyTo: message.id };
}
