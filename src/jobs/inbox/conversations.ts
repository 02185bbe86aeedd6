import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Mode } from "../../../domain/access/modes.ts";
import type { Call } from "../../../domain/inbox/case.ts";
import { conversationPrompt, type PendingRow } from "../../../domain/runs/prompt.ts";
import { INBOX_AGENT, type Run } from "../../../domain/runs/run.ts";
import { earlierCase } from "../../../endpoints/inbox-agent/cases.ts";
import type { Unsettled } from "../../../endpoints/inbox-agent/pending.ts";
import type { InboxPorts } from "../../../endpoints/inbox-agent/ports.ts";
import { SKILL_FOLDER } from "../../config/harness.ts";
import { inboxConfig } from "../../operator/inbox.ts";
import { runCaller } from "../../server/auth/run-token.ts";
import type { Runtime } from "../../server/runtime.ts";
import { createRun, readRun } from "../../store/runs/runs.ts";
import type { Host } from "../host.ts";
import { advanceRun, settle, startRun } from "../runner/advance.ts";

const ACTIONS = ["add_participants", "store_source_material", "reply_access_guidance", "close_message"];

/** No listing, which would show other senders' subjects, and no free-text mail. */
const LIMITS = Object.fromEntries(
  ["email_get_message", ...ACTIONS].map((tool): [string, Mode] => [tool, "allow"]),
);

/** Each conversation's mail, in the order of its oldest message. */
export function byConversation(unsettled: readonly Unsettled[]): Map<string, Unsettled[]> {
  const conversations = new Map<string, Unsettled[]>();
  for (const each of unsettled) {
    const mail = conversations.get(each.message.conversationId) ?? [];
    mail.push(each);
    conversations.set(each.message.conversationId, mail);
  }
  return conversations;
}

export async function rowOf({ message, caseRecord }: Unsettled, ports: InboxPorts): Promise<PendingRow> {
  const answers = (await earlierCase(message, caseRecord, ports))?.caseRecord.personalData.messageId;
  return {
    id: message.id,
    answers,
    vouchedFor: caseRecord.progress.isVouchedFor,
    lastAction: caseRecord.action,
  };
}

/** Repeats a call that has begun to write and not finished. It is a run like any other, but has no model. */
export async function resumePlan(
  { runtime, gate }: Host,
  conversationId: string,
  call: Call,
): Promise<Run | undefined> {
  const operator = await runtime.unattended.prove();
  const id = await recordRun(runtime, conversationId, "");
  const created = await readRun(runtime.store, id);
  const run = created?.content && (await startRun(runtime, created, created.content));
  if (run === undefined) return created;
  const { toolError } = await gate.call(runCaller(operator, run), {
    name: call.tool,
    arguments: call.arguments,
  });
  await settle(
    runtime,
    run,
    toolError?.outcome === "failed" ? { state: "failed", code: toolError.code } : { state: "completed" },
  );
  return readRun(runtime.store, id);
}

export async function startAgent(
  host: Host,
  conversationId: string,
  rows: readonly PendingRow[],
  stopping: AbortSignal,
): Promise<Run | undefined> {
  await host.runtime.unattended.prove();
  const skill = await readFile(join(SKILL_FOLDER, "SKILL.md"), "utf8");
  const id = await recordRun(host.runtime, conversationId, conversationPrompt(skill, rows));
  await advanceRun(host, id, stopping);
  return readRun(host.runtime.store, id);
}

async function recordRun(runtime: Runtime, conversationId: string, prompt: string): Promise<string> {
  const id = randomUUID();
  const scope = { account: inboxConfig(runtime).mailbox, conversationId };
  // An approval is bound to its arguments too, and so to one message of the conversation.
  const approvalOwner = `inbox ${scope.account} ${scope.conversationId}`;
  const goal = { kind: "ruling", tools: ACTIONS } as const;
  await createRun(
    runtime.store,
    { id, agent: INBOX_AGENT, prompt, limits: LIMITS, scope, approvalOwner, goal },
    "inbox",
  );
  return id;
}
