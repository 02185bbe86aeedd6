import { effectiveMode } from "../../../domain/access/modes.ts";
import { INBOX_AGENT, type Run } from "../../../domain/runs/run.ts";
import { failed } from "../../../domain/tool-error.ts";
import {
  endRun,
  escalate,
  mailForAgent,
  resumeOpenPlans,
} from "../../../endpoints/inbox-agent/operations/runs.ts";
import type { InboxPorts } from "../../../endpoints/inbox-agent/ports.ts";
import { inboxConfig } from "../../operator/inbox.ts";
import { startAuditRecorder } from "../../server/gate/audit-recorder.ts";
import { toToolError } from "../../server/gate/boundary.ts";
import { runCommand } from "../../server/gate/command.ts";
import { grantsOf, noAccess } from "../../server/gate/permissions.ts";
import { inboxPorts } from "../../server/ports/inbox.ts";
import type { Runtime } from "../../server/runtime.ts";
import { listApprovals } from "../../store/access/approvals.ts";
import { takeLease } from "../../store/leases.ts";
import { requireRestoreConfirmed } from "../../store/restored.ts";
import { failAbandonedInboxRuns } from "../../store/runs/attempts.ts";
import type { Host } from "../host.ts";
import { asMailboxOperator } from "../session.ts";
import { READ } from "../workflows/policy.ts";
import { byConversation, resumePlan, rowOf, startAgent } from "./conversations.ts";

/** One pass over the inbox, by the schedule or by `inbox run`. */
export interface Round {
  readonly runs: readonly Run[];
  readonly awaitingApproval: number;
  readonly sentToReview: number;
}

/** `undefined`, with nothing done, while any process is at work on the inbox. */
export async function whileInboxIsFree<T>(
  { store }: Pick<Runtime, "store">,
  stopping: AbortSignal,
  work: (stopping: AbortSignal) => Promise<T>,
): Promise<T | undefined> {
  const lost = new AbortController();
  const lease = await takeLease(store, { name: "inbox run", onLost: () => lost.abort() });
  return lease && work(AbortSignal.any([stopping, lost.signal])).finally(lease.release);
}

/** Hold the inbox first. It throws if it could not finish, and then nothing is counted against any message. */
export async function runInbox(
  host: Host,
  callerId: "host" | "schedule",
  stopping: AbortSignal,
): Promise<Round> {
  const endpoint = callerId === "host" ? "cli" : "schedule";
  const auditRecorder = startAuditRecorder(host.runtime, {
    endpoint,
    tool: "inbox run",
    callerId,
    appId: null,
    tokenId: null,
  });
  try {
    const round = await handleMail(host, stopping);
    auditRecorder.note({ arguments: { runs: round.runs.length, sentToReview: round.sentToReview } });
    await auditRecorder.end({ outcome: "ok" });
    return round;
  } catch (error) {
    const cause = stopping.aborted
      ? failed("interrupted", "The run was stopped. The next one carries on from here.")
      : error;
    const { outcome, code } = toToolError(cause, false);
    await auditRecorder.end({ outcome, code, error: cause });
    throw cause;
  }
}

async function handleMail(host: Host, stopping: AbortSignal): Promise<Round> {
  const { runtime } = host;
  await requireRestoreConfirmed(runtime.store);
  const portsFor = inboxPorts(runtime, inboxConfig(runtime));
  async function withPorts<T>(work: (ports: InboxPorts) => Promise<T>): Promise<T> {
    await requireReading(runtime);
    return asMailboxOperator(runtime, stopping, (session) => work(portsFor(session)));
  }
  const startedAt = new Date().toISOString();
  await failAbandonedInboxRuns(runtime.store);
  const passedOver = await messagesAwaitingApproval(runtime);

  const runs = await withPorts((ports) =>
    resumeOpenPlans(ports, async (call, { id, conversationId }) => {
      stopping.throwIfAborted();
      return passedOver.has(id) ? undefined : resumePlan(host, conversationId, call);
    }),
  );
  const pending = (await withPorts(mailForAgent)).filter(({ message }) => !passedOver.has(message.id));
  for (const [conversationId, mail] of byConversation(pending)) {
    const rows = await withPorts((ports) => Promise.all(mail.map((each) => rowOf(each, ports))));
    runs.push(await startAgent(host, conversationId, rows, stopping));
  }

  const ended = runs.filter((run) => run !== undefined);
  const succeeded = ended.every(({ state }) => state === "completed");
  let sentToReview = 0;
  for (const messageId of await withPorts((ports) => endRun({ startedAt, succeeded, passedOver }, ports))) {
    const command = { name: "inbox escalate", writes: true, asMailboxOperator: true };
    // One that fails is in the audit, and is still overdue next time.
    sentToReview += await runCommand(runtime, command, (session) =>
      escalate(messageId, portsFor(session)),
    ).then(
      () => 1,
      () => 0,
    );
  }
  return { runs: ended, awaitingApproval: (await messagesAwaitingApproval(runtime)).size, sentToReview };
}

/** While an operator has shut the agent out, a model could do nothing, and the mail would be counted as overdue. */
async function requireReading(runtime: Runtime): Promise<void> {
  const ruling = effectiveMode(READ, await grantsOf(runtime, INBOX_AGENT));
  if (ruling.mode === "no_access") throw noAccess(READ, ruling);
}

/** An agent could only ask again. An approved read is the exception: it is waiting for the agent. */
async function messagesAwaitingApproval({ store }: Runtime): Promise<Set<unknown>> {
  const pending = await listApprovals(store, { agent: INBOX_AGENT, state: "pending" });
  const approved = await listApprovals(store, { agent: INBOX_AGENT, state: "approved" });
  const open = [...pending, ...approved.filter(({ plan }) => plan !== null)];
  return new Set(open.map((approval) => approval.arguments?.messageId));
}
