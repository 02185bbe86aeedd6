import { authenticate } from "../inbox/authentication.ts";
import { automationOf, weakSignalOf } from "../inbox/automated.ts";
import type { Case } from "../inbox/case.ts";
import { oneLine } from "../inbox/firewall/characters.ts";
import type { Envelope, OwnNames } from "../inbox/message.ts";
import { refused, type ToolError } from "../tool-error.ts";
import { CLAIMED, isTaken } from "../workflows/claim.ts";

const LONGEST_SUBJECT = 255;

/** The key of the one free-text reply that a message can get. */
export function answerKey({ key }: Pick<Case, "key">): string[] {
  return ["answer", key];
}

export function replySubject(subject: string): string {
  return `RE: ${oneLine(subject, LONGEST_SUBJECT).replace(/^re: */i, "")}`.trim();
}

/** Only a person whose address is authenticated gets a reply. */
export function requireHumanSender(message: Envelope, { state, progress }: Case, own: OwnNames): void {
  if (
    state === "automated" ||
    automationOf(message, own.ownAddresses) ||
    weakSignalOf(message)?.mayBeAutoReply
  ) {
    throw refused("automated_mail", "Mail that may be automated, and our own, gets no reply. Leave it.");
  }
  const authentication = authenticate(message, own);
  if (authentication === "fail" || (authentication === "none" && !progress.isVouchedFor)) {
    throw refused(
      "sender_not_authenticated",
      "Nothing confirms that the mail comes from its From address, so it gets no reply. An operator can vouch for its sender.",
    );
  }
}

/** Only one party answers a message. `isAssigned`: the caller is the run that was started to answer it. */
export function requireUnclaimed(caseRecord: Case, isAssigned: boolean): void {
  if (caseRecord.state === "answered" && caseRecord.reason === CLAIMED) {
    if (!isAssigned)
      throw refused("already_answered", "A workflow is answering this message, so this text was not sent.");
  } else if (caseRecord.state === "review") {
    throw refused("in_review", "This message is in manual review, so this text was not sent.");
  } else if (isTaken(caseRecord)) {
    throw alreadyAnswered();
  }
}

export function alreadyAnswered(): ToolError {
  return refused("already_answered", "This message has an answer already, so this text was not sent.");
}
