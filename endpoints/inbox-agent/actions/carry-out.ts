import {
  begun,
  type Call,
  type Case,
  checkpointed,
  inState,
  interrupted,
  isFinished,
  isUnsettled,
  type OpenCase,
  withPersonalData,
  withProgress,
  withReview,
} from "../../../domain/inbox/case.ts";
import { GATES, stoppedAt } from "../../../domain/inbox/gates.ts";
import { MAIL_UNCONFIRMED } from "../../../domain/mail/unconfirmed.ts";
import { failed, Interruption, ToolError } from "../../../domain/tool-error.ts";
import type { Result } from "../../tool.ts";
import type { InboxPorts } from "../ports.ts";
import type { Decision, Ending } from "./decision.ts";
import { hasFilesLeft } from "./material.ts";
import type { Request } from "./request.ts";
import { checkpoint, record, type Work, workOn } from "./work.ts";

/** The last four gates: record the plan, write, read back, reply, checkpoint. */
export async function carryOut(
  call: Call,
  request: Request,
  decision: Decision,
  ports: InboxPorts,
): Promise<Result> {
  const work = workOn(request, ports);
  const { steps, isQuestion, personalData = {}, intent = (caseRecord) => caseRecord } = decision;
  const isAlreadyDone = !isQuestion && steps.every((key) => isFinished(work.caseRecord.progress.steps[key]));

  async function finish(): Promise<Ending> {
    if (isAlreadyDone) {
      if (isUnsettled(work.caseRecord.state)) await conclude(work, request, undefined);
      return { report: { ...decision.preview(), alreadyDone: true } };
    }
    const plan = { ...call, steps, isQuestion };
    await record(work, begun(intent(withPersonalData(work.caseRecord, personalData)), plan, ports.now()));
    const ending = await decision.run(work);
    await conclude(work, request, ending.toolError?.code);
    return ending;
  }

  const { report, toolError } = await finish().catch((error: unknown) => leaveOpen(work, call, error));
  const messageState = work.caseRecord.state;
  if (toolError) {
    const details = { ...report, messageState, ...stoppedAt(work.gate), ...toolError.details };
    throw new ToolError(toolError.outcome, toolError.code, toolError.message, details);
  }
  const next =
    messageState === "pending" ? "It has attachments: store them, or close the message." : undefined;
  return { ...report, messageState, next, gatesPassed: GATES };
}

async function conclude(work: Work, request: Request, waitingFor: string | undefined): Promise<void> {
  const remainder = { waitingFor, hasFilesLeft: hasFilesLeft(request, work.caseRecord, work.ports) };
  const caseRecord = checkpointed(work.caseRecord, remainder, work.ports.now());
  if (request.earlier) await settleEarlier(request.earlier.caseRecord, caseRecord, work.ports);
  await checkpoint(caseRecord, work.ports);
  work.caseRecord = caseRecord;
}

/** Once an answer has led to what was first asked for, the message that asked is done too. */
export async function settleEarlier(earlier: OpenCase, answer: Case, ports: InboxPorts): Promise<void> {
  const { people, steps } = answer.progress;
  const hasActed = Object.values(steps).some(({ result, isReported }) => isReported && result !== "replied");
  if (!hasActed || isUnsettled(answer.state)) return;

  // The answer's steps are copied, so that a call on either message finds them done.
  const { run: _overdue, ...reviews } = earlier.progress.reviews;
  const change = { people, steps: { ...earlier.progress.steps, ...steps }, reviews, questions: {} };
  const merged = withProgress(earlier, change);
  const settled = checkpointed(merged, { hasFilesLeft: false }, ports.now());
  // What the answer left for a person is listed once, under the answer.
  const isLeftover = settled.state === "review" && Object.keys(reviews).length === 0;
  const caseRecord = isLeftover ? inState(settled, "completed", undefined, ports.now()) : settled;
  await checkpoint(caseRecord, ports);
}

/** The plan stays open, and the message shows why. */
async function leaveOpen(work: Work, { tool }: Call, error: unknown): Promise<never> {
  const isWait = error instanceof ToolError && error.outcome === "waiting";
  const code = error instanceof ToolError ? error.code : "internal_error";
  if (code === MAIL_UNCONFIRMED) work.caseRecord = withReview(work.caseRecord, tool, code);
  const caseRecord = isWait
    ? checkpointed(work.caseRecord, { waitingFor: code, hasFilesLeft: false }, work.ports.now())
    : interrupted(work.caseRecord, code, work.ports.now());
  await checkpoint(caseRecord, work.ports).catch(() => record(work, caseRecord));

  if (!(error instanceof ToolError) || error.outcome === "refused") throw error;
  const toolError = error instanceof Interruption ? unfinished() : error;
  const stopped = new ToolError(toolError.outcome, toolError.code, toolError.message, {
    ...toolError.details,
    ...stoppedAt(work.gate),
  });
  throw Object.assign(stopped, { cause: error.cause ?? error });
}

function unfinished(): ToolError {
  return failed(
    "outcome_unknown",
    "Microsoft 365 failed part of the way, so some changes may have been made. Repeat this call: it does only " +
      "what is still missing.",
  );
}
