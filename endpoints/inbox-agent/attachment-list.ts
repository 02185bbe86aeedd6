import { type SortedAttachment, sortAttachments } from "../../domain/inbox/attachments/passed-over.ts";
import { isScanPlaceholder, MOST_FILES, verdictFromListing } from "../../domain/inbox/attachments/verdict.ts";
import { oneLine } from "../../domain/inbox/firewall/characters.ts";
import type { Screened } from "../../domain/inbox/firewall/screen.ts";
import type { Message } from "../../domain/inbox/message.ts";
import type { InboxPorts } from "./ports.ts";

const LONGEST_NAME = 255;
const MOST_PARTS_READ = 8;
const LARGEST_PART_BYTES = 200_000;
const LONGEST_PART_TEXT = 400;

type Ports = Pick<InboxPorts, "mailbox" | "screen">;

/** A message's attachments as the agent is shown them: the files, and apart from them whatever is passed over. */
export async function attachmentList(message: Message, body: Screened, ports: Ports): Promise<object> {
  const sorted = sortAttachments(message.attachments, body.pictures);
  const files = sorted.filter(({ passedOver }) => !passedOver);
  // The largest come first, since they are the likeliest to have been meant.
  const others = sorted.filter(({ passedOver }) => passedOver).toSorted((a, b) => b.size - a.size);
  const bodyParts = others
    .filter(({ passedOver, size }) => passedOver === "body_part" && size <= LARGEST_PART_BYTES)
    .slice(0, MOST_PARTS_READ);

  const passedOver = await Promise.all(
    others.slice(0, MOST_FILES).map(async (part) => ({
      ...rowOf(part),
      reason: part.passedOver,
      text: bodyParts.includes(part) ? await textOf(part, message, body, ports) : undefined,
    })),
  );
  return {
    attachments: files.slice(0, MOST_FILES).map((file) => ({
      ...rowOf(file),
      ...(isScanPlaceholder(file)
        ? { verdict: "scanning" }
        : (verdictFromListing(file, files.length) ?? { verdict: "accept" })),
    })),
    attachmentsNotShown: Math.max(files.length - MOST_FILES, 0) || undefined,
    passedOver: passedOver.length > 0 ? passedOver : undefined,
    passedOverNotShown: others.length - passedOver.length || undefined,
  };
}

function rowOf({ id, name, size }: SortedAttachment): object {
  return { id, name: oneLine(name, LONGEST_NAME), size };
}

/** A piece of the body can hold a request. It is no evidence, because a forward brings the first author's along. */
async function textOf(
  part: SortedAttachment,
  message: Message,
  body: Screened,
  ports: Ports,
): Promise<string | undefined> {
  const content = new TextDecoder().decode(
    part.content ?? (await ports.mailbox.attachment(message.id, part.id)),
  );
  const kind = /\.txt$/i.test(part.name) ? "text" : "html";
  const screened = await ports.screen({
    from: message.from,
    subject: "",
    headers: new Map(),
    body: { kind, content },
  });
  const text = `${screened.text}\n${screened.doubtful}`.trim();
  return body.text.includes(text) ? undefined : oneLine(text, LONGEST_PART_TEXT);
}
