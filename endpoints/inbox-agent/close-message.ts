import { z } from "zod";
import { type Case, inState, isUnsettled, resumablePlans, type State } from "../../domain/inbox/case.ts";
import { GATES, gatesBefore, refusedAt } from "../../domain/inbox/gates.ts";
import { actionTool } from "./actions/action.ts";
import { settleEarlier } from "./actions/carry-out.ts";
import { isAcknowledged, leaveForPerson } from "./actions/detours.ts";
import { earlierCase } from "./actions/earlier.ts";
import { openCase } from "./actions/request.ts";
import { checkpoint } from "./actions/work.ts";
import { messageId } from "./reading.ts";

const reason = z.enum(["unrelated", "automated", "manual_review"]);

export const closeMessage = actionTool({
  name: "close_message",
  title: "Close a message",
  microsoft: { permissions: ["Mail.ReadWrite", "Mail.Send", "User.Read.All"] },
  description:
    "Settles a message with no reply. Use manual_review for anything a person should see, and when in doubt. " +
    "An operator can reopen it.",
  confirmation: "Close this message without a reply?",
  input: { messageId, reason },
  output: { messageState: z.string() },
  audited: ["reason"],
  async plan(input, ports) {
    const opened = await openCase(input.messageId, ports);
    const { message, caseRecord } = opened;
    const messageState = stateAfter(caseRecord, input.reason);

    async function close(): Promise<void> {
      const closed = inState(
        { ...caseRecord, action: "close_message" as const },
        messageState,
        input.reason,
        ports.now(),
      );
      const earlier = await earlierCase(message, caseRecord, ports);
      if (earlier) await settleEarlier(earlier.caseRecord, closed, ports);
      if (messageState === "review") await leaveForPerson(opened, "close_message", "left_by_agent", ports);
      else await checkpoint(closed, ports);
    }

    const isChange = messageState !== caseRecord.state;
    const sendsMail = isChange && messageState === "review" && isAcknowledged(opened, ports.settings);
    const mail = sendsMail && { requester: message.from.address, reply: "acknowledgement" };

    return {
      approval: isChange ? "by_mode" : "never",
      preview: () => ({ ...mail, messageState, gatesPassed: gatesBefore("bounded_execution") }),
      async apply() {
        if (isChange) await close();
        return { messageState, gatesPassed: GATES };
      },
    };
  },
});

/** The agent can settle what is its own to handle. It cannot drop work it began, or take a case from a person. */
function stateAfter(caseRecord: Case, given: z.output<typeof reason>): State {
  if (resumablePlans(caseRecord).length > 0) {
    const advice = "Work on this message has begun. Repeat the call that list_pending_messages gives for it.";
    throw refusedAt("plan_validation", "unfinished", advice);
  }
  if (given === "manual_review") return "review";
  if (caseRecord.state === "review") {
    throw refusedAt("plan_validation", "in_review", "This message is with a person. Go on to the next one.");
  }
  return isUnsettled(caseRecord.state) ? "closed" : caseRecord.state;
}
