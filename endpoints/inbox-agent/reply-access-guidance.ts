import { fixedReply } from "../../domain/inbox/replies/mails.ts";
import { actionTool, planAction } from "./actions/action.ts";
import { recordSteps, reply } from "./actions/work.ts";
import { messageId } from "./reading.ts";

const REPORT = { reply: "access_guidance" };

export const replyAccessGuidance = actionTool({
  name: "reply_access_guidance",
  title: "Reply with access guidance",
  microsoft: { permissions: ["Mail.ReadWrite", "Mail.Send", "User.Read.All"] },
  description: "Sends the standard reply to someone whose organisation blocks Teams or SharePoint.",
  confirmation: "Send the sender the standard access guidance?",
  input: { messageId },
  output: {},
  plan: (input, ports) =>
    // It concerns no group and changes no access, so an authenticated person needs no other authority.
    planAction("reply_access_guidance", input, ports, async () => {
      const step = ports.ledger.digest("access guidance");
      return {
        steps: [step],
        preview: () => REPORT,
        async run(work) {
          await reply(work, [step], fixedReply(ports.settings, "accessGuidance"));
          await recordSteps(work, { [step]: { result: "replied", isReported: true } });
          return { report: REPORT };
        },
      };
    }),
});
