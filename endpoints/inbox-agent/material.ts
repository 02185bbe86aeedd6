import { refusedAt } from "../../domain/inbox/action-gates.ts";
import { isPassedOver, type Verdict, verdictUnopened } from "../../domain/inbox/attachments/verdict.ts";
import type { Case } from "../../domain/inbox/case.ts";
import type { Message } from "../../domain/inbox/message.ts";
import { confirmPassage } from "../../domain/inbox/passage.ts";
import type { InboxPorts } from "./ports.ts";
import { allEvidence, type Request } from "./request.ts";

/** An attachment or a passage of text that the requester sent. */
export interface Material {
  /** The same for every copy of the message, whatever ids Exchange gives it. */
  readonly digest: string;
  readonly name: string;
  /** The verdict, where the listing is enough for one. */
  readonly unopened: Verdict | undefined;
  readonly bytes: () => Promise<Uint8Array>;
}

interface Attached extends Material {
  readonly id: string;
  readonly isPassedOver: boolean;
}

export interface Selection {
  readonly attachmentIds?: readonly string[] | undefined;
  readonly text?: string | undefined;
}

export function stepKey({ digest }: Material, groupId: string): string {
  return `${digest} ${groupId}`;
}

/** What the call points to. Beside a `text`, an empty list of attachments means none; otherwise it means all. */
export function selectMaterial(
  { attachmentIds, text }: Selection,
  request: Request,
  ports: InboxPorts,
): Material[] {
  const attached = attachedTo(request, ports);
  if (attachmentIds?.some((id) => !attached.some((each) => each.id === id))) {
    const advice =
      "attachmentIds has an id that is not this message's. Take ids from email_get_message, or leave it out for all.";
    throw refusedAt("plan_validation", "not_found", advice);
  }
  const passages = text?.trim() ? [passage(text, request, ports)] : [];
  const isAll = attachmentIds === undefined || (attachmentIds.length === 0 && passages.length === 0);
  const material = [
    ...attached.filter((each) => (isAll ? !each.isPassedOver : attachmentIds.includes(each.id))),
    ...passages,
  ];
  if (material.length > 0) return material;
  const advice =
    "The message has no attachments. Pass a passage of its text, or close it. Links are never followed.";
  throw refusedAt("plan_validation", "nothing_to_store", advice);
}

export function hasFilesLeft(request: Request, { progress }: Case, ports: InboxPorts): boolean {
  const dealtWith = new Set(Object.keys(progress.steps).map((key) => key.split(" ", 1)[0]));
  return attachedTo(request, ports).some(
    ({ digest, unopened, isPassedOver }) => !isPassedOver && unopened === undefined && !dealtWith.has(digest),
  );
}

function attachedTo({ message, caseRecord, earlier }: Request, ports: InboxPorts): Attached[] {
  const own = attachmentsOf(message, caseRecord, ports);
  return earlier ? [...attachmentsOf(earlier.message, earlier.caseRecord, ports), ...own] : own;
}

function attachmentsOf(
  { id: messageId, attachments }: Message,
  { key }: Case,
  { ledger, mailbox }: InboxPorts,
): Attached[] {
  const fileCount = attachments.filter((attachment) => !isPassedOver(attachment)).length;
  return attachments.map((attachment, position) => ({
    id: attachment.id,
    digest: ledger.digest("attachment", key, String(position), attachment.name),
    name: attachment.name,
    isPassedOver: isPassedOver(attachment),
    unopened: verdictUnopened(attachment, fileCount),
    bytes: () => mailbox.attachment(messageId, attachment.id),
  }));
}

function passage(proposed: string, request: Request, { ledger }: InboxPorts): Material {
  const text = confirmPassage(proposed, allEvidence(request));
  return {
    digest: ledger.digest("passage", text),
    name: `Email text ${request.message.receivedAt.slice(0, 10)}.txt`,
    unopened: undefined,
    bytes: async () => new TextEncoder().encode(`${text}\n`),
  };
}
