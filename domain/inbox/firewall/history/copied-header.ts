import type { Line } from "../lines.ts";
import {
  ADDRESS,
  type Certainty,
  type Clues,
  DASHED,
  FIELD,
  hasTimestamp,
  MAILBOX,
  type Marker,
  RULE,
  repeatsTopic,
} from "./clues.ts";
import { DATED, FROM, SENT, SUBJECT, TO } from "./wording.ts";

interface Field {
  readonly label: string;
  value: string;
  /** In lines. */
  length: number;
}

/** What a copied header has, and a person's own labelled lines seldom do. */
type Signs = Record<"isTimed" | "isSetOff" | "repeatsSubject", boolean>;

const MOST_HEADER_LINES = 12;

/** A copy of the earlier mail's From, Sent, To and Subject. People write labelled lines too, about other things. */
export function headerAt(lines: readonly Line[], at: number, clues: Clues): Marker | undefined {
  const fields = fieldsAt(lines, at);
  const [first, opening, above] = [lines[at], fields[0], lines[at - 1]?.text ?? ""];
  if (!first || !opening) return undefined;
  const saysWhenSent = fields.some(({ label, value }) => SENT.test(label) && hasTimestamp(value));
  const from = fields.slice(0, 4).find((field) => (saysWhenSent ? FROM.test(field.label) : isSender(field)));
  const signs = {
    isTimed: fields.some(({ value }) => hasTimestamp(value) && !ADDRESS.test(value)),
    isSetOff: first.isBelowRule || RULE.test(above) || DASHED.test(above) || first.markup === "wrapper",
    repeatsSubject: clues.origin !== "fresh" && fields.some(({ value }) => repeatsTopic(value, clues)),
  };
  // The sender's own "Note: ..." may stand right above a header, but not between a header and its title.
  if (from && !isHeaderField(first.text) && !(signs.isTimed && DASHED.test(above))) return undefined;
  const certainty = from
    ? judgeKnownLabels(from.value, fields, signs, clues)
    : judgeShape(fields, signs, clues);
  return certainty === "none" ? undefined : { kind: "header", length: opening.length, certainty };
}

function judgeKnownLabels(
  from: string,
  fields: readonly Field[],
  signs: Signs,
  { origin, sender }: Clues,
): Certainty {
  const has = (label: RegExp): boolean => fields.some((field) => label.test(field.label));
  if (has(SENT) && (has(TO) || has(SUBJECT) || signs.isTimed || ADDRESS.test(from))) return "certain";
  // A memo, headed with its writer's own name.
  const isOwn = [sender.address, sender.name].some(
    (own) => own !== "" && from.toLowerCase().includes(own.toLowerCase()),
  );
  if (isOwn && origin === "fresh" && !signs.isTimed) return "none";

  const count = [...Object.values(signs), has(SUBJECT), origin === "forward"].filter(Boolean).length;
  if (!ADDRESS.test(from)) {
    if (count >= 3 || (has(SUBJECT) && isInOutlookOrder(fields) && !isOwn)) return "certain";
    return count === 2 || has(SENT) || (has(SUBJECT) && has(DATED)) ? "possible" : "none";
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
  if (!isTimed) {
    const isLikely = repeatsSubject || (opensWithSender && addresses < fields.length);
    return origin === "forward" && isLikely ? "possible" : "none";
  }
  const isInOrder = isInOutlookOrder(fields);
  const hasPeople = opensWithSender || addresses > 1;
  const isExpected = origin !== "fresh";
  if (repeatsSubject && (addresses > 0 || isInOrder)) return "certain";
  if (isInOrder && (isSetOff ? hasPeople || isExpected : origin === "forward" && opensWithSender))
    return "certain";
  if (isExpected && ((isSetOff && hasPeople) || (opensWithSender && addresses > 1))) return "certain";
  return hasPeople || origin === "forward" || (isInOrder && isSetOff) ? "possible" : "none";
}

/** Who, when, to whom, about what. */
function isInOutlookOrder(fields: readonly Field[]): boolean {
  return fields.length > 3 && hasTimestamp(fields[1]?.value ?? "");
}

/** The run of labelled lines from `at`. A value may wrap, or stand on the line below its label. */
function fieldsAt(lines: readonly Line[], at: number): Field[] {
  const fields: Field[] = [];
  if (!fieldIn(lines[at]?.text ?? "")) return fields;
  for (const { text, markup } of lines.slice(at, at + MOST_HEADER_LINES)) {
    if ((markup === "quote") !== (lines[at]?.markup === "quote")) break;
    const [, label, value = ""] = fieldIn(text) ?? [];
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

/** Some programs leave out the colon. Then only a known label with an address or a time makes a field. */
function fieldIn(text: string): RegExpExecArray | null {
  const field = FIELD.exec(text);
  if (field) return field;
  const bare = /^(\p{Lu}\p{L}{1,12})\s+(\S.{0,80})$/u.exec(text);
  const [, label = "", value = ""] = bare ?? [];
  const isField = FROM.test(label)
    ? /^\D*@\S+>$/.test(value)
    : (SENT.test(label) || DATED.test(label)) && hasTimestamp(value);
  return isField ? bare : null;
}

/** "From: 1 March" names no sender. */
export function isSender({ label, value }: Omit<Field, "length">): boolean {
  return FROM.test(label) && (ADDRESS.test(value) || !/\p{Nd}/u.test(value));
}

export function isHeaderField(text: string): boolean {
  const label = fieldIn(text)?.[1]?.trim() ?? "";
  return [FROM, SENT, DATED, TO, SUBJECT].some((known) => known.test(label));
}
