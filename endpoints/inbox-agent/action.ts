import { z } from "zod";
import type { ApprovalTerms } from "../../domain/access/approvals.ts";
import {
  type Gate,
  gateReport,
  NeedsPerson,
  NeedsRequester,
  type Question,
  refusedAt,
} from "../../domain/inbox/action-gates.ts";
import {
  type Action,
  afterCall,
  afterFailure,
  type Call,
  isFinished,
  isUnsettled,
  type OpenCase,
  type Progress,
  withOpenPlan,
  withProgress,
  withReview,
  withSteps,
} from "../../domain/inbox/case.ts";
import { hasDoubtfulPeople } from "../../domain/inbox/participants.ts";
import { questionReply } from "../../domain/inbox/replies/mails.ts";
import { MAIL_UNCONFIRMED } from "../../domain/mail/unconfirmed.ts";
import { ToolError, withDetails } from "../../domain/tool-error.ts";
import { type Result, type TakeLease, type Tool, type ToolFacts, writeTool } from "../tool.ts";
import { checkpoint, isAcknowledged, openCase, sendToReview, settleEarlier } from "./cases.ts";
import { hasFilesLeft } from "./material.ts";
import type { InboxPorts } from "./ports.ts";
import { sendReply } from "./replies.ts";
import { allEvidence, type Request, readRequest } from "./request.ts";

/** What an action will do for one message. Making it writes nothing. */
export interface ActionPlan {
  /** A key for each person, file or reply that the call asks for, done already or not. */
  readonly steps: readonly string[];
  /** The expected result, as a dry run and an approval show it. */
  readonly preview: Result;
  /** Set when the plan only asks the requester a question. */
  readonly question?: Question;
  /** Writes and reads back. It can be repeated, and then does only what is missing. */
  readonly apply: () => Promise<Applied>;
}

export interface Applied {
  readonly result?: Result;
  /** What happened in each step. It is recorded once the reply has gone. */
  readonly steps: Progress["steps"];
  /** The reply's HTML, about the steps that the requester has not been told of. It is sent only if there are any. */
  readonly reply: string;
  /** Why the call is not `ok`, although it did all that it may. */
  readonly shortfall?: ToolError | undefined;
}

interface ActionDeclaration<Input extends z.ZodRawShape>
  extends Pick<ToolFacts, "title" | "description" | "microsoft"> {
  readonly name: Action;
  readonly confirmation: string;
  readonly input: Input & { readonly messageId: z.ZodString };
  readonly output: z.ZodRawShape;
  /**
   * Reads, checks and decides. It adds each gate that it passes to `request.passed`. Its changes to
   * `request.caseRecord` are saved before the first write. It throws `NeedsPerson` to send the message to review,
   * and `NeedsRequester` to ask a question.
   */
  readonly plan: (
    input: z.output<z.ZodObject<Input>>,
    request: Request,
    ports: InboxPorts,
    lease: TakeLease,
  ) => Promise<ActionPlan>;
}

export const gateFields = { gatesPassed: z.array(z.string()).optional(), stoppedAt: z.string().optional() };

/** The gates that a plan passed are no part of what it writes. */
export function withoutGates(preview: Result): ApprovalTerms {
  return { writes: { ...preview, gatesPassed: undefined, stoppedAt: undefined } };
}

/** A tool that acts on one authenticated message: plan, save the plan, apply, reply, checkpoint. */
export function inboxAction<Input extends z.ZodRawShape>({
  plan: makePlan,
  ...declared
}: ActionDeclaration<Input>): Tool<InboxPorts> {
  return writeTool({
    ...declared,
    input: declared.input as z.ZodRawShape,
    output: { ...declared.output, ...gateFields } as typeof gateFields,
    // Every argument is a message id or comes from mail.
    audited: [],
    destructive: false,

    async plan(input, ports: InboxPorts, lease) {
      const { messageId, dryRun, ...rest } = input;
      const opened = await openCase(String(messageId), ports, lease);
      try {
        const request = await readRequest(opened, ports);
        const plan = await makePlan(input as z.output<z.ZodObject<Input>>, request, ports, lease).catch(
          (error: unknown) => planQuestion(error, request, ports),
        );
        return { request, plan, call: { tool: declared.name, arguments: rest } };
      } catch (error) {
        const stop = withGates(error, opened.passed);
        if (!(stop instanceof NeedsPerson) || dryRun) throw stop;
        return { opened, stop, isAcknowledged: isAcknowledged(opened, ports.settings) };
      }
    },

    // Sending to review needs no approval unless it sends mail. Nor does finishing a plan that has begun.
    approval: ({ request, plan, isAcknowledged }) =>
      (plan ? hasNewSteps(plan, request.caseRecord) : isAcknowledged) ? "by_mode" : "never",

    approvalTerms: withoutGates,

    preview({ request, plan, opened, stop }): Result {
      const requester = (request ?? opened).message.from.address;
      return plan
        ? { ...gateReport(request.passed), requester, ...plan.preview }
        : { requester, reply: "acknowledgement", messageState: "review", reason: stop.reason };
    },

    async apply({ request, plan, call, opened, stop }, ports) {
      if (plan) return runPlan(call, plan, request, ports);
      await sendToReview(opened, declared.name, stop.reason, ports);
      throw stop;
    },
  });
}

function hasNewSteps({ steps }: ActionPlan, { progress, personalData }: OpenCase): boolean {
  const begun = personalData.plans.flatMap((plan) => plan.steps);
  return steps.some((key) => !isFinished(progress.steps[key]) && !begun.includes(key));
}

