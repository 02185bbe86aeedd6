import type { Person } from "../message.ts";
import type { Line } from "./lines.ts";
import { type Origin, topicOf } from "./origin.ts";
import { DATED, FROM, OPENS_WITH_ON, SENT, SUBJECT, TITLE, TO, WROTE, WROTE_IN_PROSE } from "./wording.ts";

/**
 * Finds the lines that mail programs write above an earlier mail. Shape decides first, since it is the same in
 * every language: a sender, a time and a subject. Known words settle what shape leaves open.
 */

export interface Marker {
  readonly kind: "title" | "header" | "attribution";
  /** In lines that are not blank. */
  readonly length: number;
  /** False if the sender may as well have written these lines. */
  readonly isCertain: boolean;
}

/** What the mail's own headers say. */
export interface Clues {
  readonly origin: Origin;
  /** Without "Re:" or "Fwd:". */
  readonly topic: string;
  readonly sender: Person;
}

/** A line that is not blank: trimmed, without its quote marks, and cut to `LONGEST_MARKER`. */
export interface FilledLine extends Line {
  /** Its index among all lines, blank ones included. */
  readonly at: number;
  /** Whether it is quoted with ">" rather than by markup. */
  readonly hasQuoteMark: boolean;
}

type Certainty = "certain" | "possible" | "none";

interface Field {
  readonly label: string;
  value: string;
  /** In lines. */
  length: number;
}

/** What a copied header has, and a person's own labelled lines seldom do. */
type Signs = Record<"isTimed" | "isSetOff" | "repeatsSubject", boolean>;

/** Enough of a line to judge it by. */
export const LONGEST_MARKER = 400;
const MOST_HEADER_LINES = 12;

const FIELD = /^\*?(\p{L}[\p{L}\p{M} .-]{0,24}?)\*?\s{0,3}[:：](?!\/\/)\*?\s*(.*)$/u;
const ADDRESS = /[^\s@]@[^\s@]/;
/** An address as a program writes it after a name. */
const MAILBOX = /[<[(] ?(?:mailto:)?[^\s<>@]{1,64}@[^\s<>@]{1,255} ?[>\])<]/;
const DATE = /(?<!\p{Nd})(?:\p{Nd}{4}|\p{Nd}{1,2}[/.-]\p{Nd}{1,2}[/.-]\p{Nd}{2})(?!\p{Nd})/u;
const TIME = /(?<![\p{Nd}./])[012]?\p{Nd}[:：.h时時][0-5]\p{Nd}(?!\p{Nd}|[./]\p{Nd}{4})|\p{Nd}:\p{Nd}{2}/u;
const RULE = /^[-_=*—─\s]{5,}$/;
const DASHED = /^[-_=*—]{2,} ?(\p{L}.{0,120}?) ?[-_=*—]{2,}(.*)$/u;
/** GroupWise writes ">>> Ann <ann@a.example> 04/01/2027 10:00 >>>". */
export const ARROWED = /^>>> [^>].*\d.* >>>$/;

export function markerAt(lines: readonly FilledLine[], at: number, clues: Clues): Marker | undefined {
  return titleAt(lines, at, clues) ?? headerAt(lines, at, clues) ?? attributionAt(lines, at, clues);
}

/** A line that starts an unknown kind of history, if a mail that says it has some shows no other. */
export function isWeakMarker({ text, isBelowRule }: Line, clues: Clues): boolean {
  if (clues.origin === "fresh") return false;
  const [, label = "", value = ""] = FIELD.exec(text) ?? [];
  const isStamped = ADDRESS.test(text) && hasTimestamp(text);
  const saysWrote = /[:：]$/.test(text) && WROTE.test(text) && !WROTE_IN_PROSE.test(text);
  // Many replies quote nothing, so they take more than a forward does.
  if (clues.origin === "reply")
    return (isStamped && MAILBOX.test(text)) || (saysWrote && text.split(" ").length <= 3);
  const isDivider = isBelowRule || RULE.test(text) || DASHED.test(text);
  return isStamped || saysWrote || isDivider || FROM.test(label) || repeats(value, clues);
}

export function isHeaderField(text: string): boolean {
  const label = FIELD.exec(text)?.[1]?.trim() ?? "";
  return [FROM, SENT, DATED, TO, SUBJECT].some((known) => known.test(label));
}

function hasTimestamp(text: string): boolean {
  return DATE.test(text) && TIME.test(text);
}

