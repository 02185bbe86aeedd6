import type { Case, OpenCase } from "../../../domain/inbox/case.ts";
import type { Question } from "../../../domain/inbox/gates.ts";
import type { Summary } from "../../../domain/inbox/message.ts";
import type { InboxPorts } from "../ports.ts";

export interface EarlierCase {
  readonly caseRecord: OpenCase;
  readonly question: Question;
}

/** The case whose question this message answers: the same requester's, in the same thread, and still open. */
export async function earlierCase(
  message: Summary,
  current: Case,
  { notes, ledger }: InboxPorts,
): Promise<EarlierCase | undefined> {
  const asked = await notes.get("question", [message.conversationId, message.from.address]);
  if (asked === undefined || asked.caseKey === current.key) return undefined;
  const caseRecord = await ledger.caseOf(asked.caseKey);
  if (caseRecord?.personalData === undefined || caseRecord.receivedAt > message.receivedAt) return undefined;

  const isOpen =
    (caseRecord.state === "waiting" || caseRecord.state === "review") &&
    Object.keys(caseRecord.progress.questions).length > 0;
  const isLinked = current.personalData?.answers === caseRecord.key;
  return isOpen || isLinked
    ? { caseRecord: { ...caseRecord, personalData: caseRecord.personalData }, question: asked.question }
    : undefined;
}
