import { z } from "zod";
import type { ApprovalTerms } from "../../domain/access/approvals.ts";
import { type Gate, gateReport, NeedsPerson, type Question } from "../../domain/inbox/action-gates.ts";
import {
  type Action,
  afterCall,
  afterFailure,
  type Call,
  isFinished,
  isUnsettled,
  type OpenCase,
  type Progress,
  plansUnderWay,
  withMore,
  withOpenPlan,
  withPersonalData,
  withProgress,
  withReview,
  withSteps,
} from "../../domain/inbox/case.ts";
import {
  type Changes,
  CONFIRMATION_ASKED,
  callsToConfirm,
  isSameCall,
} from "../../domain/inbox/confirmation.ts";
import { liftedFor, withoutHeldFiles } from "../../domain/inbox/operator-actions.ts";
import type { Block } from "../../domain/inbox/replies/blocks.ts";
import { MAIL_UNCONFIRMED } from "../../domain/mail/sending.ts";
import { ToolError, withDetails } from "../../domain/tool-error.ts";
import { type Result, type TakeLease, type Tool, type ToolFacts, writeTool } from "../tool.ts";
import { checkpoint, conclude, isAcknowledged, openCase, sendToReview, settle } from "./cases.ts";
import { requireConversationRead } from "./conversation.ts";
import { filesLeft } from "./material.ts";
import type { InboxPorts } from "./ports.ts";
import { droppedChanges, hasNewSteps, planConfirmation, planQuestion } from "./questions.ts";
import { sendWholeReply } from "./replies.ts";
import { type Request, readRequest } from "./request.ts";

/** What an action will do for one message. Making it writes nothing. */
export interface ActionPlan {
  /** A key for each person, file or reply that the call asks for, done already or not. */
  readonly steps: readonly string[];
  /** What a requester is shown if they must confirm. A plan that only replies has none, and is never confirmed. */
  readonly changes?: Changes;
  /** The requester must confirm it even if nothing is in doubt. */
  readonly isAlwaysConfirmed?: boolean;
  /** The expected result, as a dry run and an approval show it. */
  readonly preview: Result;
  /** Set when the plan only asks the requester a question. With no steps, it has been asked already. */
  readonly question?: Question | typeof CONFIRMATION_ASKED;
  /** Writes and reads back. It can be repeated, and then does only what is missing. */
  readonly apply: () => Promise<Applied>;
  /** Removes what earlier calls' late writes have left. It runs last, even if the plan was done already. */
  readonly cleanUp?: () => Promise<void>;
}

export interface Applied {
  readonly result?: Result;
  /** What happened in each step. It is recorded once the reply has gone. */
  readonly steps: Progress["steps"];
  /** This call's part of the reply, about the steps that the requester has not been told of. It is sent only if there are any. */
  readonly reply: readonly Block[];
  /** Why the call is not `ok`, although it did all that it may. */
  readonly shortfall?: ToolError | undefined;
}

interface ActionDeclaration<Input extends z.ZodRawShape>
  extends Pick<ToolFacts, "title" | "description" | "microsoft"> {
  readonly name: Action;
  readonly confirmation: string;
  /** If an earlier call on the message is to be confirmed, this one joins the same question. */
  readonly changesAccess?: boolean;
  readonly destructive?: boolean;
  readonly input: Input & { readonly messageId: z.ZodString };
  readonly output: z.ZodRawShape;
  /**
   * Reads, checks and decides. It adds each gate that it passes to `request.passed`. Its changes to
   * `request.caseRecord` are saved before the first write. It throws `NeedsPerson` to send the message to review,
   * and `NeedsRequester` to ask a question. If it adds to `request.doubts`, the requester must confirm.
   */
  readonly plan: (
    input: z.output<z.ZodObject<Input>>,
    request: Request,
    ports: InboxPorts,
    lease: TakeLease,
  ) => Promise<ActionPlan>;
}

const MOST_CALLS_KEPT = 10;