/** "----- Forwarded message -----". Yahoo and Samsung go on with the header's fields on the same line. */
function titleAt(lines: readonly Line[], at: number, clues: Clues): Marker | undefined {
  const text = lines[at]?.text ?? "";
  const [, title, rest = ""] = DASHED.exec(text) ?? [];
  const isKnown = TITLE.test(title ?? text.replace(/^[-_=*\s]+|(?<![-_=*:：\s])[-_=*:：\s]+$/g, ""));
  const [, label = "", value = ""] = FIELD.exec(rest.trim()) ?? [];
  const isRunOn = FROM.test(label) || (ADDRESS.test(value) && (MAILBOX.test(value) || hasTimestamp(value)));
  const isDashedAttribution =
    title !== undefined && ADDRESS.test(title) && (hasTimestamp(title) || WROTE.test(title));
  const isAboveHeader = title !== undefined && headerAt(lines, at + 1, clues)?.isCertain;
  const isTitle = isKnown || isRunOn || isDashedAttribution || isAboveHeader || ARROWED.test(text);
  return isTitle ? { kind: "title", length: 1, isCertain: true } : undefined;
}

/** A copy of the earlier mail's From, Sent, To and Subject. People write labelled lines too, about other things. */
function headerAt(lines: readonly Line[], at: number, clues: Clues): Marker | undefined {
  const fields = fieldsAt(lines, at);
  const [first, opening, above] = [lines[at], fields[0], lines[at - 1]?.text ?? ""];
  if (!first || !opening) return undefined;
  // "From: 1 March" names no sender.
  const from = fields
    .slice(0, 4)
    .find(({ label, value }) => FROM.test(label) && (ADDRESS.test(value) || !/\p{Nd}/u.test(value)));
  // The sender's own "Note: ..." may stand right above a header.
  if (from && !isHeaderField(first.text)) return undefined;

  const signs = {
    isTimed: fields.some(({ value }) => hasTimestamp(value) && !ADDRESS.test(value)),
    isSetOff: first.isBelowRule || RULE.test(above) || DASHED.test(above) || first.markup === "wrapper",
    repeatsSubject: clues.origin !== "fresh" && fields.some(({ value }) => repeats(value, clues)),
  };
  const certainty = from
    ? judgeKnownLabels(from.value, fields, signs, clues)
    : judgeShape(fields, signs, clues);
  return markerOf("header", opening.length, certainty);
}

function judgeKnownLabels(
  from: string,
  fields: readonly Field[],
  signs: Signs,
  { origin, sender }: Clues,
): Certainty {
  const has = (label: RegExp): boolean => fields.some((field) => label.test(field.label));
  if (has(SENT)) return "certain";
  // A memo, headed with its writer's own name.
  const isOwn = [sender.address, sender.name].some(
    (own) => own !== "" && from.toLowerCase().includes(own.toLowerCase()),
  );
  if (isOwn && origin === "fresh" && !signs.isTimed) return "none";

  const count = [...Object.values(signs), has(SUBJECT), origin === "forward"].filter(Boolean).length;
  if (!ADDRESS.test(from)) {
    if (count >= 3) return "certain";
    return count === 2 || (has(SUBJECT) && has(DATED)) ? "possible" : "none";
  }
  if (count > 0 || fields.length === 1 || (MAILBOX.test(from) && origin === "reply")) return "certain";
  // "From: the old address" and "To: the new one".
  return fields.length === 2 && !MAILBOX.test(from) ? "none" : "possible";
}

/** For labels in a language that is not listed. A form with a name, an address and a date looks much the same. */
function judgeShape(
  fields: readonly Field[],
  { isTimed, isSetOff, repeatsSubject }: Signs,
  { origin }: Clues,
): Certainty {
  if (fields.length < 3) return "none";
  const addresses = fields.filter(({ value }) => ADDRESS.test(value)).length;
  const opensWithSender = MAILBOX.test(fields[0]?.value ?? "");
  if (!isTimed || addresses === 0) {
    return origin === "forward" && (repeatsSubject || (opensWithSender && addresses < fields.length))
      ? "possible"
      : "none";
  }
  if (repeatsSubject || (isSetOff && (opensWithSender || addresses > 1))) return "certain";
  if (opensWithSender && addresses > 1 && origin !== "fresh") return "certain";
  return opensWithSender || addresses > 1 || origin === "forward" ? "possible" : "none";
}

