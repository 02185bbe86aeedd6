import { headersOf } from "../../domain/inbox/message.ts";
import type { StepAction, Workflow } from "../../domain/workflows/definition.ts";
import type { Arrival } from "../../domain/workflows/trigger.ts";

export const MAILBOX = "inbox@contoso.example";
export const IDENTITY = { ownAddresses: [MAILBOX], ownDomains: ["contoso.example"], trustedSealers: [] };

export function arrival(change: Partial<Arrival> = {}, headers: Record<string, string> = {}): Arrival {
  const all = { "Authentication-Results": "dmarc=pass header.from=fabrikam.example", ...headers };
  return {
    id: "m1",
    conversationId: "c1",
    internetMessageId: "1@fabrikam.example",
    receivedAt: "2027-01-05T10:00:00.000Z",
    from: { address: "member@fabrikam.example", name: "A Member" },
    recipients: [MAILBOX],
    subject: "Question about invoices",
    preview: "Hello",
    headers: headersOf(Object.entries(all).map(([name, value]) => ({ name, value }))),
    ...change,
  };
}

export const stepsOf = (...actions: StepAction[]) =>
  actions.map((action) => ({ action, agent: "analyst", prompt: "Look." }));

export function workflow(change: Partial<Workflow> = {}): Workflow {
  return {
    id: "w1",
    name: "support",
    version: 1,
    enabled: true,
    mailbox: MAILBOX,
    listeningSince: "2027-01-05T10:00:00.000Z",
    filters: {},
    steps: stepsOf("analyze"),
    ...change,
  };
}
