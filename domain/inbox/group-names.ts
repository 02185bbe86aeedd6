import { SIGN_OFF } from "./firewall/signature.ts";
import type { Evidence } from "./participants.ts";
import type { Register } from "./register.ts";
import { isCapitalised, placesOf, type Word, wordsOf } from "./words.ts";

/** Which working groups a message names. */
export interface GroupMentions {
  /** By name or alias, anywhere in the new text. */
  readonly mentioned: readonly string[];
  /** The same, outside the signature. */
  readonly inBody: readonly string[];
  /** As "<name> working group", outside the signature. */
  readonly stated: readonly string[];
  /** Groups that are listed together, as in "the Technology and Conveyancing working groups". */
  readonly lists: readonly (readonly string[])[];
  /** Whether it names a working group that is not in the register. */
  readonly statesUnknown: boolean;
}

interface Mention {
  readonly groupId: string;
  readonly start: number;
  readonly end: number;
}

const LONGEST_SIGNATURE_LINE = 100;
const JOB_TITLE =
  /^(?:\p{Lu}[\p{L}.'’-]*,? | ?[|&–-] |and )*(?:Head|Director|Manager|Officer|Lead|Chair|Co-[Cc]hair|President|VP|Partner|Analyst|Architect|Engineer|Consultant|Advis[eo]r|Secretary)\b(?!.*(?:@| to ))/u;
const ASKS = /^p\.?s\b|\b(?:(?:to|for) the|add|invite|please|attached|store|join|meant?)\b/i;

/** Words that stand before "working group" without being its name. */
const NOT_A_NAME = new Set(
  "a an another any each every her his industry last my new next our re s same that the their this which your".split(
    " ",
  ),
);
const LIST_WORDS = new Set([",", "/", "and", "or", "the"]);

export function groupMentionsIn(
  { from, subject, text }: Omit<Evidence, "recipients">,
  register: Register,
  organisation = "",
): GroupMentions {
  const { body, signature } = splitSignature(text, from.name);
  const words = wordsOf(`${subject}\n\n${body}`);
  const mentions = mentionsIn(words, register);
  const endingAt = new Map(mentions.map((mention) => [mention.end, mention]));
  const ownWords = new Set(wordsOf(organisation).map(({ plain }) => plain));

  const lists: string[][] = [];
  let statesUnknown = false;
  for (const at of words.keys()) {
    const length = workingGroupAt(words, at);
    if (length === 0) continue;
    // An alias may end in "working group" itself.
    const named = endingAt.get(at) ?? endingAt.get(at + length);
    const isPlural = words[at + length - 1]?.plain.endsWith("s") === true;
    const list = new Set<string>();
    for (let each = named; each; each = isPlural ? listedBefore(each, words, endingAt) : undefined) {
      list.add(each.groupId);
    }
    lists.push([...list]);
    statesUnknown ||= named === undefined && isUnknownName(words[at - 1], ownWords);
  }
  const idsOf = (found: readonly Mention[]): string[] => [...new Set(found.map(({ groupId }) => groupId))];
  const mentioned = idsOf([...mentions, ...mentionsIn(wordsOf(signature), register)]);
  return { mentioned, inBody: idsOf(mentions), stated: [...new Set(lists.flat())], lists, statesUnknown };
}

/** The longest name wins: "Property Technology" does not also name Technology. */
function mentionsIn(words: readonly Word[], register: Register): Mention[] {
  const names = register
    .flatMap(({ id, name, aliases }) => [name, ...aliases].map((each) => ({ id, phrase: wordsOf(each) })))
    .sort((one, other) => other.phrase.length - one.phrase.length);
  const isTaken = new Uint8Array(words.length);
  const mentions: Mention[] = [];
  for (const { id, phrase } of names) {
    for (const start of placesOf(phrase, words)) {
      const end = start + phrase.length;
      if (isTaken.subarray(start, end).includes(1)) continue;
      isTaken.fill(1, start, end);
      mentions.push({ groupId: id, start, end });
    }
  }
  return mentions;
}

/** How many words "working group" takes at this place, in any of its spellings. */
function workingGroupAt(words: readonly Word[], at: number): number {
  const word = words[at]?.plain ?? "";
  if (word === "working") return /^groups?$/.test(words[at + 1]?.plain ?? "") ? 2 : 0;
  return /^(?:wg|workgroup)s?$/.test(word) ? 1 : 0;
}

/** "The Technology and Conveyancing working groups" states both. */
function listedBefore(
  { start }: Mention,
  words: readonly Word[],
  endingAt: ReadonlyMap<number, Mention>,
): Mention | undefined {
  let at = start;
  while (LIST_WORDS.has(words[at - 1]?.plain ?? "")) at--;
  return at < start ? endingAt.get(at) : undefined;
}

/** Initials or the organisation's own name, as in "the Contoso working group", do not name a particular group. */
function isUnknownName(word: Word | undefined, ownWords: ReadonlySet<string>): boolean {
  if (word === undefined || NOT_A_NAME.has(word.plain) || ownWords.has(word.plain)) return false;
  return isCapitalised(word) && word.written !== word.written.toUpperCase();
}

/** The signature is job titles and short lines after the sign-off or the sender's name, unless they ask for something. */
function splitSignature(text: string, sender: string): { body: string; signature: string } {
  const lines = text.split("\n");
  const isShort = (line: string): boolean => line.length <= LONGEST_SIGNATURE_LINE;
  const name = new Set(wordsOf(sender).map(({ plain }) => plain));
  const isName = (line: string): boolean =>
    /\p{L}/u.test(line) && wordsOf(line).every(({ plain }) => name.has(plain));
  const lastLine = (matches: (line: string) => boolean): number =>
    lines.findLastIndex((line) => isShort(line) && matches(line.trim()));
  const closing = lastLine((line) => SIGN_OFF.test(line));
  const signOff = closing > 0 ? closing : lastLine(isName);
  const isSignature = (line: string, at: number): boolean =>
    at > 0 && isShort(line) && ((signOff > 0 && at >= signOff) || JOB_TITLE.test(line)) && !ASKS.test(line);
  return {
    body: lines.map((line, at) => (isSignature(line, at) ? "" : line)).join("\n"),
    signature: lines.filter(isSignature).join("\n"),
  };
}
