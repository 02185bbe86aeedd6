import { claimed, isTaken } from "../../../domain/workflows/claim.ts";
import { replies } from "../../../domain/workflows/definition.ts";
import { admit } from "../../../domain/workflows/occurrence.ts";
import {
  type Arrival,
  conversationKey,
  threadPosition,
  triggerOf,
  workflowsStartedBy,
} from "../../../domain/workflows/trigger.ts";
import { holdSender, knownSenders, triage } from "../../../endpoints/inbox-agent/reading.ts";
import type { Session } from "../../microsoft/session.ts";
import type { Runtime } from "../../server/runtime.ts";
import { inboxLedger } from "../../store/inbox/ledger.ts";
import type { Store } from "../../store/store.ts";
import { listWorkflows } from "../../store/workflows/definitions.ts";
import { markSeen } from "../../store/workflows/feeds.ts";
import { addOccurrence } from "../../store/workflows/occurrences.ts";
import type { WatchedMailbox } from "./mailboxes.ts";

/**
 * Judges new messages, oldest first, once and for all. Their occurrences, the claims on them and whatever
 * `alongWith` stores are one transaction.
 */
export async function recordArrivals(
  { store, config }: Runtime,
  mailbox: WatchedMailbox,
  session: Session,
  arrivals: readonly Arrival[],
  alongWith: (transaction: Store) => Promise<void>,
): Promise<void> {
  const ports = mailbox.portsOf(session);
  // Read after the messages were, so a workflow that was enabled before one of them came is among these.
  const workflows = await listWorkflows(store, { listeningTo: mailbox.address });
  const known = await knownSenders(arrivals, ports);
  const judged = arrivals.map((arrival) => ({
    arrival,
    matching: workflowsStartedBy(arrival, workflows, ports.settings, known),
  }));
  const inbox = mailbox.hasInboxAgent ? config.inbox : undefined;
  const contested = inbox ? judged.filter(({ matching }) => matching.some(replies)) : [];
  // The inbox agent holds the same lease while it acts on a sender's mail.
  for (const sender of contested.map(({ arrival }) => arrival.from.address).toSorted()) {
    await holdSender(sender, ports);
  }

  const now = new Date().toISOString();
  await store.db.transaction().execute(async (db) => {
    const transaction = { ...store, db };
    const ledger = inbox && inboxLedger(transaction, inbox);
    for (const [index, { arrival, matching }] of judged.entries()) {
      const opened = triage(arrival, ports, known);
      const isNew = await markSeen(transaction, mailbox.address, [arrival.id, opened.key]);
      if (!isNew || matching.length === 0) continue;

      const caseRecord = (await ledger?.caseOf(opened.key)) ?? opened;
      const trigger = triggerOf(arrival, mailbox.address, ports.settings);
      const placement = {
        conversation: conversationKey(arrival),
        position: `${threadPosition(arrival)} ${now} ${String(index).padStart(4, "0")}`,
      };
      for (const admission of admit(matching, trigger, isTaken(caseRecord))) {
        const { claims } = admission;
        if (claims) await ledger?.save(claimed(caseRecord, trigger, now));
        await addOccurrence(transaction, admission, { trigger, caseKey: caseRecord.key, claims }, placement);
      }
    }
    await alongWith(transaction);
  });
}
