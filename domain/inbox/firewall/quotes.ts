import type { Line } from "./lines.ts";

export interface Halves {
  /** What the sender wrote this time, signature and postscript included. */
  readonly text: string;
  /** Quoted and forwarded history. */
  readonly history: string;
}

/** A longer line is prose, whatever it starts with. */
const LONGEST_MARKER = 400;
/** Wrapped lists of recipients can stand between the fields of a copied header. */
const HEADER_BLOCK_LINES = 8;

const QUOTE_MARK = /^\s*>/;
/** A row of data such as "> 60%" or ">= £500". */
const COMPARISON = /^\s*>=? ?\p{Sc}?\d[^@]*$/u;
/** GroupWise's ">>> Ann <ann@a.example> 04/01/2027 10:00 >>>" stands above history that has no marks. */
const ARROWED_TITLE = /^>>> [^>].*\d.* >>>$/;
const HISTORY_TITLE =
  /^[-_=*\s]*(?:original (?:message|e-?mail|appointment)|(?:begin )?forwarded message(?: from .*)?|forwarded by .*|reply message|urspr[üu]ngliche nachricht|original-?nachricht|(?:anfang der )?weitergeleiteten? nachricht|message d['’]origine|message original|message transf[ée]r[ée]|d[ée]but du message r[ée]exp[ée]di[ée]|mensaje (?:original|reenviado)|messaggio (?:originale|inoltrato)|mensagem (?:original|encaminhada)|oorspronkelijk bericht|doorgestuurd bericht|p[ůu]vodn[íi] zpr[áa]va|p[řr]eposlan[áa] zpr[áa]va|исходное сообщение|пересылаемое сообщение)[-_=*:\s]*$/i;
const FROM_FIELD = /^\*?(?:from|von|de|van|da|fra|från|od|от|差出人|发件人)\*? ?[:：]/i;
const OTHER_FIELD =
  /^\*?(?:sent|date|to|cc|subject|gesendet|datum|an|betreff|envoy[ée]|à|objet|enviado(?: el)?|fecha|para|asunto|assunto|verzonden|aan|onderwerp|inviato|data|a|oggetto|skickat|sendt|till?|[äe]mne|komu|p[řr]edm[ěe]t|отправлено|дата|кому|тема|送信日時|宛先|件名|发送时间|收件人|主题)\*? ?[:：]/i;
const ANY_FIELD = /^\*?\p{L}[\p{L}\p{M} ]{0,24}\*? ?[:：]/u;
const WROTE =
  /(?:^|[\s>,)])(?:wrote|writes|schrieb|a [ée]crit|escribi[óo]|ha scritto|escreveu|schreef|skrev|kirjoitti|napsal|napisa[łl]|пишет|написал)(?!\p{L})/iu;
/** "Ann wrote to ask for two more people:" is the sender's own sentence. */
const WROTE_IN_PROSE = /\b(?:wrote|writes) (?!on\b)\p{L}/iu;
const OPENS_WITH_DATE = /^(?:on|am|le|el|il|em|op|den|dne|w dniu) /i;

/** Parts what is new from what is history. Every line goes to one half or the other. */
export function splitHistory(lines: readonly Line[]): Halves & { readonly quoted: readonly boolean[] } {
  const quoted = lines.map((line, at) => line.isQuoted || hasQuoteMark(lines, at));
  const filled = lines.map(({ text }, at) => ({ at, text: text.trim() })).filter(({ text }) => text !== "");
  const textAt = (index: number): string => filled[index]?.text ?? "";
  const isQuotedAt = (index: number): boolean => quoted[filled[index]?.at ?? -1] === true;

  for (const [index, { at, text }] of filled.entries()) {
    if (text.length > LONGEST_MARKER) continue;
    const isArrowed = ARROWED_TITLE.test(text);
    if (quoted[at] && !isArrowed) continue;
    const length = attributionLength(text, textAt(index + 1), isQuotedAt(index + 1));
    const isMarker = isArrowed || HISTORY_TITLE.test(text) || startsHeaderBlock(index, textAt);
    if (length === 0 && !isMarker) continue;

    // When the history that follows is marked line by line, the sender may have written below it.
    const after = index + Math.max(length, 1);
    if (isQuotedAt(after) && !isMarker) quoted.fill(true, at, filled[after]?.at);
    else {
      quoted.fill(true, at);
      break;
    }
  }
  return { text: halfOf(lines, quoted, false), history: halfOf(lines, quoted, true), quoted };
}

/** A comparison is quoted only when it stands next to a quoted line. */
function hasQuoteMark(lines: readonly Line[], at: number): boolean {
  const isPlainlyQuoted = ({ text }: Line): boolean => QUOTE_MARK.test(text) && !COMPARISON.test(text);
  const isMarked = QUOTE_MARK.test(lines[at]?.text ?? "");
  return isMarked && lines.slice(Math.max(at - 1, 0), at + 2).some(isPlainlyQuoted);
}

/** How many lines "On Monday, Ann wrote:" takes here, since mail programs wrap it. Zero if it is not here. */
function attributionLength(line: string, next: string, isNextQuoted: boolean): number {
  if (isAttribution(line) || (isNextQuoted && introducesQuote(line))) return 1;
  const mayWrap = OPENS_WITH_DATE.test(line) && !isNextQuoted && next.length <= LONGEST_MARKER;
  return mayWrap && !OPENS_WITH_DATE.test(next) && isAttribution(`${line} ${next}`) ? 2 : 0;
}

function isAttribution(line: string): boolean {
  if (!/[:：]$|^---.*---$/.test(line) || WROTE_IN_PROSE.test(line)) return false;
  if (WROTE.test(line)) return line.includes("@") || OPENS_WITH_DATE.test(line) || hasDateAndTime(line);
  return hasDateAndTime(line) && /@\S{1,255}> ?[:：]$/.test(line);
}

function hasDateAndTime(line: string): boolean {
  return /(?<!\d)20\d\d(?!\d)/.test(line) && /\d[:.]\d\d(?![\d.])/.test(line);
}

/** Right above a quotation, less is enough, and the language does not matter. */
function introducesQuote(line: string): boolean {
  const isStamped = /\d{4}|\d:\d\d/.test(line) && /@\S{1,255}>:?$|@.{1,255}[:：]$/.test(line);
  return isStamped || (line.endsWith(":") && WROTE.test(line));
}

/** Outlook and others copy the earlier mail's From, Sent, To and Subject above its text. */
function startsHeaderBlock(index: number, textAt: (index: number) => string): boolean {
  const first = textAt(index);
  // In any language: who sent it, when, and two more fields.
  const isSentAt = first.includes("@") && hasDateAndTime(textAt(index + 1).slice(0, LONGEST_MARKER));
  if (isSentAt && [0, 1, 2, 3].every((offset) => ANY_FIELD.test(textAt(index + offset)))) return true;
  if (!FROM_FIELD.test(first) && !(OTHER_FIELD.test(first) && FROM_FIELD.test(textAt(index + 1))))
    return false;
  const block = Array.from({ length: HEADER_BLOCK_LINES }, (_, offset) => textAt(index + offset));
  const fields = block.filter((line) => OTHER_FIELD.test(line)).length;
  return fields >= 2 || (FROM_FIELD.test(first) && first.includes("@"));
}

function halfOf(lines: readonly Line[], quoted: readonly boolean[], wanted: boolean): string {
  // A line of the other half leaves a gap, so that words on either side of it are not read as one phrase.
  return lines
    .map(({ text }, at) => (quoted[at] === wanted ? text.trimEnd() : ""))
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}
