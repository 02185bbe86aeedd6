import type { Message } from "../message.ts";
import { type Part, partsOf } from "./history/parts.ts";
import { type Image, type Rendering, render } from "./html.ts";
import { PastLimit, requireWithin } from "./limits.ts";
import { type Line, plainLines } from "./lines.ts";
import { originOf, topicOf } from "./origin.ts";
import { signatureStart } from "./signature.ts";

/** A body, with what its mail says of where it came from. */
export type Screenable = Pick<Message, "body" | "from" | "subject" | "headers">;

/** One showing of a `cid:` image. A hidden image, or one used as a background, has none. */
export interface Picture extends Image {
  readonly place: "new" | "signature" | "history";
}

/** Every line that a reader may see is in exactly one of these. */
export interface Texts {
  /** What the sender wrote this time, signature and postscript included. Only this is evidence. */
  readonly text: string;
  /** Text that may be someone else's, or that a reader may not see as written. */
  readonly doubtful: string;
  /** Quoted and forwarded mail. */
  readonly history: string;
}

/** A body that has passed the content firewall. */
export interface Screened extends Texts {
  readonly pictures: readonly Picture[];
  /** How much text was removed because no reader sees it, spaces aside. */
  readonly hiddenCharacters: number;
  /** False when the body is too large or too complex to tell what a reader sees. All else is then empty. */
  readonly isReadable: boolean;
}

export function screen(mail: Screenable): Screened {
  try {
    return read(mail);
  } catch (error) {
    if (!(error instanceof PastLimit)) throw error;
    return { text: "", doubtful: "", history: "", pictures: [], hiddenCharacters: 0, isReadable: false };
  }
}

function read(mail: Screenable): Screened {
  const { kind, content, isUnread } = mail.body;
  requireWithin("bodyCharacters", isUnread ? Number.POSITIVE_INFINITY : content.length);
  const { lines, images, hiddenCharacters }: Rendering =
    kind === "html" ? render(content) : { lines: plainLines(content), images: [], hiddenCharacters: 0 };
  const parts = partsOf(lines, { origin: originOf(mail), topic: topicOf(mail.subject), sender: mail.from });

  const signedAt = images.length > 0 ? signatureStart(lines, (at) => parts[at] === "new", mail.from) : 0;
  const pictures = images.map(({ line, isSignature, ...image }): Picture => {
    if (parts[line] === "history") return { ...image, place: "history" };
    return { ...image, place: isSignature || line >= signedAt ? "signature" : "new" };
  });
  return {
    text: textOf("new", lines, parts),
    doubtful: textOf("doubtful", lines, parts),
    history: textOf("history", lines, parts),
    pictures,
    hiddenCharacters,
    isReadable: true,
  };
}

function textOf(wanted: Part, lines: readonly Line[], parts: readonly Part[]): string {
  if (!parts.includes(wanted)) return "";
  // A line of another part leaves a gap, so that words on either side of it are not read as one phrase.
  return lines
    .map(({ text }, at) => (parts[at] === wanted ? text.trimEnd() : ""))
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}
