import { fixedReply } from "../../domain/inbox/replies/mails.ts";
import { inboxAction } from "./action.ts";
import { messageId } from "./reading.ts";

const result = { reply: "access_guidance" };

export const replyAccessGuidance = inboxAction({
  name: "reply_access_guidance",
  title: "Reply with access guidance",
  microsoft: { permissions: ["Mail.ReadWrite", "Mail.Send", "User.Read.All"] },
  description: "Sends the standard reply to someone whose organisation blocks Teams or SharePoint.",
  confirmation: "Send the sender the standard access guidance?",
  input: { messageId },
  output: {},

  async plan(_input, request, { ledger, settings }) {
    // It concerns no group and changes no access, so any authenticated sender has the authority.
    request.passed.add("requester_authority");
    const step = ledger.digest("access guidance");
    const steps = { [step]: { result: "replied", isReported: true } } as const;
    const reply = fixedReply(settings, "accessGuidance");
    return { steps: [step], preview: result, apply: async () => ({ result, steps, reply }) };
  },
});
