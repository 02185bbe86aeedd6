import { renderMail } from "../../../domain/inbox/replies/render.ts";
import type { Notice } from "../../../domain/mail/notices.ts";
import { backoffMs } from "../../../domain/workflows/backoff.ts";
import type { OutgoingMail } from "../../../endpoints/inbox-agent/ports.ts";
import type { InboxConfig } from "../../../endpoints/inbox-agent/settings.ts";
import type { Session } from "../../microsoft/session.ts";
import { startAuditRecorder } from "../../server/gate/audit-recorder.ts";
import { toToolError } from "../../server/gate/boundary.ts";
import { inboxPorts } from "../../server/ports/inbox.ts";
import type { Runtime } from "../../server/runtime.ts";
import { sendLog } from "../../store/inbox/send-log.ts";
import { asMailboxOperator } from "../session.ts";

/** Which notice this is. It names the mail in the outbox and in the audit, so it holds nothing personal. */
export interface Occasion {
  readonly kind: "approval" | "digest";
  readonly id: string;
}

/** Resolves to whether every operator has the notice now. Until they do, call it again. */
export type Courier = (occasion: Occasion, notice: Notice, stopping: AbortSignal) => Promise<boolean>;

/**
 * Sends from the inbox's own address, so a copy that lands in a watched mailbox is our own mail and starts nothing.
 * The outbox sends each once, whichever replica offers it and however often.
 */
export function courier(runtime: Runtime, inbox: InboxConfig): Courier {
  const portsFor = inboxPorts(runtime, inbox);
  const sends = sendLog(runtime.store, inbox.mailbox);
  const setbacks = new Map<string, { failures: number; retryAt: number }>();

  /** False if it failed, which the audit and the log then show. */
  async function send({ kind, id }: Occasion, mail: OutgoingMail, session: Session): Promise<boolean> {
    const subject = { endpoint: "notifications", tool: `${kind} notice`, appId: null, tokenId: null };
    const auditRecorder = startAuditRecorder(
      runtime,
      { ...subject, callerId: session.callerId },
      session.correlationId,
    );
    auditRecorder.note({ arguments: { [kind === "approval" ? "approvalId" : "due"]: id } });
    await auditRecorder.intent();
    try {
      await portsFor(session).outbox.send(mail);
    } catch (error) {
      const { outcome, code } = toToolError(error, session.hasSentWrite);
      await auditRecorder.end({ outcome, code, items: session.written, error });
      return false;
    }
    await auditRecorder.end({ outcome: "ok", items: session.written });
    return true;
  }

  async function deliver(occasion: Occasion, mail: OutgoingMail, stopping: AbortSignal): Promise<boolean> {
    const marker = sends.markerOf(mail.key);
    const { failures = 0, retryAt = 0 } = setbacks.get(marker) ?? {};
    if (retryAt > Date.now()) return false;
    // A lapsed sign-in pauses the job, and is no failure of this mail.
    await runtime.unattended.prove();
    const isSent = await asMailboxOperator(runtime, stopping, (session) => send(occasion, mail, session));
    if (isSent) setbacks.delete(marker);
    else
      setbacks.set(marker, {
        failures: failures + 1,
        retryAt: Date.now() + backoffMs(failures, Math.random()),
      });
    return isSent;
  }

  return async (occasion, { subject, blocks }, stopping) => {
    const html = renderMail(blocks, inbox.organisation);
    let isDelivered = true;
    for (const to of new Set(runtime.config.mail.operators)) {
      const key = [occasion.kind, occasion.id, to];
      if ((await sends.progressOf({ key }))?.isSent) continue;
      const mail: OutgoingMail = { key, origin: { purpose: "notice" }, to, subject, html };
      if (!(await deliver(occasion, mail, stopping))) isDelivered = false;
    }
    return isDelivered;
  };
}
