/** Controls other than tab and line feed, and all that Unicode says to draw as nothing. */
const INVISIBLE = /[^\P{Cc}\t\n]|\p{Default_Ignorable_Code_Point}/gu;
const ODD_BREAK = /\r\n?|[\u0085\u2028\u2029]/g;
const PLAIN = /^[\t\n -~]*$/;

/** Text as a reader sees it. Zero-width, direction and tag characters can carry words only a model reads. */
export function visibleCharacters(text: string): string {
  return PLAIN.test(text) ? text : text.replace(ODD_BREAK, "\n").replace(INVISIBLE, "").normalize("NFC");
}

/** Draws the rest of its line backwards, so that a reader sees other words than the ones written. */
export const RIGHT_TO_LEFT_OVERRIDE = "\u202e";

/** A name or subject on one line, cut with an ellipsis if it is longer than `length`. */
export function oneLine(text: string, length: number): string {
  const line = visibleCharacters(text).replace(/\s+/g, " ").trim();
  return line.length > length ? `${line.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…` : line;
}
