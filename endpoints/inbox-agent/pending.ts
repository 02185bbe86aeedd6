import type { ReviewReason } from "../../domain/inbox/action-gates.ts";
import { type Case, inState, isUnsettled, resumablePlans, withReview } from "../../domain/inbox/case.ts";
import { openQuestion, withAnswer } from "../../domain/inbox/confirmation.ts";
import type { Summary } from "../../domain/inbox/message.ts";
import { isAnsweredByPerson, type ThreadMail } from "../../domain/inbox/thread.ts";
import { findAnswer } from "./conversation.ts";
import type { InboxPorts, ScanMark } from "./ports.ts";
import { activation, knownSenders, messageOfCase, triage, withMessage, withOrigins } from "./reading.ts";

export interface Unsettled {
  readonly message: Summary;
  readonly caseRecord: Case;
}

/** The count stays the same when one old message leaves the inbox as another enters, so all is reread this often. */
const SWEEP_EVERY_MS = 60 * 60_000;
/** Two mails that arrive together may show up in either order. */
const OVERLAP_MS = 2_000;

/**
 * The mail since activation that is pending or waiting, oldest first. The inbox is read live, but only from its
 * oldest unsettled message on, and headers are fetched only for mail that the ledger has not seen.
 */
export async function unsettledMail(ports: InboxPorts): Promise<Unsettled[]> {
  const { ledger } = ports;
  const { mark, isSweep, messages } = await scan(ports);
  const { from } = mark;
  const caseOf = await triaged(messages, from, ports);
  const byCase = new Map<string, Unsettled>();
  for (const message of messages) {
    const caseRecord = caseOf(message.id);
    if (caseRecord && isUnsettled(caseRecord.state) && !byCase.has(caseRecord.key))
      byCase.set(caseRecord.key, { message, caseRecord });
  }
  const moved = await movedMail(new Set(byCase.keys()), ports);
  const all = [...byCase.values(), ...moved].sort(
    (one, other) => Date.parse(one.message.receivedAt) - Date.parse(other.message.receivedAt),
  );
  const unsettled = await withoutAnswered(all, ports);

  const next = unsettled[0]?.message.receivedAt ?? messages.at(-1)?.receivedAt ?? from;
  const overlapped = new Date(Date.parse(next) - OVERLAP_MS).toISOString();
  const nextFrom = overlapped > from ? overlapped : from;
  const behind = mark.behind + messages.filter(({ receivedAt }) => receivedAt < nextFrom).length;
  if (isSweep || nextFrom !== from) await ledger.saveScanMark({ ...mark, from: nextFrom, behind });
  if (isSweep) await ledger.eraseExpired();
  return withPlainAnswers(unsettled, ports);
}

/** Unsettled mail that has left the inbox. Any that has left the mailbox goes to review. */
async function movedMail(inInbox: ReadonlySet<string>, ports: InboxPorts): Promise<Unsettled[]> {
  const moved: Unsettled[] = [];
  for (const caseRecord of await ports.ledger.unsettledExcept(inInbox)) {
    const message = await messageOfCase(caseRecord, ports);
    if (message) moved.push({ message, caseRecord });
    else await listForReview(caseRecord, "message_gone", ports);
  }
  return moved;
}

/** A listing only reads the mailbox, so this sets no category and sends no mail. */
function listForReview(
  caseRecord: Case,
  reason: ReviewReason,
  ports: InboxPorts,
  changed = caseRecord,
): Promise<void> {
  const listed = inState(withReview(changed, "run", reason), "review", reason, ports.now());
  return ports.ledger.saveIfUnchanged(caseRecord, listed);
}

/** A plain yes or no needs no agent. It is left out, and the message that it answers gets the calls to repeat. */
async function withPlainAnswers(unsettled: readonly Unsettled[], ports: InboxPorts): Promise<Unsettled[]> {
  const listed = new Map(unsettled.map((each) => [each.caseRecord.key, each]));
  for (const { message, caseRecord } of unsettled) {
    if (!openQuestion(caseRecord, ports.now())) continue;
    const replies = unsettled.filter(
      (other) => other.message.conversationId === message.conversationId && other.caseRecord !== caseRecord,
    );
    const asked = withMessage(caseRecord, message);
    const answer = await findAnswer(asked, replies, ports);
    if (answer === undefined) continue;
    listed.set(caseRecord.key, { message, caseRecord: withAnswer(asked, answer.isYes) });
    for (const { key } of answer.cases) listed.delete(key);
  }
  return [...listed.values()];
}

