import type { Person } from "../message.ts";
import type { Line } from "./lines.ts";

const LONGEST_SIGN_OFF = 60;
export const SIGN_OFF =
  /^(?:--|(?:(?:with )?(?:kind(?:est)?|best|warm(?:est)?|many|yours|all the) )?(?:regards|wishes|thanks|thank you|cheers|sincerely|faithfully|best)|(?:mit )?(?:freundlichen?|besten?|viele) gr[üu](?:ß|ss)en?|(?:met )?(?:vriendelijke )?groet(?:en)?|(?:bien )?cordialement|(?:un )?saludos?|(?:cordiali )?saluti|atentamente|atenciosamente|cumprimentos|med v[äe]n+lig(?:a hälsningar| hilsen)|pozdrawiam|s pozdravem|с уважением|mfg|mvh)[\s,.!]*$/iu;

/** The index of the line where the sender signs off, among the lines of their new text. Infinite if they do not. */
export function signatureStart(lines: readonly Line[], isNew: (at: number) => boolean, from: Person): number {
  const names = from.name.toLowerCase().split(/[\s,]+/);
  const isName = (text: string): boolean => text.split(/[\s,]+/).every((word) => names.includes(word));
  const signsOff = ({ text }: Line, at: number): boolean => {
    const line = text.length > LONGEST_SIGN_OFF ? "" : text.trim().toLowerCase();
    return line !== "" && isNew(at) && (SIGN_OFF.test(line) || isName(line));
  };
  // The last sign-off counts, since a mail may also open with thanks.
  let start = lines.findLastIndex(signsOff);
  if (start < 0) return Number.POSITIVE_INFINITY;
  // "Regards", a first name and a full name may follow each other, with a logo between them.
  for (let at = start - 1, line = lines[at]; line; line = lines[--at]) {
    if (signsOff(line, at)) start = at;
    else if (line.text !== "") break;
  }
  return start;
}
