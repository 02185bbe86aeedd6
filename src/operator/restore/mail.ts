import { QUESTIONS, type Question } from "../../../domain/inbox/action-gates.ts";
import { categoryOf, type OpenCase, type State, withProgress } from "../../../domain/inbox/case.ts";
import { questionReply } from "../../../domain/inbox/replies/mails.ts";
import { aiNotice } from "../../../domain/inbox/replies/render.ts";
import { afterRestore, type LostPeriod, wordingOf } from "../../../domain/inbox/restore.ts";
import { invitedGroupIds, type Origin } from "../../../domain/inbox/thread.ts";
import { answerKey } from "../../../domain/mail/answering.ts";
import { DIGEST_SUBJECT } from "../../../domain/mail/notices.ts";
import type { InboxPorts } from "../../../endpoints/inbox-agent/ports.ts";
import { currentCase } from "../../../endpoints/inbox-agent/reading.ts";
import type { InboxConfig } from "../../../endpoints/inbox-agent/settings.ts";
import { mailboxesIn } from "../../config/mail.ts";
import { exchangeFor } from "../../microsoft/mail/exchange.ts";
import {
  type ReceivedMail,
  receivedMail,
  type WrittenMail,
  writtenSince,
} from "../../microsoft/mail/history.ts";
import type { Session } from "../../microsoft/session.ts";
import { inboxPorts } from "../../server/ports/inbox.ts";
import type { Runtime } from "../../server/runtime.ts";
import { type SendLog, sendLog } from "../../store/inbox/send-log.ts";
import { readSetting, saveSetting } from "../../store/settings.ts";

/** Rebuilds, from the mailboxes, the records that keep work from being repeated or dropped. */

export interface Recovered {
  /** Mails that Gatehouse sent after the backup. */
  sent: number;
  finished: number;
  sentToReview: number;
}

interface Thread {
  readonly received: ReceivedMail[];
  /** Gatehouse's own mail, which the store has no record of sending. */
  readonly own: WrittenMail[];
}

export async function recoverMail(
  runtime: Runtime,
  inbox: InboxConfig,
  session: Session,
  period: LostPeriod,
): Promise<Recovered> {
  const { config, network, store } = runtime;
  const ports = inboxPorts(runtime, inbox)(session);
  const notice = wordingOf(aiNotice(inbox.organisation));
  const recovered = { sent: 0, finished: 0, sentToReview: 0 };

  for (const address of mailboxesIn(config)) {
    const exchange = exchangeFor(network, config.microsoft.graphUrl, address)(session);
    const log = sendLog(store, address);
    const threads = new Map<string, Thread>();
    function threadOf({ conversationId }: { conversationId: string }): Thread {
      const thread = threads.get(conversationId) ?? { received: [], own: [] };
      threads.set(conversationId, thread);
      return thread;
    }
    for (const mail of await writtenSince(exchange, period.since)) {
      const isOwn = mail.marker !== undefined || (!mail.isDraft && mail.wording.endsWith(notice));
      if (isOwn && (await log.isForgotten(mail))) threadOf(mail).own.push(mail);
    }
    const isInbox = address === inbox.mailbox;
    const changed = isInbox
      ? await receivedMail(exchange, inbox.categoryPrefix, { changedSince: period.since })
      : [];
    for (const message of changed) threadOf(message).received.push(message);

    for (const [conversationId, thread] of threads) {
      const origins = thread.own.map((mail) => originOf(mail, thread, ports));
      // A reply need not have changed the message that it answers.
      if (isInbox && origins.some(({ purpose }) => purpose === "free_text")) {
        const whole = await receivedMail(exchange, inbox.categoryPrefix, { conversationId });
        thread.received.splice(0, Infinity, ...whole);
      }
      for (const message of thread.received) {
        const state = await recoverCase(message, thread, period, log, ports);
        if (state) recovered[state === "review" ? "sentToReview" : "finished"]++;
      }
      // Last, so that an attempt which fails part of the way finds the same evidence next time.
      for (const mail of thread.own) await recoverSend(mail, originOf(mail, thread, ports), log, ports);
      for (const { subject, sentAt, isDraft } of thread.own) {
        const isDigest = !isDraft && subject.startsWith(DIGEST_SUBJECT);
        if (isDigest && sentAt > ((await readSetting(store, "digest_mark")) ?? ""))
          await saveSetting(store, "digest_mark", sentAt);
      }
      recovered.sent += thread.own.filter(({ isDraft }) => !isDraft).length;
    }
  }
  return recovered;
}

