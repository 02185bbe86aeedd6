import {
  ADDRESS,
  type Certainty,
  type Clues,
  DATE,
  ENDS_IN_COLON,
  type FilledLine,
  hasTimestamp,
  LONGEST_MARKER,
  MAILBOX,
  type Marker,
  RULE,
  TIME,
} from "./clues.ts";
import { OPENS_WITH_ON, WROTE, WROTE_IN_PROSE } from "./wording.ts";

/** "Quoting Ann Lee <ann@a.example>:" */
const ONLY_A_SENDER = /^\S+(?: \p{Lu}\S*)* <\S+>:$/u;
/** "2027/1/4 Ann Lee <ann@a.example>" */
const DATE_AND_SENDER = /^\d{4}\D.*>$/;
/** "Ann Lee, 4 Jan 2027, 10:00", which a ticket system writes below a rule. */
const BYLINE = /^\p{Lu}\S*(?: [\p{Lu}(]\S*){1,4}, .{10,30}$/u;

/** "On Monday, Ann wrote:", which mail programs may wrap over three lines. */
export function attributionAt(lines: readonly FilledLine[], at: number, clues: Clues): Marker | undefined {
  const [above, first] = [lines[at - 1], lines[at]];
  if (!first) return undefined;
  let text = first.text;
  for (let length = 1; length <= 3; length++) {
    const next = lines[at + length];
    // Between two quoted passages stands an inline answer.
    const certainty = judge(text, next?.markup === "quote" && above?.markup !== "quote", clues);
    // Any two lines of prose may hold a date and an address between them.
    const isAccidental = length > 1 && certainty === "possible" && !text.endsWith(">:") && !WROTE.test(text);
    if (certainty !== "none" && !isAccidental) return { kind: "attribution", length, certainty };
    if (next?.at !== first.at + length || next.markup !== first.markup || !wrapsInto(text, next.text)) break;
    text = `${text} ${next.text}`;
  }
  const opensWrapper = first.markup === "wrapper" && above?.markup !== "wrapper";
  const isByline = (first.isBelowRule || RULE.test(above?.text ?? "")) && BYLINE.test(first.text);
  const isPossible = isByline
    ? hasTimestamp(first.text)
    : opensWrapper && ENDS_IN_COLON.test(first.text) && DATE.test(first.text);
  return isPossible ? { kind: "attribution", length: 1, certainty: "possible" } : undefined;
}

function wrapsInto(text: string, next: string): boolean {
  // Where the sender comes first, the break falls in the date.
  const isSenderFirst = MAILBOX.test(text) && WROTE.test(text) && !TIME.test(text);
  if (isSenderFirst && TIME.test(next) && !ADDRESS.test(next) && !WROTE.test(next)) return true;
  // Otherwise the date comes before the break, so a line with a date of its own starts afresh.
  const opens = DATE.test(text) && (TIME.test(text) || OPENS_WITH_ON.test(text)) && !/[.!?]$/.test(text);
  return (
    opens &&
    !OPENS_WITH_ON.test(next) &&
    !next.split(" ").some((word) => !word.includes("@") && DATE.test(word))
  );
}

function judge(text: string, isAboveQuote: boolean, { origin }: Clues): Certainty {
  const endsInColon = text.length < LONGEST_MARKER && ENDS_IN_COLON.test(text);
  const hasAddress = ADDRESS.test(text);
  const hasMailbox = hasAddress && MAILBOX.test(text);
  if (!(endsInColon || (hasMailbox && /\p{Nd}/u.test(text))) || WROTE_IN_PROSE.test(text)) return "none";
  const [isTimed, hasVerb, isFresh] = [hasTimestamp(text), WROTE.test(text), origin === "fresh"];
  // A sentence before the date or the address may be the sender's own, run into the same line.
  const leadingWords = /^[^\p{Nd}@]*/u.exec(text)?.[0].match(/ \p{Ll}/gu) ?? [];
  const found = leadingWords.length > 4 ? "possible" : "certain";

  if (!endsInColon) {
    const runsIntoMail = hasVerb && isTimed && /[:：] /.test(text.slice(text.search(WROTE)));
    return runsIntoMail || (isAboveQuote && DATE_AND_SENDER.test(text)) ? found : "none";
  }
  if (
    hasVerb &&
    ((hasAddress && [DATE, TIME, OPENS_WITH_ON].some((when) => when.test(text))) || isTimed || isAboveQuote)
  )
    return found;
  // A program gives a date, where a person says "On Monday our director wrote:".
  if (hasVerb && OPENS_WITH_ON.test(text))
    return (isFresh ? DATE : /\p{Nd}/u).test(text) ? "certain" : "possible";
  if (hasVerb && hasAddress) return "possible";

  const isDatedSender = hasMailbox && DATE.test(text);
  const introducesQuote = isDatedSender || ONLY_A_SENDER.test(text) || (isTimed && (hasAddress || !isFresh));
  if (isAboveQuote && introducesQuote) return found;
  if (!isDatedSender) return isTimed && /@\S+$/.test(text) ? "possible" : "none";
  // With no known verb, "Please add Ann <ann@a.example> by 1 May 2027 10:00 to:" has the same parts.
  const isDateFirst = text.search(isTimed ? TIME : DATE) < text.indexOf("@");
  const wordsAfterSender = text.slice(text.lastIndexOf("@")).split(" ").length - 1;
  if (!isTimed) return isDateFirst && wordsAfterSender === 0 ? "possible" : "none";
  return isDateFirst && wordsAfterSender <= (isFresh ? 0 : 2) ? found : "possible";
}
