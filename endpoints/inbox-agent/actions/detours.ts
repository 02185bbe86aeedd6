import { authenticate } from "../../../domain/inbox/authentication.ts";
import { weakSignalOf } from "../../../domain/inbox/automated.ts";
import { type Action, inState, withProgress, withReview } from "../../../domain/inbox/case.ts";
import {
  NeedsPerson,
  type NeedsRequester,
  type Question,
  type ReviewReason,
  refusedAt,
} from "../../../domain/inbox/gates.ts";
import { fixedReply, whichGroupReply } from "../../../domain/inbox/replies/mails.ts";
import type { PlannedWrite } from "../../tool.ts";
import type { InboxPorts, InboxSettings } from "../ports.ts";
import type { Decision } from "./decision.ts";
import type { Opened, Request } from "./request.ts";
import { checkpoint, isWithinReplyLimit, record, recordSteps, reply, workOn } from "./work.ts";

/** The two ways a request leaves the path: to a person, or back to the requester. Neither changes any access. */

const QUESTION_MAIL: Record<Question, (settings: InboxSettings) => string> = {
  group_unclear: whichGroupReply,
  addresses_missing: (settings) => fixedReply(settings, "writeOutAddresses"),
  company_address_needed: (settings) => fixedReply(settings, "resendFromCompany"),
};

export function toReview(stop: NeedsPerson, opened: Opened, tool: Action, ports: InboxPorts): PlannedWrite {
  return {
    // Handing a message to a person needs nobody's leave, unless it sends mail.
    approval: isAcknowledged(opened, ports.settings) ? "by_mode" : "never",
    preview: () => ({
      requester: opened.message.from.address,
      reply: "acknowledgement",
      messageState: "review",
      reason: stop.reason,
    }),
    async apply() {
      await leaveForPerson(opened, tool, stop.reason, ports);
      throw stop;
    },
  };
}

export async function leaveForPerson(
  opened: Opened,
  source: Action | "run",
  reason: ReviewReason,
  ports: InboxPorts,
): Promise<void> {
  const { settings } = ports;
  const action = source === "run" ? opened.caseRecord.action : source;
  const caseRecord = inState(
    withReview({ ...opened.caseRecord, action }, source, reason),
    "review",
    reason,
    ports.now(),
  );
  await checkpoint(caseRecord, ports);

  const work = workOn({ ...opened, caseRecord }, ports);
  if (isAcknowledged(opened, settings) && (await isWithinReplyLimit(work))) {
    await reply(work, ["acknowledgement"], fixedReply(settings, "acknowledgement"));
  }
}

export function isAcknowledged({ caseRecord, message }: Opened, settings: InboxSettings): boolean {
  const mayBeProgram = caseRecord.state === "automated" || weakSignalOf(message)?.mayBeAutoReply;
  return settings.acknowledge && !mayBeProgram && authenticate(message, settings) === "pass";
}

/** A requester is asked once in a thread. If that does not settle it, a person takes over. */
export async function questionFor(
  stop: NeedsRequester,
  { message, caseRecord }: Request,
  tool: Action,
  { notes, ledger, settings }: InboxPorts,
): Promise<Decision> {
  const { question } = stop;
  if (caseRecord.state === "completed" && question !== "company_address_needed") {
    const advice = "This message is finished. To do more for it, name the group and what is to be done.";
    throw refusedAt("group_resolution", "already_finished", advice);
  }
  const thread = [message.conversationId, message.from.address];
  const asked = await notes.get("question", thread);
  if (asked && (asked.caseKey !== caseRecord.key || asked.question !== question)) {
    throw new NeedsPerson("group_resolution", "still_unclear");
  }

  const step = ledger.digest("question", question);
  return {
    steps: [step],
    isQuestion: true,
    preview: () => ({ question, ...stop.details }),
    async run(work) {
      await notes.set("question", thread, { caseKey: caseRecord.key, question }, "lasting");
      await record(
        work,
        withProgress(work.caseRecord, {
          questions: { ...work.caseRecord.progress.questions, [tool]: question },
        }),
      );
      await reply(work, [step], QUESTION_MAIL[question](settings));
      await recordSteps(work, { [step]: { result: "replied", isReported: true } });
      return { toolError: stop };
    },
  };
}
