import { DAY_MS, type Day, includes, type Period, parseDay } from "../day.ts";

/** A cell of a spreadsheet. A CSV file has only text. */
export interface Cell {
  /** As the spreadsheet shows it, tidied. */
  readonly text: string;
  readonly number?: number;
  readonly day?: Day;
  /** Why the cell has no value that can be trusted. */
  readonly problem?: string;
}

export type Parsed<Value> = Value | { readonly problem: string };

export const DATE_ORDERS = ["dmy", "mdy", "ymd"] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

/** The day that Excel counts from, in each of its date systems. */
export const SERIAL_ZERO = { 1900: -25_569, 1904: -24_107 };

/** Wide enough for any contract, and narrow enough to catch a mistyped year or another calendar's. */
const LIKELY: Period = { from: Date.UTC(1990, 0) / DAY_MS, to: Date.UTC(2199, 11, 31) / DAY_MS };
const MONTHS = "january february march april may june july august september october november december";
/** A time in a named zone can fall on another day at the site, so only UTC's midnight passes. */
const TIME = /(?:[ T]\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?|T00:00:00(?:\.0+)?Z)$/i;
const NUMERIC_DATE = /^(\d{1,4}) ?([-/.年년]) ?(\d{1,2}) ?[-/.月월] ?(\d{1,4}) ?[.日일]?$/;

function dateText({ text }: Cell): string {
  return text.normalize("NFKC").replace(TIME, "");
}

function dayFrom(year = "", month = "", day = ""): Day | undefined {
  return parseDay(
    `${year.length === 2 ? `20${year}` : year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`,
  );
}

/** The order that a date such as 31/01/2027 proves. No locale of Excel puts the month first between dots. */
export function orderShownBy(cell: Cell): DateOrder | undefined {
  const [, first = "", separator, second = "", year = ""] = NUMERIC_DATE.exec(dateText(cell)) ?? [];
  if (first.length > 2 || year.length !== 4) return undefined;
  if (Number(second) > 12) return Number(first) > 12 ? undefined : "mdy";
  return Number(first) > 12 || separator === "." ? "dmy" : undefined;
}

/** `order` is the one that the operator gave, and `shown` the one that the file's own dates agree on. */
export interface DateRules {
  readonly order: DateOrder | undefined;
  readonly shown: DateOrder | undefined;
  readonly serialZero: Day;
}

export function readDate(cell: Cell, rules: DateRules): Parsed<Day> {
  const day = cell.day ?? typedDate(cell, rules);
  if (day === undefined) return { problem: "is not a date. Write it as 2027-01-31." };
  if (typeof day === "object" || includes(LIKELY, day)) return day;
  return { problem: "is not in the years 1990 to 2199. Correct the year." };
}

export function isSerial(cell: Cell): boolean {
  return cell.day === undefined && /^\d{5}([.,]\d+)?$/.test(String(cell.number ?? cell.text));
}

function typedDate(cell: Cell, { order, shown, serialZero }: DateRules): Parsed<Day> | undefined {
  if (isSerial(cell)) return serialZero + Number.parseInt(String(cell.number ?? cell.text), 10);
  const text = dateText(cell).replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3");
  const [, first = "", , second, third = ""] = NUMERIC_DATE.exec(text) ?? [];
  if (second === undefined) return namedDate(text);
  const days = {
    dmy: dayFrom(third, second, first),
    mdy: dayFrom(third, first, second),
    ymd: dayFrom(first, second, third),
  };
  if (first.length === 4) return days.ymd;
  if (order) return days[order] ?? { problem: `is not a date in the order ${order}.` };
  if (third.length === 2) {
    return { problem: "has a year of two digits. Give --date-order dmy, mdy or ymd." };
  }
  if (shown) return days[shown];
  if (days.dmy === days.mdy) return days.dmy;
  if (days.dmy === undefined || days.mdy === undefined) {
    return { problem: "is among dates with day and month the other way round. Write them all alike." };
  }
  return { problem: "could have the day or the month first. Give --date-order dmy or mdy." };
}

/** Reads 31 Jan 2027, 31-Jan-27 and January 31, 2027. */
function namedDate(text: string): Day | undefined {
  const dayFirst = text.toLowerCase().replace(/^([a-z]+)\.? (\d\d?),? (\d{4})$/, "$2 $1 $3");
  const [, day, name = "", year] = /^(\d\d?)[ -]([a-z]{3,})\.?[ -](\d\d|\d{4})$/.exec(dayFirst) ?? [];
  const month = MONTHS.split(" ").findIndex((each) => each.startsWith(name)) + 1;
  return day === undefined ? undefined : dayFrom(year, String(month), day);
}

export type DecimalMark = "." | ",";

const NUMBER_FORMS: Readonly<Record<DecimalMark, RegExp>> = {
  ".": /^(\d+|[1-9]\d{0,2}(?:[, '’]\d{3})+|(?=\.))(?:\.(\d+))?(e[+-]?\d+)?$/i,
  ",": /^(\d+|[1-9]\d{0,2}(?:[. '’]\d{3})+|(?=,))(?:,(\d+))?(e[+-]?\d+)?$/i,
};

function amountWith(mark: DecimalMark, { text }: Cell): number | undefined {
  const [match, whole = "", fraction = "", exponent = ""] =
    NUMBER_FORMS[mark].exec(text.normalize("NFKC")) ?? [];
  return match ? Number(`0${whole.replace(/\D/g, "")}.${fraction}0${exponent}`) : undefined;
}

/** The decimal mark that a number such as 7,5 proves. */
export function markShownBy(cell: Cell): DecimalMark | undefined {
  const marks = ([".", ","] as const).filter((mark) => amountWith(mark, cell) !== undefined);
  return cell.number === undefined && marks.length === 1 ? marks[0] : undefined;
}

export function readAmount(cell: Cell, shown: DecimalMark | undefined, most: number): Parsed<number> {
  const typed = { ".": amountWith(".", cell), ",": amountWith(",", cell) };
  const readings = [...new Set(Object.values(typed))].filter((each) => each !== undefined);
  if (cell.number === undefined && readings.length > 1 && !shown) {
    return { problem: `could be ${readings.join(" or ")}. Leave out the separator, or add a decimal place.` };
  }
  const amount = cell.number ?? (shown && typed[shown]) ?? readings[0];
  const isPlain = cell.day === undefined && !cell.text.includes("%");
  if (isPlain && amount !== undefined && amount >= 0 && amount <= most) return amount;
  return { problem: `is not a number from 0 to ${most}.` };
}

export function readText({ text, number, day }: Cell): Parsed<string> {
  if (day !== undefined) return { problem: "is held as a date. Format the cell as text and type it again." };
  if (Math.abs(number ?? 0) >= 1e15 || /^\d([.,]\d+)?E\+\d\d$/.test(text)) {
    return { problem: "is a long number that Excel has rounded. Format the cell as text and type it again." };
  }
  if (/[\p{Cc}\ufffd]/u.test(text))
    return { problem: "holds a control or damaged character. Type it again." };
  return text.length > 255 ? { problem: "is longer than SharePoint's 255 characters. Shorten it." } : text;
}
