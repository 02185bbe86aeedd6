import { SIGN_OFF } from "./firewall/signature.ts";
import type { Person } from "./message.ts";
import { wordsOf } from "./words.ts";

/** Tells what a sender says in their new text from what their mail program or company adds to every mail. */

const LONGEST_SIGNATURE_LINE = 200;
const MAIL_PROGRAM =
  /^(?:sent (?:from|with|via)|get outlook|von meinem|gesendet (?:von|mit)|envoyé (?:de|depuis|à partir)|enviado d|inviato da|verzonden (?:vanaf|vanuit|met)|verstuurd vanaf|skickat från|sendt fra|wysłane z) ?[\p{L}\p{N} .]{0,40}$/iu;
const NOTICE =
  /intended (?:recipient|solely|only)|originated from outside|external (?:e-?mail|sender)\b|(?:e-?mail|message)\b.{0,40}\b(?:is|are|may be) (?:strictly )?(?:confidential|privileged)|received (?:this|it)\b.{0,30}\bin error|\bregistered (?:in|office)\b|often get email from|vertrauliche|confidentiel|vertrouwelijk/i;
const REQUEST = /^\W{0,3}p\.? ?s\b|\b(?:add|invite|include|remove)\b/i;

/** A line from a phone, a legal footer or a gateway's warning. */
export function isBoilerplate(line: string): boolean {
  return MAIL_PROGRAM.test(line) || (NOTICE.test(line) && !REQUEST.test(line));
}

/** Whether a signature can start with this line: a sign-off, or the sender's name alone or before a job title. */
export function opensSignature(line: string, from: Person): boolean {
  if (line.length > LONGEST_SIGNATURE_LINE) return false;
  const name = new Set(
    wordsOf(`${from.name} ${from.address.replace(/@.*|[._]/g, " ")}`).map(({ plain }) => plain),
  );
  const [start = ""] = line.split(/[|,–]| - /, 1);
  const words = wordsOf(start);
  return SIGN_OFF.test(line) || (/\p{L}/u.test(start) && words.every(({ plain }) => name.has(plain)));
}

/** The text without its signature and boilerplate. A postscript, or any line that asks for something, stays. */
export function ownWords(text: string, from: Person): string {
  const lines = text.split("\n").map((line) => line.trim());
  const filled = lines.flatMap((line, at) => (line === "" || isBoilerplate(line) ? [] : at));
  // People also put "--" above a list, and their own name in one.
  const start = filled.find((at, index) => {
    const [line = "", before = "", after = ""] = [at, filled[index - 1], filled[index + 1]].map(
      (each) => lines[each ?? -1],
    );
    const isInList = /(?::|\badd|\band)$/i.test(before) || (line === "--" && /^\S+@\S+$/.test(after));
    return index > 0 && !isInList && opensSignature(line, from);
  });
  let isSignature = false;
  const kept = lines.map((line, at) => {
    if (at === start || (at > (start ?? at) && opensSignature(line, from))) isSignature = true;
    if (REQUEST.test(line)) isSignature = false;
    return isSignature || isBoilerplate(line) ? "" : line;
  });
  return kept.join("\n");
}

const REACH = 300;
const SENTENCE_END = /(?<!\b(?:mr|mrs|ms|dr|prof))[.!?;]\s|(?<![:\s])\s*\n\s*\n/;
/** What turns a sentence from those who are not to be added to those who are. */
const TURN =
  /(?:[,\n–-]|\band|\bso) ?(?:please |just |only |do |(?:can|could) you (?:please )?)?(?:add|invite)\b|\b(?:but|sondern|mais|maar|with)\b/;
const NOT_BEFORE =
  /(?:\bnot|n't|\bdont)\b(?! (?:forget|already|only|sure|mind))|\b(?:never|no (?:need|longer)|except|exclud(?:e|ing)|leave (?:out|off)|skip|omit|hold off|apart from|other than|without|instead of|rather than|remove|replaces?|replacing|nicht|außer|statt|sauf|pas|niet|behalve|excepto|non|no (?:añad|agreg|invit)\p{L}*)(?!\p{L})/u;
const NOT_AFTER =
  /^[^,\n@]{0,40}?\b(?:(?:should|must|is|are|need) ?(?:not|n't) (?:to )?(?:be|join|get)|not be added|has left|is leaving|no longer|nicht|niet)\b|^[>)]? (?:out|off)\b/;

/** Whether any sentence that has this phrase says not to. Both are in lower case. It errs towards yes, which only asks. */
export function saysNotTo(text: string, phrase: string): boolean {
  for (let at = text.indexOf(phrase); at >= 0; at = text.indexOf(phrase, at + phrase.length)) {
    const sentence =
      text
        .slice(Math.max(at - REACH, 0), at)
        .split(SENTENCE_END)
        .at(-1) ?? "";
    const end = at + phrase.length;
    const [rest = ""] = text.slice(end, end + REACH).split(SENTENCE_END, 1);
    if (NOT_BEFORE.test(sentence.split(TURN).at(-1) ?? "") || NOT_AFTER.test(rest)) return true;
  }
  return false;
}
