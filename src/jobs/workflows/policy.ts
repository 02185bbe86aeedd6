import { effectiveMode } from "../../../domain/access/modes.ts";
import type { AgentFacts, Policy } from "../../../domain/workflows/checklist.ts";
import { actionOf } from "../../../endpoints/endpoint.ts";
import { emailGetMessage } from "../../../endpoints/inbox-agent/email-get-message.ts";
import { inboxAgent } from "../../../endpoints/inbox-agent/index.ts";
import { emailReply } from "../../../endpoints/inbox-agent/mail/email-reply.ts";
import { mailboxesIn } from "../../config/mail.ts";
import { grantsOf } from "../../server/gate/permissions.ts";
import type { Runtime } from "../../server/runtime.ts";

export const READ = actionOf(inboxAgent, emailGetMessage);
const REPLY = actionOf(inboxAgent, emailReply);

/** What the configuration and the operators allow at this moment. */
export async function currentPolicy(runtime: Runtime): Promise<Policy> {
  const agents = new Map<string, AgentFacts>();
  for (const [name, { enabled, mailboxes }] of runtime.config.automation.agents) {
    const grants = await grantsOf(runtime, name);
    const [reading, replying] = [effectiveMode(READ, grants), effectiveMode(REPLY, grants)];
    agents.set(name, { isEnabled: enabled, mailboxes, reading, replying });
  }
  return { mailboxes: mailboxesIn(runtime.config), agents };
}
