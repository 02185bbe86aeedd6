import { z } from "zod";
import { gateReport } from "../../domain/inbox/action-gates.ts";
import { type Case, inState, isUnsettled, resumablePlans, type State } from "../../domain/inbox/case.ts";
import { refused } from "../../domain/tool-error.ts";
import { writeTool } from "../tool.ts";
import { gateFields, withoutGates } from "./action.ts";
import { checkpoint, earlierCase, isAcknowledged, openCase, sendToReview, settleEarlier } from "./cases.ts";
import type { InboxPorts } from "./ports.ts";
import { messageId } from "./reading.ts";

const reason = z.enum(["unrelated", "automated", "manual_review"]);

/** It changes no access, so it runs no gate on the message or its sender. Forged mail can be closed too. */
export const closeMessage = writeTool({
  name: "close_message",
  title: "Close a message",
  microsoft: { permissions: ["Mail.ReadWrite", "Mail.Send", "User.Read.All"] },
  description:
    "Settles a message with no reply. Use manual_review for anything a person should see, and when in doubt. " +
    "An operator can reopen it.",
  confirmation: "Close this message without a reply?",
  destructive: false,
  input: { messageId, reason },
  output: { messageState: z.string(), gatesPassed: gateFields.gatesPassed },
  audited: ["reason"],

  async plan({ messageId, reason }, ports: InboxPorts, lease) {
    const opened = await openCase(messageId, ports, lease);
    const messageState = stateAfter(opened.caseRecord, reason);
    const isChange = messageState !== opened.caseRecord.state;
    const sendsMail = isChange && messageState === "review" && isAcknowledged(opened, ports.settings);
    return { opened, reason, messageState, isChange, sendsMail };
  },

  approval: ({ isChange }) => (isChange ? "by_mode" : "never"),
  approvalTerms: withoutGates,
  preview: ({ opened, messageState, sendsMail }) => ({
    ...(sendsMail && { requester: opened.message.from.address, reply: "acknowledgement" }),
    messageState,
    ...gateReport(opened.passed),
  }),

  async apply({ opened, reason, messageState, isChange }, ports) {
    const { message, caseRecord } = opened;
    if (isChange) {
      const action = "close_message" as const;
      const closed = inState({ ...caseRecord, action }, messageState, reason, ports.now());
      const earlier = await earlierCase(message, caseRecord, ports);
      if (earlier) await settleEarlier(earlier.caseRecord, closed, ports);
      if (messageState === "review") await sendToReview(opened, action, "left_by_agent", ports);
      else await checkpoint(closed, ports);
    }
    return { messageState, ...gateReport(opened.passed) };
  },
});

/** The agent cannot drop work that it has begun, or take a message off the review list. */
function stateAfter(caseRecord: Case, given: z.output<typeof reason>): State {
  if (resumablePlans(caseRecord).length > 0) {
    const advice = "Work on this message has begun. Repeat the call that list_pending_messages gives for it.";
    throw refused("unfinished", advice);
  }
  if (given === "manual_review") return "review";
  if (caseRecord.state === "review") {
    throw refused("in_review", "This message is in manual review. Go on to the next one.");
  }
  return isUnsettled(caseRecord.state) ? "closed" : caseRecord.state;
}
