import { type Call, overdueReason, resumablePlans, withProgress } from "../../../domain/inbox/case.ts";
import type { Summary } from "../../../domain/inbox/message.ts";
import { checkpoint, openCase, sendToReview } from "../cases.ts";
import { needsHandling, type Unsettled, unsettledMail } from "../pending.ts";
import type { InboxPorts } from "../ports.ts";
import { holdSender } from "../reading.ts";

/** What a scheduled run does around the agent, with no model: resume, see what is new, and close the books. */

/**
 * Repeats every call that has begun to write and not finished. Give `call` the endpoint's gate, so that each is
 * checked, audited and leased like any other, and one that fails does not stop the rest.
 */
export async function resumeOpenPlans<Answer>(
  ports: InboxPorts,
  call: (call: Call, message: Summary) => Promise<Answer>,
): Promise<Answer[]> {
  const answers: Answer[] = [];
  for (const { message, caseRecord } of await unsettledMail(ports)) {
    for (const plan of resumablePlans(caseRecord)) {
      answers.push(
        await call({ tool: plan.tool, arguments: { ...plan.arguments, messageId: message.id } }, message),
      );
    }
  }
  return answers;
}

/** The pending messages that need the agent: those with no call to repeat. */
export async function mailForAgent(ports: InboxPorts): Promise<Unsettled[]> {
  return (await unsettledMail(ports)).filter(
    ({ caseRecord }) => caseRecord.state === "pending" && resumablePlans(caseRecord).length === 0,
  );
}

export interface RunEnd {
  /** Mail that came after this has not had its turn. */
  readonly startedAt: string;
  readonly succeeded: boolean;
  /** Ids of messages that were passed over, because a call of theirs waits for an approval. */
  readonly passedOver?: ReadonlySet<unknown>;
}

/** Counts the run against what is still pending, and gives the ids of the messages that are now overdue. */
export async function endRun(
  { startedAt, succeeded, passedOver }: RunEnd,
  ports: InboxPorts,
): Promise<string[]> {
  const { ledger } = ports;
  const hadItsTurn = (each: Unsettled): boolean =>
    needsHandling(each) && each.message.receivedAt <= startedAt && !passedOver?.has(each.message.id);
  await ledger.countRunAgainst(
    (await unsettledMail(ports)).filter(hadItsTurn).map(({ caseRecord }) => caseRecord.key),
  );
  if (succeeded) await ledger.saveSuccessfulRun(ports.now());
  const overdue = (await unsettledMail(ports)).filter(({ caseRecord }) =>
    overdueReason(caseRecord, ports.now()),
  );
  return overdue.map(({ message }) => message.id);
}

/** Sends an overdue message to manual review. It takes the sender's lease, so give each message its own session. */
export async function escalate(messageId: string, ports: InboxPorts): Promise<void> {
  const opened = await openCase(messageId, ports, ports.hold);
  const reason = overdueReason(opened.caseRecord, ports.now());
  if (reason) await sendToReview(opened, "run", reason, ports);
}

/** Gives a message the category of its case. It takes the sender's lease too. */
export async function markInOutlook(key: string, ports: InboxPorts): Promise<void> {
  const sender = (await ports.ledger.caseOf(key))?.personalData?.sender;
  if (sender !== undefined) await holdSender(sender, ports);
  const caseRecord = await ports.ledger.caseOf(key);
  if (caseRecord?.personalData)
    await checkpoint(
      withProgress({ ...caseRecord, personalData: caseRecord.personalData }, { isUnmarked: false }),
      ports,
    );
}