/** A message that waits for its requester's answer needs nothing from the agent. */
export function needsHandling({ caseRecord }: Unsettled): boolean {
  return caseRecord.state === "pending" || resumablePlans(caseRecord).length > 0;
}

/** Mail rescued from Junk keeps its old date. So if the count before the mark has changed, everything is read again. */
async function scan(ports: InboxPorts): Promise<{ mark: ScanMark; isSweep: boolean; messages: Summary[] }> {
  const { mailbox, ledger } = ports;
  const activatedAt = await activation(ports);
  const now = ports.now();
  const mark = await ledger.scanMark();
  if (mark && Date.parse(now) - Date.parse(mark.sweptAt) < SWEEP_EVERY_MS) {
    const [messages, behind] = await Promise.all([
      mailbox.summariesSince(mark.from),
      mark.from > activatedAt ? mailbox.countBetween(activatedAt, mark.from) : 0,
    ]);
    if (behind === mark.behind) return { mark, isSweep: false, messages };
  }
  const messages = await mailbox.summariesSince(activatedAt);
  return { mark: { from: activatedAt, behind: 0, sweptAt: now }, isSweep: true, messages };
}

async function triaged(
  messages: readonly Summary[],
  from: string,
  ports: InboxPorts,
): Promise<(messageId: string) => Case | undefined> {
  const { mailbox, ledger } = ports;
  const caseOf = await ledger.casesSince(from);
  const ranges: { first: string; last: string }[] = [];
  let wasUnseen = false;
  for (const { id, receivedAt } of messages) {
    const isUnseen = caseOf(id) === undefined;
    const range = ranges.at(-1);
    if (isUnseen && range && (wasUnseen || range.last === receivedAt)) range.last = receivedAt;
    else if (isUnseen) ranges.push({ first: receivedAt, last: receivedAt });
    wasUnseen = isUnseen;
  }

  // Each page is saved as it arrives, so a backlog too long for one call shrinks with every call.
  for (const { first, last } of ranges) {
    for await (const envelopes of mailbox.envelopesBetween(first, last)) {
      const unseen = envelopes.filter(({ id }) => caseOf(id) === undefined);
      const known = await knownSenders(unseen, ports);
      const entries = unseen.map((message) => {
        const caseRecord = triage(message, ports, known);
        // With its id on record, a pending message can be followed if it is moved.
        const followed = { ...withMessage(caseRecord, message), since: ports.now() };
        return { message, caseRecord: isUnsettled(caseRecord.state) ? followed : caseRecord };
      });
      await ledger.enter(entries);
    }
  }
  return ranges.length === 0 ? caseOf : ledger.casesSince(from);
}

async function withoutAnswered(unsettled: readonly Unsettled[], ports: InboxPorts): Promise<Unsettled[]> {
  const [oldest] = unsettled;
  if (oldest === undefined) return [];
  const threads = new Map<string, ThreadMail[]>(unsettled.map(({ message }) => [message.conversationId, []]));
  const sent = await ports.mailbox.sentSince(oldest.message.receivedAt);
  const inThreads = sent.filter(({ conversationId }) => threads.has(conversationId));
  for (const mail of await withOrigins(inThreads, ports)) threads.get(mail.conversationId)?.push(mail);

  // Work that has begun is finished even if a person has replied since.
  const isAnswered = ({ message, caseRecord }: Unsettled): boolean =>
    !caseRecord.personalData?.plans.length &&
    isAnsweredByPerson(message, threads.get(message.conversationId) ?? [], caseRecord.progress.reopenedAt);
  for (const { message, caseRecord } of unsettled.filter(isAnswered)) {
    await listForReview(caseRecord, "already_answered", ports, withMessage(caseRecord, message));
  }
  return unsettled.filter((each) => !isAnswered(each));
}
