import type { Gate, Question, ReviewReason } from "../../domain/inbox/action-gates.ts";
import { authenticate } from "../../domain/inbox/authentication.ts";
import { weakSignalOf } from "../../domain/inbox/automated.ts";
import {
  type Action,
  afterCall,
  type Case,
  categoryOf,
  inState,
  isUnsettled,
  type OpenCase,
  withProgress,
  withReview,
} from "../../domain/inbox/case.ts";
import { REPLY_LIMIT } from "../../domain/inbox/daily-limits.ts";
import type { Message, Summary } from "../../domain/inbox/message.ts";
import { fixedReply } from "../../domain/inbox/replies/mails.ts";
import { ToolError } from "../../domain/tool-error.ts";
import type { TakeLease } from "../tool.ts";
import type { InboxPorts, InboxSettings } from "./ports.ts";
import { currentCase, holdSender, reachableMessage } from "./reading.ts";
import { sendReply } from "./replies.ts";

/** A message that one call is working on, under its sender's lease. */
export interface OpenMessage {
  readonly message: Message;
  caseRecord: OpenCase;
  /** A gate is added only once it has run and passed. */
  readonly passed: Set<Gate>;
}

export interface EarlierCase {
  readonly caseRecord: OpenCase;
  readonly question: Question;
}

export async function openCase(id: string, ports: InboxPorts, lease: TakeLease): Promise<OpenMessage> {
  const message = await reachableMessage(id, ports);
  const sender = message.from.address;
  await holdSender(sender, { hold: lease });
  const stored = await currentCase(message, ports);
  const personalData = { plans: [], ...stored.personalData, messageId: message.id, sender };
  return { message, caseRecord: { ...stored, personalData }, passed: new Set() };
}

/** Sets the Outlook category, then saves the case. If the category fails, the ledger still shows work to do. */
export async function checkpoint(caseRecord: OpenCase, { mailbox, ledger }: InboxPorts): Promise<void> {
  await mailbox.categorise(caseRecord.personalData.messageId, categoryOf(caseRecord));
  await ledger.save(caseRecord);
}

/** Puts the message on the review list, and tells its sender if `acknowledge` is on. */
export async function sendToReview(
  opened: OpenMessage,
  source: Action | "run",
  reason: ReviewReason,
  ports: InboxPorts,
): Promise<void> {
  const action = source === "run" ? opened.caseRecord.action : source;
  const marked = withReview({ ...opened.caseRecord, action }, source, reason);
  await checkpoint(inState(marked, "review", reason, ports.now()), ports);
  if (!isAcknowledged(opened, ports.settings)) return;
  try {
    await sendReply(opened, ["acknowledgement"], fixedReply(ports.settings, "acknowledgement"), ports);
    opened.passed.add("reply_and_checkpoint");
  } catch (error) {
    // An acknowledgement is not worth sending late, and the message is on the review list either way.
    if (!(error instanceof ToolError && error.code === REPLY_LIMIT)) throw error;
  }
}

export function isAcknowledged({ caseRecord, message }: OpenMessage, settings: InboxSettings): boolean {
  const mayBeProgram = caseRecord.state === "automated" || weakSignalOf(message)?.mayBeAutoReply;
  return settings.acknowledge && !mayBeProgram && authenticate(message, settings) === "pass";
}

/** The case whose question this message answers: from the same requester, in the same thread, and still open. */
export async function earlierCase(
  message: Summary,
  current: Case,
  { notes, ledger }: InboxPorts,
): Promise<EarlierCase | undefined> {
  const asked = await notes.get("question", [message.conversationId, message.from.address]);
  if (asked === undefined || asked.caseKey === current.key) return undefined;
  const caseRecord = await ledger.caseOf(asked.caseKey);
  if (caseRecord?.personalData === undefined || caseRecord.receivedAt > message.receivedAt) return undefined;

  const isOpen =
    (caseRecord.state === "waiting" || caseRecord.state === "review") &&
    Object.keys(caseRecord.progress.questions).length > 0;
  const isLinked = current.personalData?.answers === caseRecord.key;
  return isOpen || isLinked
    ? { caseRecord: { ...caseRecord, personalData: caseRecord.personalData }, question: asked.question }
    : undefined;
}

/** Once an answer to our question has been carried out, the message that we asked about is finished too. */
export async function settleEarlier(earlier: OpenCase, answer: Case, ports: InboxPorts): Promise<void> {
  const { people, steps } = answer.progress;
  const hasActed = Object.values(steps).some(({ result, isReported }) => isReported && result !== "replied");
  if (!hasActed || isUnsettled(answer.state)) return;

  // The answer's steps are copied, so that a call on either message finds them done.
  const { run: _overdue, ...reviews } = earlier.progress.reviews;
  const change = { people, steps: { ...earlier.progress.steps, ...steps }, reviews, questions: {} };
  const settled = afterCall(withProgress(earlier, change), { hasFilesLeft: false }, ports.now());
  // If the answer left something for review, only the answer is listed.
  const isListedTwice = settled.state === "review" && Object.keys(reviews).length === 0;
  await checkpoint(isListedTwice ? inState(settled, "completed", undefined, ports.now()) : settled, ports);
}