/** The run of labelled lines from `at`. A value may wrap, or stand on the line below its label. */
function fieldsAt(lines: readonly Line[], at: number): Field[] {
  const fields: Field[] = [];
  if (!FIELD.test(lines[at]?.text ?? "")) return fields;
  for (const { text, markup } of lines.slice(at, at + MOST_HEADER_LINES)) {
    if ((markup === "quote") !== (lines[at]?.markup === "quote")) break;
    const [, label, value = ""] = FIELD.exec(text) ?? [];
    const last = fields.at(-1);
    if (label !== undefined && last && FROM.test(label) && fields.some((field) => FROM.test(field.label)))
      break;
    if (label !== undefined) fields.push({ label: label.trim(), value, length: 1 });
    else if (last && (last.value === "" || /[;,<]$/.test(last.value) || /^[<["]|@.*[;>]$/.test(text))) {
      last.value = `${last.value} ${text}`.trim();
      last.length++;
    } else break;
  }
  return fields;
}

/** "On Monday, Ann wrote:", which mail programs may wrap over three lines. */
function attributionAt(lines: readonly FilledLine[], at: number, clues: Clues): Marker | undefined {
  const first = lines[at];
  if (!first) return undefined;
  let text = first.text;
  for (let length = 1; length <= 3; length++) {
    const next = lines[at + length];
    // Between two quoted passages stands an inline answer.
    const isAboveQuote = next?.markup === "quote" && lines[at - 1]?.markup !== "quote";
    const certainty = judgeAttribution(text, isAboveQuote, clues);
    if (
      certainty === "certain" ||
      (certainty === "possible" && (length === 1 || text.endsWith(">:") || WROTE.test(text)))
    ) {
      return markerOf("attribution", length, certainty);
    }
    // The date comes before the break, so a line with a date of its own starts afresh.
    const continues = next?.at === first.at + length && next.markup === first.markup;
    if (!continues || !DATE.test(first.text) || /[.!?]$/.test(text)) break;
    if (
      !(TIME.test(first.text) || OPENS_WITH_ON.test(first.text)) ||
      DATE.test(next.text.replace(/\S*@\S*/g, "")) ||
      OPENS_WITH_ON.test(next.text)
    )
      break;
    text = `${text} ${next.text}`;
  }
  return undefined;
}

function judgeAttribution(text: string, isAboveQuote: boolean, { origin }: Clues): Certainty {
  const endsInColon = text.length < LONGEST_MARKER && /[:：]$/.test(text);
  const hasAddress = ADDRESS.test(text);
  const hasMailbox = hasAddress && MAILBOX.test(text);
  if (!(endsInColon || (hasMailbox && /\p{Nd}/u.test(text))) || WROTE_IN_PROSE.test(text)) return "none";
  const [isTimed, hasVerb] = [hasTimestamp(text), WROTE.test(text)];
  // Many words before the date or the address may be the sender's own, run into the same line.
  const ifBrief = /^(?:[^ \p{Nd}@]* ){8}/u.test(text) ? "possible" : "certain";

  if (!endsInColon) {
    const runsIntoMail = hasVerb && isTimed && hasMailbox && /[:：] /.test(text.slice(text.search(WROTE)));
    return runsIntoMail || (isAboveQuote && /^\d{4}\D.*>$/.test(text)) ? ifBrief : "none";
  }
  if (hasVerb && (hasAddress || isTimed || isAboveQuote)) return ifBrief;
  if (hasVerb && OPENS_WITH_ON.test(text))
    return origin !== "fresh" || DATE.test(text) ? "certain" : "possible";
  if (isAboveQuote && (hasMailbox ? DATE.test(text) : isTimed && (hasAddress || origin !== "fresh")))
    return ifBrief;
  if (!isTimed || !hasMailbox) return "none";
  // With no known verb, "Please add Ann <ann@a.example> by 1 May 2027 10:00 to:" has the same parts.
  const wordsAfterSender = text.slice(text.lastIndexOf("@")).split(" ").length - 1;
  return text.search(TIME) < text.indexOf("@") && wordsAfterSender <= (origin === "fresh" ? 0 : 2)
    ? ifBrief
    : "possible";
}

function markerOf(kind: Marker["kind"], length: number, certainty: Certainty): Marker | undefined {
  return certainty === "none" ? undefined : { kind, length, isCertain: certainty === "certain" };
}

function repeats(value: string, { topic }: Clues): boolean {
  return topic !== "" && value.endsWith(topic) && topicOf(value) === topic;
}
