import {
  type Attachment,
  type Body,
  headerValue,
  isSmime,
  type Message,
  UNREAD,
} from "../../../domain/inbox/message.ts";
import type { Mailbox } from "../../../endpoints/inbox-agent/ports.ts";
import { unwrapSmime } from "./inspect.ts";

/** A larger one would not fit in one answer from Microsoft. */
const LARGEST_SMIME_BYTES = 63 * 2 ** 20;

/**
 * Graph shows signed mail as one attachment, `smime.p7m`, that holds the real files and perhaps the only copy of the
 * text. This mailbox shows what is inside, for one more request. Other mail costs nothing more.
 */
export function withSignedMailUnwrapped(mailbox: Mailbox, signal: AbortSignal): Mailbox {
  async function unwrapped(message: Message, wrapper: Attachment): Promise<Message> {
    const inside =
      wrapper.size > LARGEST_SMIME_BYTES
        ? "unreadable"
        : await unwrapSmime(await mailbox.attachment(message.id, wrapper.id), signal);
    if (inside === "encrypted") return { ...message, isEncrypted: true };
    if (inside === "unreadable") return { ...message, body: UNREAD };

    // Anyone can attach a signed mail that someone else wrote. Its text is then not the sender's own.
    const isWholeMail =
      message.attachments.length === 1 &&
      !headerValue(message.headers, "content-type")?.startsWith("multipart/mixed");
    const parts = isWholeMail ? inside.attachments : [...inside.attachments, bodyPart(inside.body)];
    return {
      ...message,
      body: isWholeMail ? inside.body : message.body,
      attachments: message.attachments.flatMap((attachment) =>
        attachment === wrapper
          ? parts.map((part, at) => ({ ...part, id: `${wrapper.id}.${at}` }))
          : attachment,
      ),
    };
  }

  return {
    ...mailbox,
    async message(id) {
      const message = await mailbox.message(id);
      const wrapper = message?.attachments.find(isSmime);
      return message && wrapper ? unwrapped(message, wrapper) : message;
    },
  };
}

/** Named as Exchange names a piece of text that is not the body. */
function bodyPart({ kind, content: text }: Body): Omit<Attachment, "id"> {
  const content = Buffer.from(text);
  const [name, contentType] =
    kind === "html" ? ["ATT00000.htm", "text/html"] : ["ATT00000.txt", "text/plain"];
  return { name, contentType, size: content.length, isInline: false, kind: "file", content };
}
