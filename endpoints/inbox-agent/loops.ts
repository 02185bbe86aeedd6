import { DAY_MS } from "../../domain/contracts/day.ts";
import { weakSignalOf } from "../../domain/inbox/automated.ts";
import type { OpenCase } from "../../domain/inbox/case.ts";
import type { Envelope, SentMail } from "../../domain/inbox/message.ts";
import type { InboxPorts } from "./ports.ts";

/**
 * Whether replying could keep a loop with an auto-responder going. Every turn of a loop follows a mail of ours, so
 * mail that only looks like an automatic reply is acted on when it follows none. `Precedence: bulk` outside a list
 * asks for no automatic reply at all (RFC 3834). Work that has begun, or that an operator sent back, goes on.
 */
export async function risksLoop(
  message: Envelope,
  { progress, personalData }: OpenCase,
  sentInThread: readonly SentMail[],
  { outbox }: InboxPorts,
): Promise<boolean> {
  const signal = weakSignalOf(message);
  const hasBegun = personalData.plans.length > 0 || Object.keys(progress.steps).length > 0;
  if (!signal?.mayBeAutoReply || hasBegun || progress.reopenedAt !== undefined) return false;
  if (signal.kind === "bulk" || sentInThread.length > 0) return true;
  const since = new Date(Date.parse(message.receivedAt) - DAY_MS).toISOString();
  return (await outbox.count({ purpose: "reply", to: message.from.address, since })) > 0;
}
