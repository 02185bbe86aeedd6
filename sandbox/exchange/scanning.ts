import type { World } from "../world.ts";
import {
  type Attachment,
  type Content,
  exchangeId,
  type Mailbox,
  type Message,
  move,
  touch,
} from "./mailbox.ts";

// Safe Attachments with Dynamic Delivery: the mail arrives with a placeholder, and its files follow.

/** Microsoft's support pages give the first shape, and reports from Graph's users the second name. */
export function beingScanned(content: Content, { unverified }: World): Content {
  const shape = unverified.scanPlaceholderIsItem
    ? ({ kind: "item", name: "ATP Scan In Progress", contentType: null } as const)
    : ({ kind: "file", name: "Safe Attachments Scan In Progress", contentType: "message/rfc822" } as const);
  const placeholder: Attachment = {
    ...shape,
    id: exchangeId("AAMkAG", 120),
    contentId: null,
    isInline: false,
    bytes: Buffer.from("Subject: Scan in progress\r\n\r\nYour attachments are being scanned."),
  };
  return { ...content, attachments: [placeholder], heldForScan: content.attachments };
}

export function finishScan(mailbox: Mailbox, message: Message, { unverified }: World): Message {
  message.attachments = message.heldForScan ?? message.attachments;
  message.heldForScan = undefined;
  touch(mailbox, message);
  return unverified.scanReplacesMessage ? move(mailbox, message, message.folder, false) : message;
}
