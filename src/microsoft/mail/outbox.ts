import { keyReused } from "../../../domain/mail/text.ts";
import { mailUnconfirmed } from "../../../domain/mail/unconfirmed.ts";
import { failed, waiting } from "../../../domain/tool-error.ts";
import type { Outbox, OutgoingMail } from "../../../endpoints/inbox-agent/ports.ts";
import { HANDED_OVER, type SendLog, type SendRecord } from "../../store/inbox/send-log.ts";
import { pause, type Written } from "../requests.ts";
import { UpstreamFailure } from "../upstream-failure.ts";
import { createDraft, fillDraft, markedDraft, type Whereabouts, whereabouts } from "./drafts.ts";
import { type Exchange, messagePath } from "./exchange.ts";

/** How long a mail may take to leave Drafts once Exchange has it. */
const SETTLING_MS = 5_000;
/** How long a mail may stay in Drafts, after a request to send it went unanswered, before a person is asked. */
const DOUBT_MS = 30_000;
const FIRST_POLL_MS = 100;
const LONGEST_POLL_MS = 800;

/**
 * Sends each mail once. It is always a draft first, whose id is recorded before it is sent and later finds the
 * sent copy. So whatever becomes of a request or of this process, the mailbox can be asked what happened.
 */
export function outbox(exchange: Exchange, log: SendLog): Outbox {
  const { session } = exchange;

  async function recordOf(mail: OutgoingMail): Promise<SendRecord | undefined> {
    await session.hold(`mail ${log.markerOf(mail.key)}`);
    const record = await log.find(mail);
    if (record === undefined || record.hasSameFingerprint) return record;
    if ("inReplyTo" in mail && !HANDED_OVER.includes(record.state)) return record;
    throw keyReused();
  }

  /** The draft's id, with its recipient and body in place. */
  async function drafted(mail: OutgoingMail, record: SendRecord | undefined): Promise<string> {
    const marker = log.markerOf(mail.key);
    if (record === undefined) await log.record(mail, "drafting");
    const id =
      (record && (await markedDraft(exchange, marker))) ?? (await createDraft(exchange, mail, marker));
    await fillDraft(exchange, id, mail);
    session.written.push(`mail:${marker}`);
    return id;
  }

  /** A person may have sent or deleted the draft since it was made. */
  async function stillInDrafts(record: SendRecord | undefined): Promise<string | undefined> {
    const id = record?.draftId;
    return id !== undefined && (await whereabouts(exchange, id)) === "drafts" ? id : undefined;
  }

  /** Polls until the mail is in Sent Items, or has had its time to get there. */
  async function settled(id: string, since: number): Promise<Whereabouts> {
    for (let waitMs = FIRST_POLL_MS; ; waitMs = Math.min(waitMs * 1.5, LONGEST_POLL_MS)) {
      const hasHadItsTime = Date.now() >= since + SETTLING_MS;
      const place = await whereabouts(exchange, id);
      if (place === "sent" || hasHadItsTime) return place;
      await pause(session, waitMs);
    }
  }

  async function submit(mail: OutgoingMail, id: string): Promise<void> {
    await log.record(mail, "sending", id);
    const written = await exchange.write({ method: "POST", path: `${messagePath(id)}/send` });
    if (written.outcome === "applied") await log.record(mail, "accepted", id);
    const place = written.outcome === "refused" ? "drafts" : await settled(id, Date.now());
    if (place === "sent") return;
    if (written.outcome === "applied" || place === "in_transit") throw queued();
    if (!isTurnedAway(written)) throw unanswered();
    await log.record(mail, "drafted", id);
    throw new UpstreamFailure(written.cause);
  }

  /**
   * Waits for a mail that Exchange has, or may have. Such a mail is never offered again: Exchange can keep one
   * that it has accepted in Drafts for any length of time, and nothing tells it from one that it never got.
   */
  async function confirm({ state, draftId, changedAt }: SendRecord): Promise<void> {
    if (state === "sent") return;
    const place = draftId === undefined ? "in_transit" : await settled(draftId, changedAt);
    if (place === "sent") return;
    if (state === "accepted" || place === "in_transit") throw queued();
    throw Date.now() < changedAt + DOUBT_MS ? unanswered() : mailUnconfirmed();
  }

  return {
    knows: log.knows,
    count: log.count,
    originsOf: log.originsOf,
    progressOf: log.progressOf,
    draftOf: async (mail) => stillInDrafts(await log.find(mail)),

    async confirm(mail) {
      const record = await log.find(mail);
      if (record === undefined) throw new RangeError("No mail has been offered under this key.");
      await confirm(record);
    },

    async draft(mail) {
      const record = await recordOf(mail);
      const id = (await stillInDrafts(record)) ?? (await drafted(mail, record));
      await log.record(mail, "drafted", id);
      return id;
    },

    async send(mail) {
      const record = await recordOf(mail);
      if (record?.state === "sent") return record.draftId;

      let id = record?.draftId;
      if (record && HANDED_OVER.includes(record.state)) await confirm(record);
      else {
        // Even a draft that was refused may have been sent since, by a person who found it.
        const place = id === undefined ? undefined : await whereabouts(exchange, id);
        if (id !== undefined && place === "drafts") await fillDraft(exchange, id, mail);
        if (id === undefined || place === "in_transit") id = await drafted(mail, record);
        if (place !== "sent") await submit(mail, id);
      }
      await log.record(mail, "sent", id);
      return id;
    },
  };
}

/** A 503 that says when to come back is how Microsoft sheds load. It is believed once the draft has stayed put. */
function isTurnedAway({ outcome, cause, retryAfterMs }: Exclude<Written, { outcome: "applied" }>): boolean {
  return outcome === "refused" || (cause.status === 503 && retryAfterMs !== undefined);
}

function queued(): Error {
  return waiting(
    "mail_queued",
    "Exchange has a mail that is not in Sent Items yet. Repeat this call later; it will not be sent twice.",
  );
}

function unanswered(): Error {
  return failed(
    "outcome_unknown",
    "Exchange did not answer, and a mail is still in Drafts. Repeat this call in a minute; it will not be sent twice.",
  );
}