function originOf(mail: WrittenMail, { received }: Thread, { settings }: InboxPorts): Origin {
  if (mail.isDraft) return { purpose: "draft" };
  const [groupId, ...others] = invitedGroupIds([{ ...mail, origin: undefined }], settings.groups);
  if (groupId) return { purpose: "invitation", groupId: others.length === 0 ? groupId : undefined };
  return { purpose: received.some((message) => answers(mail, message)) ? "reply" : "free_text" };
}

function answers({ isDraft, sentAt, recipients }: WrittenMail, { receivedAt, from }: ReceivedMail): boolean {
  return !isDraft && sentAt >= receivedAt && recipients.includes(from.address);
}

async function recoverSend(
  mail: WrittenMail,
  origin: Origin,
  log: SendLog,
  ports: InboxPorts,
): Promise<void> {
  const { sentAt, recipients } = mail;
  // A draft with no recipient was cut off before it had any text.
  const [to] = recipients;
  if (to === undefined) return;
  if (origin.groupId)
    await ports.notes.set("invitation", [origin.groupId, to], { round: sentAt, sentAt }, "lasting");
  await log.recover({ ...mail, to, origin });
}

/** Gives the message's new state, if it has one. */
async function recoverCase(
  message: ReceivedMail,
  thread: Thread,
  period: LostPeriod,
  log: SendLog,
  ports: InboxPorts,
): Promise<State | undefined> {
  const { ledger, mailbox, notes } = ports;
  const known = await currentCase(message, ports);
  const personalData = {
    messageId: message.id,
    sender: message.from.address,
    plans: [],
    ...known.personalData,
  };
  const before: OpenCase = { ...known, personalData };
  const replies = thread.own.filter((mail) => answers(mail, message));
  const traces = {
    // Of several copies of a mail, only one carries the category.
    category: message.category ?? (personalData.messageId === message.id ? undefined : categoryOf(known)),
    hasOwnReply: replies.length > 0,
    hasFreeTextReply: replies.some(({ marker }) => marker === log.markerOf(answerKey(known))),
  };
  let after = afterRestore(before, traces, period, ports.now());
  if (after === before) return undefined;

  if (after.state === "review") {
    const question = questionAbout(message, thread, ports);
    if (question) {
      // So that the requester's answer is read with this message. Which action asked no longer matters.
      after = withProgress(after, { questions: { add_participants: question } });
      const asked = { caseKey: after.key, question };
      await notes.set("question", [message.conversationId, message.from.address], asked, "lasting");
    }
    await mailbox.categorise(personalData.messageId, categoryOf(after));
  }
  await ledger.save(after);
  return after.state;
}

/** The question that Gatehouse asked in the thread, if this was the requester's last message before it. */
function questionAbout(
  message: ReceivedMail,
  thread: Thread,
  { settings }: InboxPorts,
): Question | undefined {
  const later = thread.received.filter(({ receivedAt }) => receivedAt > message.receivedAt);
  const wordings = thread.own
    .filter((mail) => answers(mail, message))
    .filter((mail) => !later.some((other) => other.receivedAt < mail.sentAt && answers(mail, other)))
    .map(({ wording }) => wording);
  const questions = Object.keys(QUESTIONS) as Question[];
  return questions.find((question) => wordings.includes(wordingOf(questionReply(settings, question))));
}
