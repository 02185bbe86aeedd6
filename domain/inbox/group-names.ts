import { SIGN_OFF } from "./firewall/signature.ts";
import { isBoilerplate } from "./own-words.ts";
import type { Evidence } from "./participants.ts";
import type { Register } from "./register.ts";
import { isCapitalised, placesOf, type Word, wordsOf } from "./words.ts";

/** Which working groups a message names. */
export interface GroupMentions {
  /** By name or alias, outside the signature. */
  readonly mentioned: readonly string[];
  /** Those that are plainly meant as a group: "the <name> working group", "add her to <name>". */
  readonly stated: readonly string[];
  /** Groups that are listed together, as in "the Technology and Conveyancing working groups". */
  readonly lists: readonly (readonly string[])[];
  /** Whether it speaks of a particular group, team or committee by a name that is not in the register. */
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

const wordSet = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/));

/** Words that stand before "group" without being its name. */
const NOT_A_NAME =
  wordSet(`a an another any each every her his industry last my new next our re s same that the their
  this which your working work whole teams microsoft`);
const GROUP_WORD =
  /^(?:(?:sub)?(?:groups?|committees?)|teams?|forum|board|council|panel|workstream|taskforce|stream)$/;
/** In these languages the name follows, or is joined to the front. */
const FOREIGN_GROUP_WORD =
  /^(\p{L}*?)(?:gruppen?|groep(?:en)?|groupes?|grupos?|grupp[oi]|comite|commissie|ausschuss)$/u;
const FOREIGN_FILLER = wordSet("de di des du del sur fur voor travail trabajo trabalho lavoro la le el");
/** "Bo from our data team" and "Hello support team" speak of no working group. */
const NOT_A_TARGET = wordSet(
  "our my his her their from of with at by leads heads runs manages hi hello dear thanks",
);
const LEADS_TO_TARGET = wordSet("to into onto for under join");
const LONGEST_NAME = 6;
const LIST_WORDS = new Set([",", "/", "and", "or", "the"]);

export function groupMentionsIn(
  { from, subject, text }: Omit<Evidence, "recipients">,
  register: Register,
  organisation = "",
): GroupMentions {
  const words = wordsOf(`${subject}\n\n${withoutSignature(text, from.name)}`);
  const mentions = mentionsIn(words, register);
  const endingAt = new Map(mentions.map((mention) => [mention.end, mention]));
  const ownWords = new Set(wordsOf(organisation).map(({ plain }) => plain));

  const lists: string[][] = [];
  let statesUnknown = false;
  for (const at of words.keys()) {
    const length = workingGroupAt(words, at);
    if (length === 0) {
      const named = endingAt.get(at);
      if (isTargetAt(words, at)) {
        if (named) lists.push([named.groupId]);
        else statesUnknown ||= !endingAt.has(at + 1) && isUnknownName(words[at - 1], ownWords);
      }
      statesUnknown ||= isNamedAfter(words, at, mentions);
      continue;
    }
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
  const targets = mentions.filter(({ start, end }) => {
    const before = words[start - (words[start - 1]?.plain === "the" ? 2 : 1)];
    return /^(?:to|into)$/.test(before?.plain ?? "") && !isCapitalised(words[end]);
  });
  const idsOf = (found: readonly Mention[]): string[] => [...new Set(found.map(({ groupId }) => groupId))];
  const stated = [...new Set([...lists.flat(), ...idsOf(targets)])];
  return { mentioned: idsOf(mentions), stated, lists, statesUnknown };
}

/** Whether this word is a group, team or committee that something may be meant for. */
function isTargetAt(words: readonly Word[], at: number): boolean {
  const { plain = "", written = "" } = words[at] ?? {};
  if (!GROUP_WORD.test(plain) || written === "Teams" || words[at - 1]?.plain === "working") return false;
  const before = words.slice(Math.max(at - LONGEST_NAME, 0), at).map((word) => word.plain);
  const lead = before.findLast(
    (word) => NOT_A_TARGET.has(word) || LEADS_TO_TARGET.has(word) || /^[.,;:!?\n]/.test(word),
  );
  // "Fabrikam Group" is a company, and a team is usually the sender's own.
  return (
    LEADS_TO_TARGET.has(lead ?? "") || (/^group|^committee/.test(written) && !NOT_A_TARGET.has(lead ?? ""))
  );
}

/** "The group for surveyors", "werkgroep Financiën" or "Finanzgruppe", with no name from the register. */
function isNamedAfter(words: readonly Word[], at: number, mentions: readonly Mention[]): boolean {
  const plain = words[at]?.plain ?? "";
  const front = FOREIGN_GROUP_WORD.exec(plain)?.[1];
  if (front === undefined) {
    const next = words.slice(at + 1, at + 3).map((word) => word.plain);
    return (
      plain === "group" &&
      /^(?:for|about|that|which|dealing) (?!me|us|her|him|them|now|i\b|we\b)/.test(next.join(" "))
    );
  }
  if (!/^(?:arbeits|werk|)$/.test(front)) return true;
  let name = at + 1;
  while (FOREIGN_FILLER.has(words[name]?.plain ?? "")) name++;
  const isName = isCapitalised(words[name]) || /^(?:sur|fur|voor|des)$/.test(words[name - 1]?.plain ?? "");
  return isName && !mentions.some(({ start }) => start === name);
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
  const isInitials = word.written.length > 2 && word.written === word.written.toUpperCase();
  return /^[\p{L}’']/u.test(word.written) && !isInitials && !LEADS_TO_TARGET.has(word.plain);
}

/** The signature is job titles and short lines after the sign-off or the sender's name, unless they ask for something. */
function withoutSignature(text: string, sender: string): string {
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
  return lines.map((line, at) => (isSignature(line, at) || isBoilerplate(line) ? "" : line)).join("\n");
}
