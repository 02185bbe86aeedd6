import type { Line } from "../lines.ts";
import { attributionAt } from "./attribution.ts";
import {
  ADDRESS,
  type Clues,
  DASHED,
  ENDS_IN_COLON,
  FIELD,
  type FilledLine,
  hasTimestamp,
  MAILBOX,
  type Marker,
  RULE,
  repeatsTopic,
} from "./clues.ts";
import { headerAt, isSender } from "./copied-header.ts";
import { FROM, TITLE, WROTE, WROTE_IN_PROSE } from "./wording.ts";

/** GroupWise writes ">>> Ann <ann@a.example> 04/01/2027 10:00 >>>". */
export const ARROWED = /^>>> [^>].*\d.* >>>$/;

/** The lines from `at`, if a mail program wrote them to introduce an earlier mail. */
export function markerAt(lines: readonly FilledLine[], at: number, clues: Clues): Marker | undefined {
  return titleAt(lines, at, clues) ?? headerAt(lines, at, clues) ?? attributionAt(lines, at, clues);
}

/** "----- Forwarded message -----". Yahoo and Samsung go on with the header's fields on the same line. */
function titleAt(lines: readonly Line[], at: number, clues: Clues): Marker | undefined {
  const text = lines[at]?.text ?? "";
  const [, title, rest = ""] = DASHED.exec(text) ?? [];
  const isKnown = TITLE.test(title ?? text.replace(/^[-_=*\s]+|(?<![-_=*:：\s])[-_=*:：\s]+$/g, ""));
  const [, label = "", value = ""] = FIELD.exec(rest.trim()) ?? [];
  const isRunOn = ADDRESS.test(value) && (FROM.test(label) || hasTimestamp(value) || text.startsWith("----"));
  const isDashedAttribution =
    title !== undefined && ADDRESS.test(title) && (hasTimestamp(title) || WROTE.test(title));
  const isAboveHeader = title !== undefined && headerAt(lines, at + 1, clues)?.certainty === "certain";
  const isTitle = isKnown || isRunOn || isDashedAttribution || isAboveHeader || ARROWED.test(text);
  return isTitle ? { kind: "title", length: 1, certainty: "certain" } : undefined;
}

/** A line that may introduce an earlier mail in a form that we do not know. */
export function mayNameAuthor({ text }: Line, next: Line | undefined, isSureOfHistory: boolean): boolean {
  if (ENDS_IN_COLON.test(text)) {
    const saysWrote = WROTE.test(text) && !WROTE_IN_PROSE.test(text);
    return isSureOfHistory
      ? saysWrote || text.endsWith(">:") || hasTimestamp(text)
      : saysWrote && text.split(" ").length <= 3;
  }
  if (/[.!?]$/.test(text) || !(isSureOfHistory || MAILBOX.test(text))) return false;
  // Notes writes the sender on one line and the time on the next, with no labels.
  const below = next?.text.slice(0, 24) ?? "";
  return (/^\p{Nd}/u.test(below) && hasTimestamp(below)) || (ADDRESS.test(text) && hasTimestamp(text));
}

/** Signatures have such lines too, so they count only in a forward that shows no other history. */
export function mayDivide({ text, isBelowRule }: Line, clues: Clues): boolean {
  const [, label = "", value = ""] = FIELD.exec(text) ?? [];
  return (
    isBelowRule ||
    RULE.test(text) ||
    DASHED.test(text) ||
    isSender({ label, value }) ||
    repeatsTopic(value, clues)
  );
}
