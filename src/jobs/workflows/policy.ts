import { type Action, effectiveMode } from "../../../domain/access/modes.ts";
import type { AgentFacts, Policy } from "../../../domain/workflows/checklist.ts";
import { mailboxesIn } from "../../config/mail.ts";
import { grantsOf } from "../../server/gate/permissions.ts";
import type { Runtime } from "../../server/runtime.ts";

export const READ: Action = { name: "email_get_message", connector: "workspace", writes: false };
const REPLY: Action = { name: "email_reply", connector: "mail", writes: true };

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
