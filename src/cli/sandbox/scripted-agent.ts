// A script, and not a model: it goes by a few fixed words and ignores the operator's instructions. It lets a
// run be tried without a model key, and reaches the server just as a model would, with its run's own token.
import { text } from "node:stream/consumers";
import { z } from "zod";
import { APPROVED_LABEL, PENDING_LABEL } from "../../../domain/runs/prompt.ts";
import { INBOX_AGENT } from "../../../domain/runs/run.ts";
import { STEP_ACTIONS } from "../../../domain/workflows/definition.ts";
import { LABELS } from "../../../domain/workflows/prompt.ts";
import { connectMcp } from "../../server/mcp.ts";

const DRAFT =
  "Thank you for your question. We have it, and will come back to you.\n\n" +
  "This text comes from the sandbox's scripted agent. No model wrote it.";

const prompt = (await text(process.stdin)).split("\n");
const client = await connectMcp(process.env.GATEHOUSE_MCP_URL ?? "", process.env.GATEHOUSE_MCP_TOKEN ?? "");
console.log(await (process.env.GATEHOUSE_AGENT === INBOX_AGENT ? conversation() : workflowStep()));
await client.close();

async function workflowStep(): Promise<string> {
  const { action } = labelled(LABELS.step, z.object({ action: z.enum(STEP_ACTIONS) }));
  const message = labelled(LABELS.trigger, z.object({ account: z.string(), messageId: z.string() }));
  // Reading again would ask for another approval.
  const approved = labelled(APPROVED_LABEL, z.object({ result: z.unknown() }).optional());
  const { authentication, untrusted } = z
    .object({ authentication: z.string(), untrusted: z.object({ text: z.string() }) })
    .parse(approved?.result ?? (await call("email_get_message", message)));

  switch (action) {
    case "analyze":
      return `[scripted] Sender authentication: ${authentication}. They wrote: ${untrusted.text.slice(0, 200)}`;
    case "draft_reply":
      return DRAFT;
    case "review_and_reply": {
      const reply = { ...message, text: labelled(LABELS.handoff, z.string().default(DRAFT)) };
      const { outcome } = z.object({ outcome: z.string() }).parse(await call("email_reply", reply));
      return `[scripted] email_reply answered ${outcome}.`;
    }
  }
}

async function conversation(): Promise<string> {
  const rows = labelled(PENDING_LABEL, z.array(z.object({ id: z.string() })));
  const shape = z.object({
    untrusted: z.object({ text: z.string(), attachments: z.array(z.unknown()).default([]) }),
  });
  // The server refuses to act on a message while a later one is unread.
  const mail = [];
  for (const { id: messageId } of rows)
    mail.push({ messageId, ...shape.parse(await call("email_get_message", { messageId })).untrusted });

  for (const { messageId, text, attachments } of mail) {
    const participants = text
      .split(/[\s<>(),;]+/)
      .filter((word) => word.includes("@"))
      .map((word) => word.replace(/\.$/, ""));
    const asksToAdd = /\badd\b/i.test(text);
    if (asksToAdd) await call("add_participants", { messageId, participants });
    if (attachments.length > 0) await call("store_source_material", { messageId });
    if (asksToAdd || attachments.length > 0) continue;
    await (/\bblock/i.test(text)
      ? call("reply_access_guidance", { messageId })
      : call("close_message", { messageId, reason: "manual_review" }));
  }
  return `[scripted] Messages looked at: ${rows.length}.`;
}

function labelled<Value>(label: string, shape: z.ZodType<Value>): Value {
  const line = prompt.findLast((each) => each.startsWith(label));
  return shape.parse(line && JSON.parse(line.slice(label.length)));
}

async function call(name: string, input: Record<string, unknown>): Promise<unknown> {
  return (await client.callTool({ name, arguments: input })).structuredContent;
}
