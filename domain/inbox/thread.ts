import { type Envelope, headerValue, type SentMail, type Summary } from "./message.ts";
import { isImplemented, type Register } from "./register.ts";

/** What the ledger recorded when the inbox agent sent a mail. */
export interface Origin {
  readonly purpose: "reply" | "invitation" | "notice" | "free_text" | "draft";
  readonly groupId?: string | undefined;
}

export interface ThreadMail extends SentMail {
  /** Absent when a person sent it. */
  readonly origin: Origin | undefined;
}

/**
 * Whether a person has written back to the sender, perhaps with an agent's draft. Forwarding the mail does
 * not count. Nor do the server's own replies, since the ledger records which message each of them answered.
 */
export function isAnsweredByPerson(
  message: Summary,
  thread: readonly ThreadMail[],
  reopenedAt = "",
): boolean {
  return thread.some(
    ({ origin, sentAt, recipients }) =>
      (origin === undefined || origin.purpose === "draft") &&
      sentAt >= message.receivedAt &&
      sentAt > reopenedAt &&
      recipients.includes(message.from.address),
  );
}

/** The groups that invitations in this thread were for. It reads Sent Items, because a sender can fake quoted text. */
export function invitedGroupIds(thread: readonly ThreadMail[], register: Register): string[] {
  const ids = thread.flatMap(({ origin, subject }) => {
    if (origin !== undefined) return origin.groupId ?? [];
    const isMatch = (expected: string): boolean => expected.toLowerCase() === subject.trim().toLowerCase();
    return register
      .filter((group) => isImplemented(group) && isMatch(group.invitation.subject))
      .map(({ id }) => id);
  });
  return [...new Set(ids)];
}

/** Whether a message replies to this very mail, and not just to one in its thread. */
export function repliesTo({ headers }: Envelope, { internetMessageId }: Envelope): boolean {
  const parents = (headerValue(headers, "in-reply-to") ?? headerValue(headers, "references"))?.match(
    /[^<>\s]+@[^<>\s]+/g,
  );
  return parents?.at(-1) === internetMessageId.toLowerCase();
}
