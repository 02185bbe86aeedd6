import { RIGHT_TO_LEFT_OVERRIDE, visibleCharacters } from "./characters.ts";
import { LIMITS, requireWithin } from "./limits.ts";

/**
 * What a mail's markup says of a line. A `wrapper` is where a mail program puts history, and where people also
 * type. An `attribution` introduces history, and `rest` is everything below the program's own dividing line.
 */
export type Markup = "none" | "wrapper" | "attribution" | "quote" | "rest";

export interface Line {
  readonly text: string;
  readonly markup: Markup;
  /** Whether a reader may not see some of it as written. */
  readonly isDoubtful: boolean;
  /** Whether a horizontal rule or a border is drawn above it. */
  readonly isBelowRule?: boolean;
}

/** Samsung and Yahoo run a forward into the line above: "Thanks-------- Original message --------From: ...". */
const RUN_IN_TITLE = /(?<=[^->\s] {0,8})-{4,20} ?\p{L}[^-\n]{3,60}-{4,20} ?\p{L}[\p{L} ]{0,24}[:：]/gu;

export function plainLines(content: string): Line[] {
  const written = content
    .split(/\r\n?|[\n\u0085\u2028\u2029]/, LIMITS.lines + 1)
    .flatMap((line) =>
      line.includes("----") && !line.startsWith(">") ? line.replace(RUN_IN_TITLE, "\n$&").split("\n") : line,
    );
  requireWithin("lines", written.length);
  return written.map((line) => ({
    text: visibleCharacters(line),
    markup: "none",
    isDoubtful: line.includes(RIGHT_TO_LEFT_OVERRIDE),
  }));
}

/** Collects the text of an HTML mail into lines. */
export class LineWriter {
  readonly lines: Line[] = [];
  #text = "";
  #markup: Markup = "none";
  #isDoubtful = false;
  #isBelowRule = false;
  #isBlank = true;
  #endsInSpace = true;

  /** A line feed in the text ends the line, even an empty one. */
  write(text: string, markup: Markup, isDoubtful = false): void {
    let isFirst = true;
    for (const written of text.includes("\n") ? text.split("\n") : [text]) {
      if (!isFirst) this.#breakLine(markup);
      isFirst = false;
      const part = visibleCharacters(written);
      this.#isDoubtful ||= written.includes(RIGHT_TO_LEFT_OVERRIDE) || (isDoubtful && /\S/.test(part));
      // The space between two tags is not indentation.
      const added = this.#endsInSpace && /^ (?! )/.test(part) ? part.slice(1) : part;
      if (added === "") continue;
      this.#text += added;
      this.#endsInSpace = added.endsWith(" ");
      this.keepLine(markup);
    }
  }

  /** Keeps the current line, even with no text on it, and gives its index. */
  keepLine(markup: Markup): number {
    if (markup !== "none") this.#markup = markup;
    this.#isBlank = false;
    return this.lines.length;
  }

  /** Ends the line if anything is on it. */
  endLine(): void {
    if (!this.#isBlank) this.#breakLine(this.#markup);
  }

  drawRule(): void {
    this.#isBelowRule = true;
  }

  /** Keeps the next cell's text apart from the last one's, as a spreadsheet's clipboard does. */
  startCell(): void {
    if (this.#text !== "") this.#text += "\t";
    this.#endsInSpace = true;
  }

  #breakLine(markup: Markup): void {
    requireWithin("lines", this.lines.length + 1);
    const text = this.#text.replaceAll("\u00a0", " ").trimEnd();
    this.lines.push({
      text,
      markup: this.#isBlank ? markup : this.#markup,
      isDoubtful: this.#isDoubtful,
      isBelowRule: this.#isBelowRule,
    });
    this.#isBelowRule &&= text === "";
    this.#text = "";
    this.#markup = "none";
    this.#isDoubtful = false;
    this.#isBlank = true;
    this.#endsInSpace = true;
  }
}