const more = z
  .boolean()
  .optional()
  .describe(
    "True if the mail asks for something that this call does not cover. The reply then waits for your last call.",
  );

export const gateFields = { gatesPassed: z.array(z.string()).optional(), stoppedAt: z.string().optional() };

/** The gates that a plan passed are no part of what it writes. */
export function withoutGates(preview: Result): ApprovalTerms {
  return { writes: { ...preview, gatesPassed: undefined, stoppedAt: undefined } };
}

/** A tool that acts on one authenticated message: plan, save the plan, apply, reply, checkpoint. */
export function inboxAction<Input extends z.ZodRawShape>({
  plan: makePlan,
  changesAccess = false,
  destructive = false,
  ...declared
}: ActionDeclaration<Input>): Tool<InboxPorts> {
  return writeTool({
    ...declared,
    input: { ...declared.input, more } as z.ZodRawShape,
    output: { ...declared.output, ...gateFields } as typeof gateFields,
    // Every argument is a message id or comes from mail.
    audited: [],
    destructive,

    async plan(input, ports: InboxPorts, lease) {
      const { messageId, dryRun, ...rest } = input;
      const call = { tool: declared.name, arguments: rest };
      const opened = await openCase(String(messageId), ports, lease);
      try {
        const request = await readRequest(opened, ports, liftedFor(opened.caseRecord, call));
        if (request.lifted.includes("files_need_review"))
          request.caseRecord = withoutHeldFiles(request.caseRecord);
        const unplanned = request.caseRecord;
        const plan = await makePlan(input as z.output<z.ZodObject<Input>>, request, ports, lease).then(
          (made) => planConfirmation(made, { call, changesAccess, unplanned }, request, ports),
          (error: unknown) => planQuestion(error, request, ports),
        );
        // An operator's approval has its own check for later mail.
        if (hasNewSteps(plan, request.caseRecord) && !(request.lifted.length > 0 && ports.isApproving))
          await requireConversationRead(request, ports);
        return { request, plan, call };
      } catch (error) {
        const stop = withGates(error, opened.passed);
        if (!(stop instanceof NeedsPerson) || dryRun) throw stop;
        return { opened, stop, call, isAcknowledged: isAcknowledged(opened, stop.reason, ports.settings) };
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
      opened.caseRecord = withStopped(opened.caseRecord, call);
      await sendToReview(opened, declared.name, stop.reason, ports);
      throw stop;
    },
  });
}

function withStopped(caseRecord: OpenCase, call: Call): OpenCase {
  const others = caseRecord.personalData.stopped?.filter((each) => !isSameCall(each, call)) ?? [];
  return withPersonalData(caseRecord, { stopped: [...others, call].slice(-MOST_CALLS_KEPT) });
}

async function runPlan(call: Call, plan: ActionPlan, request: Request, ports: InboxPorts): Promise<Result> {
  const { state, progress } = request.caseRecord;
  const isAsked = plan.question !== undefined && plan.steps.length === 0;
  const isDone = !plan.question && plan.steps.every((key) => isFinished(progress.steps[key]));
  let ending: Pick<Applied, "result" | "shortfall"> = { result: { ...plan.preview, alreadyDone: true } };
  try {
    if (isAsked) ending = await plan.apply();
    else if (!isDone || isUnsettled(state)) {
      request.caseRecord = withMore(request.caseRecord, call.arguments.more === true);
      const applied = isDone ? undefined : await savePlanAndApply(call, plan, request, ports);
      if (Object.values(applied?.steps ?? {}).some(({ result }) => result === "review"))
        request.caseRecord = withStopped(request.caseRecord, call);
      await reply(call, plan, applied, request, ports);
      ending = applied ?? ending;
      const remainder = {
        waitingFor: ending.shortfall?.code,
        hasFilesLeft: filesLeft(request, ports).length > 0,
      };
      await conclude(request, remainder, ports);
    }
  } catch (error) {
    await recordFailure(error, call, request, ports);
    throw withGates(error, request.passed, failedGate(request.passed, plan));
  }
  if (isDone || plan.question) await ports.outbox.deleteStrayDrafts();
  await plan.cleanUp?.();
  if (!isDone && request.passed.has("ai_disclosure")) request.passed.add("reply_and_checkpoint");

  const result = {
    ...ending.result,
    messageState: request.caseRecord.state,
    ...nextStep(request),
    ...gateReport(request.passed),
  };
  if (!ending.shortfall) return result;
  const shortfall = plan.question ? withGates(ending.shortfall, request.passed) : ending.shortfall;
  throw withDetails(shortfall, { ...result, ...shortfall.details });
}

function nextStep({ caseRecord, answer, message }: Request): Result {
  const [call] = answer?.isYes ? callsToConfirm(caseRecord) : [];
  if (call) {
    const repeat = { tool: call.tool, arguments: { ...call.arguments, messageId: message.id } };
    return { next: "The sender confirmed more than this. Make the call in repeat.", repeat };
  }
  if (caseRecord.state !== "pending") return {};
  const left = caseRecord.progress.hasMore ? "Make its next call" : "It has attachments: store them";
  return { next: `${left}, or close the message. The reply is sent then.` };
}

async function savePlanAndApply(
  call: Call,
  { steps, question, apply }: ActionPlan,
  request: Request,
  ports: InboxPorts,
): Promise<Applied> {
  const open = withOpenPlan(
    request.caseRecord,
    { ...call, steps, isQuestion: question && true },
    ports.now(),
  );
  const { questions, asked = [] } = open.progress;
  const next =
    question && question !== CONFIRMATION_ASKED
      ? withProgress(open, {
          questions: { ...questions, [call.tool]: question },
          asked: [...new Set([...asked, question])],
        })
      : open;
  await ports.ledger.save(next);
  request.caseRecord = next;
  return apply();
}

/** Sends the reply, or keeps this call's part of it while the message has more to come. */
async function reply(
  { tool }: Call,
  { question }: ActionPlan,
  applied: Applied | undefined,
  request: Request,
  ports: InboxPorts,
): Promise<void> {
  const { steps = {}, reply: blocks = [], result } = applied ?? {};
  const unreported = Object.keys(steps).filter((key) => !request.caseRecord.progress.steps[key]?.isReported);
  // The reply that said a file was held has the same steps, and would count as this one.
  const subjects = request.lifted.includes("files_need_review") ? [...unreported, "approved"] : unreported;
  const parts = unreported.length > 0 ? [{ steps: subjects, blocks }] : [];
  const after = withSteps(request.caseRecord, steps);
  const { unsent = [], done = [], confirmation } = after.personalData;
  const isQuestionDue = confirmation !== undefined && !confirmation.asked;
  const isAsking = question !== undefined || Object.keys(after.progress.questions).length > 0;
  const hasMoreToCome =
    after.progress.hasMore ||
    plansUnderWay(after).length > 0 ||
    (request.answer?.isYes && callsToConfirm(after).length > 0) ||
    (!isAsking && !isQuestionDue && filesLeft({ ...request, caseRecord: after }, ports).length > 0);

  if (hasMoreToCome && after.state !== "review") {
    request.caseRecord = withPersonalData(request.caseRecord, { unsent: [...unsent, ...parts] });
  } else if (unsent.length + parts.length > 0 || isQuestionDue) {
    await sendWholeReply(request, [...parts, ...droppedChanges(after, request, ports)], ports);
  }
  const results = result && parts.length > 0 ? [...done, { tool, result }] : done;
  const next = withPersonalData(withSteps(request.caseRecord, steps), { done: results });
  await ports.ledger.save(next);
  request.caseRecord = next;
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
  await (code === MAIL_UNCONFIRMED
    ? settle(request, caseRecord, ports)
    : checkpoint(caseRecord, ports)
  ).catch(() => ports.ledger.save(caseRecord));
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