/** Turns `NeedsRequester` into a plan to ask. A requester is asked once in a thread; after that it goes to review. */
async function planQuestion(stop: unknown, request: Request, ports: InboxPorts): Promise<ActionPlan> {
  if (!(stop instanceof NeedsRequester)) throw stop;
  const { question } = stop;
  const { message, caseRecord } = request;
  if (caseRecord.state === "completed" && question !== "company_address_needed") {
    const advice = "This message is finished. To do more for it, name the group and what is to be done.";
    throw refusedAt("group_resolution", "already_finished", advice);
  }
  const thread = [message.conversationId, message.from.address];
  const asked = await ports.notes.get("question", thread);
  if (asked && (asked.caseKey !== caseRecord.key || asked.question !== question)) {
    throw new NeedsPerson("group_resolution", "still_unclear");
  }

  const step = ports.ledger.digest("question", question);
  const shortfall = withGates(stop, request.passed);
  return {
    steps: [step],
    question,
    preview: { question, ...shortfall.details },
    async apply() {
      await ports.notes.set("question", thread, { caseKey: caseRecord.key, question }, "lasting");
      const steps = { [step]: { result: "replied", isReported: true } } as const;
      return { steps, reply: questionReply(ports.settings, question), shortfall };
    },
  };
}

async function runPlan(call: Call, plan: ActionPlan, request: Request, ports: InboxPorts): Promise<Result> {
  const { steps } = request.caseRecord.progress;
  const isDone = !plan.question && plan.steps.every((key) => isFinished(steps[key]));
  let ending: Pick<Applied, "result" | "shortfall"> = { result: { ...plan.preview, alreadyDone: true } };
  try {
    if (isDone) await ports.outbox.deleteStrayDrafts();
    else ending = await applyAndReply(call, plan, request, ports);
    if (!isDone || isUnsettled(request.caseRecord.state))
      await settle(request, ending.shortfall?.code, ports);
  } catch (error) {
    await recordFailure(error, call, request, ports);
    throw withGates(error, request.passed, failedGate(request.passed, plan));
  }
  if (!isDone) request.passed.add("reply_and_checkpoint");

  const messageState = request.caseRecord.state;
  const result = { ...ending.result, messageState, ...gateReport(request.passed) };
  if (ending.shortfall) throw withDetails(ending.shortfall, { ...result, ...ending.shortfall.details });
  const next =
    messageState === "pending" ? "It has attachments: store them, or close the message." : undefined;
  return { ...result, next };
}

async function applyAndReply(
  call: Call,
  { steps, question, apply }: ActionPlan,
  request: Request,
  ports: InboxPorts,
): Promise<Applied> {
  async function save(caseRecord: OpenCase): Promise<void> {
    await ports.ledger.save(caseRecord);
    request.caseRecord = caseRecord;
  }
  const open = withOpenPlan(
    request.caseRecord,
    { ...call, steps, isQuestion: question && true },
    ports.now(),
  );
  const asking = question && { [call.tool]: question };
  await save(withProgress(open, { questions: { ...open.progress.questions, ...asking } }));

  const applied = await apply();
  const unreported = Object.keys(applied.steps).filter((key) => !open.progress.steps[key]?.isReported);
  if (unreported.length > 0) await sendReply(request, unreported.toSorted(), applied.reply, ports);
  await save(withSteps(request.caseRecord, applied.steps));
  return applied;
}

/** Gives the message its new state and category, along with the message that it answers. */
async function settle(request: Request, waitingFor: string | undefined, ports: InboxPorts): Promise<void> {
  const remainder = { waitingFor, hasFilesLeft: hasFilesLeft(request, request.caseRecord, ports) };
  let caseRecord = afterCall(request.caseRecord, remainder, ports.now());
  if (caseRecord.state === "completed" && hasDoubtfulPeople(allEvidence(request), ports.settings)) {
    caseRecord = afterCall(withReview(caseRecord, "run", "doubtful_text"), remainder, ports.now());
  }
  if (request.earlier) await settleEarlier(request.earlier.caseRecord, caseRecord, ports);
  await checkpoint(caseRecord, ports);
  request.caseRecord = caseRecord;
}

/** The plan stays open, and the message's category shows that it is waiting or has failed. */
async function recordFailure(error: unknown, call: Call, request: Request, ports: InboxPorts): Promise<void> {
  const code = error instanceof ToolError ? error.code : "internal_error";
  const marked =
    code === MAIL_UNCONFIRMED ? withReview(request.caseRecord, call.tool, code) : request.caseRecord;
  const caseRecord =
    error instanceof ToolError && error.outcome === "waiting"
      ? afterCall(marked, { waitingFor: code, hasFilesLeft: false }, ports.now())
      : afterFailure(marked, code, ports.now());
  await checkpoint(caseRecord, ports).catch(() => ports.ledger.save(caseRecord));
}

/** The gate at which applying a plan failed. A plan that only replies has no writes or read-back of its own. */
function failedGate(passed: ReadonlySet<Gate>, { question }: ActionPlan): Gate {
  if (question || !passed.has("precondition_readback") || passed.has("postcondition_readback"))
    return "reply_and_checkpoint";
  return passed.has("bounded_execution") ? "postcondition_readback" : "bounded_execution";
}

/** Adds the gates that were passed to an error that stopped the call at a gate. */
function withGates<Thrown>(error: Thrown, passed: ReadonlySet<Gate>, gate?: Gate): Thrown {
  if (!(error instanceof ToolError)) return error;
  const stoppedAt = gate ?? (error.details.stoppedAt as Gate | undefined);
  return stoppedAt ? withDetails(error, gateReport(passed, stoppedAt)) : error;
}
