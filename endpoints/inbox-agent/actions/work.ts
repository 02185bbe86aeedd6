import { DAY_MS } from "../../../domain/contracts/day.ts";
import { categoryOf, type OpenCase, type Progress, withSteps } from "../../../domain/inbox/case.ts";
import type { Gate } from "../../../domain/inbox/gates.ts";
import type { Message } from "../../../domain/inbox/message.ts";
import { type ToolError, waiting } from "../../../domain/tool-error.ts";
import type { InboxPorts } from "../ports.ts";
import type { Opened } from "./request.ts";

/** An action under way: its case as last recorded, and the gate it has come to. */
export interface Work {
  readonly message: Message;
  readonly ports: InboxPorts;
  caseRecord: OpenCase;
  gate: Gate;
}

export function workOn({ message, caseRecord }: Opened, ports: InboxPorts): Work {
  return { message, ports, caseRecord, gate: "bounded_execution" };
}

export async function record(work: Work, caseRecord: OpenCase): Promise<void> {
  await work.ports.ledger.save(caseRecord);
  work.caseRecord = caseRecord;
}

export function recordSteps(work: Work, steps: Progress["steps"]): Promise<void> {
  return record(work, withSteps(work.caseRecord, steps));
}

/** The category goes first: if it cannot be set, the ledger still shows something left to do. */
export async function checkpoint(caseRecord: OpenCase, { mailbox, ledger }: InboxPorts): Promise<void> {
  await mailbox.categorise(caseRecord.personalData.messageId, categoryOf(caseRecord));
  await ledger.save(caseRecord);
}

/**
 * Replies to the authenticated sender, once for each matter. The HTML is always the renderer's, which
 * is what puts the AI notice in it.
 */
export async function reply(work: Work, matter: readonly string[], html: string): Promise<void> {
  const { outbox, settings } = work.ports;
  const to = work.message.from.address;
  const key = ["reply", work.caseRecord.key, ...matter];
  work.gate = "reply_and_checkpoint";
  if (!(await isWithinReplyLimit(work)) && !(await outbox.knows(key)))
    throw replyLimit(settings.repliesPerDay);
  await outbox.send({ key, origin: { purpose: "reply" }, to, html, inReplyTo: work.message.id });
}

export async function isWithinReplyLimit({ message, ports }: Work): Promise<boolean> {
  const since = new Date(Date.parse(ports.now()) - DAY_MS).toISOString();
  const replies = await ports.outbox.count({ purpose: "reply", to: message.from.address, since });
  return replies < ports.settings.repliesPerDay;
}

function replyLimit(most: number): ToolError {
  return waiting(
    "reply_limit",
    `This sender has had ${most} replies in 24 hours. A later run sends this one.`,
  );
}
