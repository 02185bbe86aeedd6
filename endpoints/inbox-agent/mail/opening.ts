import type { Case } from "../../../domain/inbox/case.ts";
import type { Message } from "../../../domain/inbox/message.ts";
import { currentCase, knownSenders, messageId, triage } from "../reading.ts";
import type { Account, AgentPorts } from "./ports.ts";
import { messageToAnswer } from "./reach.ts";

export const anyMessageId = messageId.describe("An id from a listing, a search or your prompt.");

export interface OpenMessage {
  readonly message: Message;
  /** What the inbox agent's ledger says of it. In another mailbox the case is always a fresh one. */
  readonly caseNow: () => Promise<Case>;
}

export async function openMessage(id: string, account: Account, ports: AgentPorts): Promise<OpenMessage> {
  const message = await messageToAnswer(id, account, ports);
  return {
    message,
    caseNow: async () =>
      account.hasInboxAgent
        ? currentCase(message, ports)
        : triage(message, ports, await knownSenders([message], ports)),
  };
}
