import { requireWithin } from "./limits.ts";

export interface Line {
  readonly text: string;
  /** Whether the mail's markup says that the line is history. */
  readonly isQuoted: boolean;
}

export interface LineWriter {
  /** A line feed in the text ends the line, even an empty one. */
  readonly write: (text: string, isQuoted: boolean) => void;
  /** Ends the line if anything is on it. */
  readonly endLine: () => void;
  /** Keeps the next cell's text apart from the last one's, as a spreadsheet's clipboard does. */
  readonly startCell: () => void;
  readonly startLabel: () => void;
  /** What was written since `startLabel`. */
  readonly endLabel: () => string;
  /** Keeps the current line, even with no text on it, and gives its index. */
  readonly placeImage: () => number;
  readonly finish: () => Line[];
}

export function lineWriter(): LineWriter {
  const lines: Line[] = [];
  let text = "";
  let isQuoted = false;
  let isBlank = true;
  let endsInSpace = true;
  let label: string | undefined;

  function breakLine(): void {
    requireWithin("lines", lines.length + 1);
    lines.push({ text: text.replaceAll("\u00a0", " ").trimEnd(), isQuoted });
    text = "";
    isQuoted = false;
    isBlank = true;
    endsInSpace = true;
  }

  function append(part: string, quoted: boolean): void {
    // The space between two tags is not indentation.
    const added = endsInSpace && /^ (?! )/.test(part) ? part.slice(1) : part;
    if (added === "") return;
    text += added;
    isQuoted ||= quoted;
    isBlank = false;
    endsInSpace = added.endsWith(" ");
  }

  function endLine(): void {
    if (!isBlank) breakLine();
  }

  return {
    write(added, quoted) {
      if (label !== undefined) label += added;
      if (!added.includes("\n")) return append(added, quoted);
      for (const [index, part] of added.split("\n").entries()) {
        if (index > 0) breakLine();
        append(part, quoted);
      }
    },
    endLine,
    startCell() {
      if (!isBlank) text += "\t";
      endsInSpace = true;
    },
    startLabel() {
      label = "";
    },
    endLabel() {
      const written = label ?? "";
      label = undefined;
      return written;
    },
    placeImage() {
      isBlank = false;
      return lines.length;
    },
    finish() {
      endLine();
      return lines;
    },
  };
}
