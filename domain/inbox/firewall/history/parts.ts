import type { Line } from "../lines.ts";
import { type Clues, DASHED, ENDS_IN_COLON, type FilledLine, LONGEST_MARKER, type Marker } from "./clues.ts";
import { isHeaderField } from "./copied-header.ts";
import { ARROWED, markerAt, mayDivide, mayNameAuthor } from "./markers.ts";
import { END } from "./wording.ts";

/** Whose words a line holds: the sender's, an earlier mail's, or either. */
export type Part = "new" | "history" | "doubtful";

/** The Bat! puts the author's initials before the mark. */
const QUOTE_MARK = /^\s*(?:>|\p{Lu}{1,3}>+(?!\S))[>\s]*/u;
/** A row of data such as "> 60%" or ">= £500". */
const COMPARISON = /^\s*>=? ?\p{Sc}?\d[^@]*$/u;

/** The part that each line belongs to. A blank line goes with the line above it, unless it is marked as history. */
export function partsOf(lines: readonly Line[], clues: Clues): Part[] {
  const filled: FilledLine[] = [];
  for (const [at, { text, markup, isDoubtful, isBelowRule }] of lines.entries()) {
    const hasQuoteMark = isQuotedByMark(lines, at);
    const words = (hasQuoteMark ? text.replace(QUOTE_MARK, "") : text).trim().slice(0, LONGEST_MARKER);
    if (words === "" && !hasQuoteMark) continue;
    // A quote mark that is itself indented belongs to an indented mail.
    const isIndentedQuote = hasQuoteMark && /^\s\s/.test(text);
    const quoted = hasQuoteMark && markup !== "rest" ? "quote" : markup;
    filled.push({ at, text: words, markup: quoted, isDoubtful, isBelowRule, hasQuoteMark, isIndentedQuote });
  }
  const authors = withUnknownHistory(authorsOf(filled, clues), filled, clues);

  let next = 0;
  let part: Part = "new";
  return lines.map(({ markup, isDoubtful }, at) => {
    if (filled[next]?.at !== at) return markup === "quote" || markup === "rest" ? "history" : part;
    part = authors[next++] ?? "new";
    return part === "new" && isDoubtful ? "doubtful" : part;
  });
}

function authorsOf(lines: readonly FilledLine[], clues: Clues): Part[] {
  const parts: Part[] = [];
  const isFresh = clues.origin === "fresh";
  /** What a line with no mark of its own is, from here on. */
  let unmarked: Part = "new";
  let hasHistory = false;
  const fill = (part: Part, end: number): void => {
    while (parts.length < end) parts.push(part);
  };

  for (let line = lines[0]; line; line = lines[parts.length]) {
    const at = parts.length;
    const marker = markerAt(lines, at, clues);
    if (line.markup === "rest") {
      fill("history", lines.length);
    } else if (line.markup === "quote") {
      const end = endOfRun(lines, at, ({ markup }) => markup === "quote");
      hasHistory ||= marker !== undefined || (end > at + 1 && markerAt(lines, at + 1, clues) !== undefined);
      fill(!hasHistory && mayBeOwnQuote(lines, at, end, isFresh) ? "doubtful" : "history", end);
      hasHistory ||= !isFresh;
    } else if (line.markup === "attribution" || marker?.certainty === "certain") {
      const { end, isRestDoubtful } = historyFrom(lines, at, marker, clues);
      fill("history", end);
      hasHistory = true;
      if (isRestDoubtful) unmarked = "doubtful";
    } else {
      if (marker) unmarked = "doubtful";
      // In a wrapper, only what follows a quoted passage of a reply is sure to be an inline answer.
      const mayBeOld = line.markup === "wrapper" && (clues.origin === "forward" || (!isFresh && !hasHistory));
      parts.push(mayBeOld ? "doubtful" : unmarked);
    }
  }
  return parts;
}

/** How far a marker's history reaches: to the first quoted line, a closing line, or the end of its wrapper or mail. */
function historyFrom(
  lines: readonly FilledLine[],
  at: number,
  marker: Marker | undefined,
  clues: Clues,
): { end: number; isRestDoubtful?: boolean } {
  const kind = marker?.kind ?? "attribution";
  const markup = lines[at]?.markup;
  const isInHeader = (line: FilledLine): boolean =>
    line.markup === "attribution" || (line.markup !== "quote" && isHeaderField(line.text));
  const isByText = marker?.kind === "attribution" && markup !== "attribution";
  const end = isByText ? at + marker.length : endOfRun(lines, at + 1, isInHeader);

  const below = lines[end];
  if (below?.markup === "quote" && !below.isIndentedQuote) {
    // The sender may have written below the quoted lines. But a forwarded mail may itself open with a quotation,
    // unless the quotation holds that mail's header.
    const isReply = kind === "attribution" && clues.origin !== "forward";
    const quotesHeader = kind === "title" && end === at + 1 && markerAt(lines, end, clues)?.kind === "header";
    return { end, isRestDoubtful: !isReply && !quotesHeader };
  }
  const isWrapped = markup !== "none" && below?.markup === "wrapper";
  if (isWrapped) return { end: endOfRun(lines, end, (line) => line.markup !== "none") };
  // The sender may write below a closing line, but the forwarded mail's author could have typed that line too.
  const closing = endOfRun(
    lines,
    end,
    ({ text }) => kind !== "title" || !END.test(DASHED.exec(text)?.[1] ?? ""),
  );
  return { end: Math.min(closing + 1, lines.length), isRestDoubtful: true };
}

/** A reply or forward may hold history in a form that we do not know, above any that we do. */
function withUnknownHistory(parts: Part[], lines: readonly FilledLine[], clues: Clues): Part[] {
  if (clues.origin === "fresh") return parts;
  const known = parts.indexOf("history");
  // Many replies quote nothing, but a forward has to hold something.
  const isMissing = known < 0 && clues.origin === "forward";
  const above = known < 0 ? lines : lines.slice(0, known);
  const start = above.findIndex(
    (line, at) => mayNameAuthor(line, above[at + 1], isMissing) || (isMissing && mayDivide(line, clues)),
  );
  return start < 0 ? parts : parts.fill("doubtful", start, above.length);
}

function endOfRun(
  lines: readonly FilledLine[],
  from: number,
  isInRun: (line: FilledLine) => boolean,
): number {
  let end = from;
  for (let line = lines[end]; line && isInRun(line); line = lines[++end]);
  return end;
}

/** People also use a quotation to set off their own words, and some programs wrap a whole mail in one. */
function mayBeOwnQuote(lines: readonly FilledLine[], start: number, end: number, isFresh: boolean): boolean {
  const isIntroduced = ENDS_IN_COLON.test(lines[start - 1]?.text ?? "");
  const holdsAddress = lines
    .slice(start, end)
    .some(({ text, hasQuoteMark }) => !hasQuoteMark && text.includes("@"));
  return isIntroduced || (isFresh && (holdsAddress || end - start === lines.length));
}

/** A comparison is quoted only when it stands next to a quoted line. */
function isQuotedByMark(lines: readonly Line[], at: number): boolean {
  const text = lines[at]?.text ?? "";
  if (!QUOTE_MARK.test(text) || ARROWED.test(text.trim().slice(0, LONGEST_MARKER))) return false;
  return lines
    .slice(Math.max(at - 1, 0), at + 2)
    .some((line) => QUOTE_MARK.test(line.text) && !COMPARISON.test(line.text));
}
