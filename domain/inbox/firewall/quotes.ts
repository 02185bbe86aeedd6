import type { Line } from "./lines.ts";
import {
  ARROWED,
  type Clues,
  type FilledLine,
  isHeaderField,
  isWeakMarker,
  LONGEST_MARKER,
  markerAt,
} from "./markers.ts";

/** Whose words a line holds: the sender's, an earlier mail's, or either. */
export type Part = "new" | "history" | "doubtful";

const QUOTE_MARK = /^\s*>/;
/** A row of data such as "> 60%" or ">= £500". */
const COMPARISON = /^\s*>=? ?\p{Sc}?\d[^@]*$/u;

/** The part that each line belongs to. A blank line goes with the line above it, unless it is marked as history. */
export function partsOf(lines: readonly Line[], clues: Clues): Part[] {
  const filled: FilledLine[] = [];
  for (const [at, { text, markup, isDoubtful, isBelowRule }] of lines.entries()) {
    const hasQuoteMark = isQuotedByMark(lines, at);
    const words = (hasQuoteMark ? text.replace(/^[>\s]+/, "") : text).trim().slice(0, LONGEST_MARKER);
    if (words === "" && !hasQuoteMark) continue;
    const quoted = hasQuoteMark && markup !== "rest" ? "quote" : markup;
    filled.push({ at, text: words, markup: quoted, isDoubtful, isBelowRule, hasQuoteMark });
  }
  const authors = authorsOf(filled, lines, clues);

  let next = 0;
  let part: Part = "new";
  return lines.map(({ markup, isDoubtful }, at) => {
    if (filled[next]?.at !== at) return markup === "quote" || markup === "rest" ? "history" : part;
    part = authors[next++] ?? "new";
    return part === "new" && isDoubtful ? "doubtful" : part;
  });
}

function authorsOf(filled: readonly FilledLine[], lines: readonly Line[], clues: Clues): Part[] {
  const parts: Part[] = [];
  const isFresh = clues.origin === "fresh";
  /** What a line with no mark of its own is, from here on. */
  let unmarked: Part = "new";
  let hasMarker = false;
  const take = (part: Part, end: number): void => {
    while (parts.length < end) parts.push(part);
  };
  const endOfRun = (from: number, isInRun: (line: FilledLine) => boolean): number => {
    let end = from;
    for (let line = filled[end]; line && isInRun(line); line = filled[++end]);
    return end;
  };

  for (let line = filled[0]; line; line = filled[parts.length]) {
    const at = parts.length;
    if (line.markup === "rest") take("history", filled.length);
    else if (line.markup === "quote") {
      const end = endOfRun(at, ({ markup }) => markup === "quote");
      hasMarker ||= !isFresh || [at, at + 1].some((index) => markerAt(filled, index, clues));
      take(!hasMarker && mayBeIndented(filled, at, end) ? "doubtful" : "history", end);
    } else {
      const isMarkedUp = line.markup === "attribution";
      const marker = markerAt(filled, at, clues);
      if (!isMarkedUp && !marker?.isCertain) {
        if (marker) unmarked = "doubtful";
        // In a reply's wrapper, only what follows a quoted passage is sure to be an inline answer.
        const isAnyones = clues.origin === "forward" || (!isFresh && !hasMarker);
        take(line.markup === "wrapper" && isAnyones ? "doubtful" : unmarked, at + 1);
        continue;
      }
      hasMarker = true;
      const kind = marker?.kind ?? "attribution";
      const end =
        kind === "attribution" && !isMarkedUp
          ? at + (marker?.length ?? 1)
          : endOfRun(
              at + 1,
              ({ markup, text }) => markup === "attribution" || (markup !== "quote" && isHeaderField(text)),
            );
      const below = filled[end];
      // A quote mark that is itself indented is part of an indented mail.
      const isAboveQuote =
        below?.markup === "quote" && !(below.hasQuoteMark && /^\s\s/.test(lines[below.at]?.text ?? ""));
      if (isAboveQuote) {
        // The history is marked line by line, so the sender may have written below it. But a forwarded mail may
        // itself open with a quotation, unless the quotation holds that mail's header.
        const isReply = kind === "attribution" && clues.origin !== "forward";
        const quotesHeader =
          kind === "title" && end === at + 1 && markerAt(filled, end, clues)?.kind === "header";
        if (!isReply && !quotesHeader) unmarked = "doubtful";
        take("history", end);
      } else if (line.markup === "none" || below?.markup !== "wrapper") take("history", filled.length);
      else
        take(
          "history",
          endOfRun(end, ({ markup }) => markup !== "none"),
        );
    }
  }

  if (hasMarker || parts.includes("history")) return parts;
  const weak = filled.findIndex((line) => isWeakMarker(line, clues));
  return weak < 0 ? parts : parts.fill("doubtful", weak);
}

/** People also use a quotation to set off their own words, and some programs wrap a whole mail in one. */
function mayBeIndented(filled: readonly FilledLine[], start: number, end: number): boolean {
  const holdsAddress = filled
    .slice(start, end)
    .some(({ text, hasQuoteMark }) => !hasQuoteMark && text.includes("@"));
  return holdsAddress || end - start === filled.length || /[:：]$/.test(filled[start - 1]?.text ?? "");
}

/** A comparison is quoted only when it stands next to a quoted line. */
function isQuotedByMark(lines: readonly Line[], at: number): boolean {
  const text = lines[at]?.text ?? "";
  if (!QUOTE_MARK.test(text) || ARROWED.test(text.trim().slice(0, LONGEST_MARKER))) return false;
  return lines
    .slice(Math.max(at - 1, 0), at + 2)
    .some((line) => QUOTE_MARK.test(line.text) && !COMPARISON.test(line.text));
}
