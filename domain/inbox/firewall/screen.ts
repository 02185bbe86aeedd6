import type { Message } from "../message.ts";
import { visibleCharacters } from "./characters.ts";
import { type Image, type Rendering, render } from "./html.ts";
import { PastLimit, requireWithin } from "./limits.ts";
import { type Halves, splitHistory } from "./quotes.ts";
import { signatureStart } from "./signature.ts";

/** A body, with what its mail says of where it came from. */
export type Screenable = Pick<Message, "body" | "from" | "subject" | "headers">;

/** One showing of a `cid:` image. A hidden image, or one used as a background, has none. */
export interface Picture extends Image {
  readonly place: "new" | "signature" | "history";
}

/** A body that has passed the content firewall. */
export interface Screened extends Halves {
  readonly pictures: readonly Picture[];
  readonly hadHiddenText: boolean;
  /** False when the body is too large or too intricate to tell what a reader sees. Both halves are then empty. */
  readonly isReadable: boolean;
}

export function screen({ body, from }: Screenable): Screened {
  try {
    requireWithin("bodyCharacters", body.isUnread ? Number.POSITIVE_INFINITY : body.content.length);
    const { lines, images, hadHiddenText } =
      body.kind === "html" ? render(body.content) : plain(body.content);
    const { quoted, ...halves } = splitHistory(lines);
    const signedAt = images.length > 0 ? signatureStart(lines, (at) => !quoted[at], from) : 0;
    const pictures = images.map(({ line, isQuoted, isSignature, ...image }): Picture => {
      if (isQuoted || quoted[line]) return { ...image, place: "history" };
      return { ...image, place: isSignature || line >= signedAt ? "signature" : "new" };
    });
    return { ...halves, pictures, hadHiddenText, isReadable: true };
  } catch (error) {
    if (error instanceof PastLimit)
      return { text: "", history: "", pictures: [], hadHiddenText: false, isReadable: false };
    throw error;
  }
}

function plain(content: string): Rendering {
  const lines = visibleCharacters(content).split("\n");
  requireWithin("lines", lines.length);
  return { lines: lines.map((text) => ({ text, isQuoted: false })), images: [], hadHiddenText: false };
}
