import { refused } from "../../tool-error.ts";
import { DAY_MS, type Day } from "../day.ts";
import { folded } from "../typed-text.ts";
import {
  type Cell,
  type DateOrder,
  isSerial,
  markShownBy,
  orderShownBy,
  type Parsed,
  readAmount,
  readDate,
  SERIAL_ZERO,
} from "./cells.ts";

const MOST_ROWS = 50_000;
export const HEADER_WITHIN_ROWS = 50;
const MOST_QUOTED = 60;
export const EMPTY: Cell = { text: "" };
/** Such as #REF! or #N/A, which each language spells its own way, and the #### of a narrow column. */
const EXCEL_ERROR = /^#(#+|N\/[AD]|NV|[¡¿]?[\p{Lu}/0 _]+[!?])$/u;

export interface Sheet {
  /** A CSV file has none. */
  readonly name?: string;
  readonly isHidden?: boolean;
  readonly serialZero: Day;
  readonly rows: readonly (readonly Cell[])[];
}

/** Something to say about a cell. `row` counts as a spreadsheet does, and `column` is the file's header. */
export interface Remark {
  readonly row: number;
  readonly column: string;
  readonly message: string;
}

/** A placeholder such as TBD counts as empty where it cannot be read, and with `dropsPlaceholders` always. */
export type ColumnRule = { readonly isRequired?: true; readonly dropsPlaceholders?: true } & (
  | { readonly read: "date" }
  | { readonly read: "amount"; readonly most: number }
  | { readonly read: (cell: Cell) => Parsed<string> }
);

export interface Row<Values> {
  readonly number: number;
  /** Without the cells that are empty or could not be read. */
  readonly values: Partial<Values>;
  readonly unread: ReadonlySet<keyof Values>;
}

export interface Table<Values> {
  readonly rows: readonly Row<Values>[];
  readonly problems: readonly Remark[];
  /** How the file was read, and what in it was not. */
  readonly notes: readonly string[];
  readonly remark: (row: Row<Values>, key: keyof Values, message: string) => Remark;
}

export interface TableOptions<Key> {
  /** The headers that stand for a column. Messages use the first. */
  readonly namesOf: (key: Key) => readonly string[];
  /** Already folded. */
  readonly placeholders: ReadonlySet<string>;
  readonly sheet?: string | undefined;
  readonly dateOrder?: DateOrder | undefined;
}

export function headerKey(text: string): string {
  return folded(text).replace(/_x[\da-f]{4}_|[^\p{L}\p{N}]/gu, "");
}

function quoted(text: string): string {
  return `"${text.length > MOST_QUOTED ? `${text.slice(0, MOST_QUOTED)}…` : text}"`;
}

function onlyOne<Value>(values: readonly (Value | undefined)[]): Value | undefined {
  const distinct = [...new Set(values)].filter((value) => value !== undefined);
  return distinct.length === 1 ? distinct[0] : undefined;
}

/** The one sheet that has the required columns, and the place of its header among any titles above it. */
function findHeader<Key extends string>(
  sheets: readonly Sheet[],
  required: readonly Key[],
  keyOf: (cell: Cell) => Key | undefined,
  { sheet: wanted, namesOf }: TableOptions<Key>,
): { sheet: Sheet; index: number } {
  const offered = sheets.filter(({ name = "", isHidden }) =>
    wanted === undefined ? !isHidden : folded(name) === folded(wanted),
  );
  const found = offered.map((sheet) => {
    const lacking = [...sheet.rows.slice(0, HEADER_WITHIN_ROWS), []].map((row) =>
      required.filter((key) => !row.some((cell) => keyOf(cell) === key)),
    );
    const missing = lacking.reduce((least, each) => (each.length < least.length ? each : least));
    return { sheet, index: lacking.indexOf(missing), missing };
  });
  const [best, next] = found.sort((a, b) => a.missing.length - b.missing.length);
  const choose = `Give --sheet with one of: ${sheets.map(({ name = "" }) => quoted(name)).join(", ")}.`;
  if (!best) throw refused("invalid_input", `The file has no such sheet. ${choose}`);
  if (best.missing.length > 0) {
    const names = best.missing.map((key) => namesOf(key)[0]).join(", ");
    throw refused("invalid_input", `The file has no column headed ${names}. Add or rename the headers.`);
  }
  if (next?.missing.length === 0)
    throw refused("invalid_input", `Several sheets have the columns. ${choose}`);
  return best;
}

/**
 * Excel turns typed dates into real ones by its own locale. Where that is not the typist's, 01/02 becomes the
 * wrong date and 13/02 stays text. So when only the dates past the 12th are text, the real ones are in doubt.
 */
function swappedByExcel(dates: readonly Cell[]): Set<Cell> {
  const dayOfMonth = ({ day = 0 }: Cell): number => new Date(day * DAY_MS).getUTCDate();
  const real = dates.filter(({ day }) => day !== undefined);
  const isMixed = dates.some((cell) => cell.day === undefined && orderShownBy(cell));
  return new Set(isMixed && real.every((cell) => dayOfMonth(cell) <= 12) ? real : []);
}

/** Reads every cell by its column's rule. A file without a usable header is refused as a whole. */
export function readTable<Values>(
  sheets: readonly Sheet[],
  rules: Readonly<Record<keyof Values & string, ColumnRule>>,
  options: TableOptions<keyof Values & string>,
): Table<Values> {
  type Key = keyof Values & string;
  const keys = Object.keys(rules) as Key[];
  const keysByName = new Map(
    keys.flatMap((key) => options.namesOf(key).map((name) => [headerKey(name), key] as const)),
  );
  const keyOf = ({ text }: Cell): Key | undefined => keysByName.get(headerKey(text));
  const required = keys.filter((key) => rules[key].isRequired);
  const { sheet, index } = findHeader(sheets, required, keyOf, options);
  const header = sheet.rows[index] ?? [];
  const headed = header.map(keyOf);
  const headerOf = (key: Key): string => header[headed.indexOf(key)]?.text ?? options.namesOf(key)[0] ?? key;
  const twice = keys.find((key) => headed.indexOf(key) !== headed.lastIndexOf(key));
  if (twice) throw refused("invalid_input", `Two columns stand for ${headerOf(twice)}. Remove one.`);

  const body = sheet.rows
    .map((cells, at) => ({ cells, number: at + 1 }))
    .filter(({ cells, number }) => number > index + 1 && cells.some((cell) => cell.text !== ""));
  if (body.length === 0 || body.length > MOST_ROWS) {
    throw refused(
      "invalid_input",
      `The file has ${body.length} rows below its header, and an import takes 1 to ${MOST_ROWS}.`,
    );
  }
  const cellAt = (cells: readonly Cell[], key: Key): Cell => cells[headed.indexOf(key)] ?? EMPTY;
  const cellsRead = (read: string): Cell[] =>
    keys
      .filter((key) => rules[key].read === read)
      .flatMap((key) => body.map((row) => cellAt(row.cells, key)));
  const dates = cellsRead("date");
  const swapped = swappedByExcel(dates);
  const { serialZero } = sheet;
  const dateRules = { order: options.dateOrder, shown: onlyOne(dates.map(orderShownBy)), serialZero };
  const mark = onlyOne(cellsRead("amount").map(markShownBy));

  function parse(cell: Cell, rule: ColumnRule): Parsed<string | number> {
    if (cell.problem) return { problem: cell.problem };
    if (EXCEL_ERROR.test(cell.text)) return { problem: "is a spreadsheet error. Correct the formula." };
    if (swapped.has(cell)) {
      return {
        problem:
          "may have had day and month swapped by Excel, which kept other dates as text. Retype both kinds as 2027-01-31.",
      };
    }
    if (rule.read === "date") return readDate(cell, dateRules);
    return rule.read === "amount" ? readAmount(cell, mark, rule.most) : rule.read(cell);
  }

  const problems: Remark[] = [];
  const rows = body.map(({ cells, number }): Row<Values> => {
    const values: Record<string, unknown> = {};
    const unread = new Set<Key>();
    if (cells.length > header.length) {
      const message = `The row has ${cells.length} cells and the header ${header.length}. Put quotes around a value that holds the separator.`;
      problems.push({ row: number, column: header.at(-1)?.text ?? "", message });
      return { number, values: {}, unread: new Set(keys) };
    }
    for (const key of keys) {
      const cell = cellAt(cells, key);
      if (cell.text === "" && !cell.problem) continue;
      const value = parse(cell, rules[key]);
      const isPlaceholder = options.placeholders.has(folded(cell.text));
      if (typeof value !== "object") {
        if (!isPlaceholder || !rules[key].dropsPlaceholders) values[key] = value;
      } else if (!isPlaceholder) {
        unread.add(key);
        const subject = cell.text === "" ? "The cell" : quoted(cell.text);
        problems.push({ row: number, column: headerOf(key), message: `${subject} ${value.problem}` });
      }
    }
    return { number, values: values as Partial<Values>, unread };
  });

  const ignored = header.flatMap(({ text }, at) =>
    !headed[at] && body.some(({ cells }) => cells[at]?.text)
      ? (text && quoted(text)) || `number ${at + 1}`
      : [],
  );
  const lists = {
    "Sheets not read": sheets.filter((other) => other !== sheet).map(({ name = "" }) => quoted(name)),
    "Columns not imported": ignored,
    "Columns not in the file, and left empty": keys.filter((key) => !headed.includes(key)).map(headerOf),
    "Order of day and month, from the file's own dates": dateRules.order
      ? []
      : [dateRules.shown ?? []].flat(),
    "Dates given as numbers count from": dates.some(isSerial)
      ? [serialZero === SERIAL_ZERO[1904] ? "1904" : "1900"]
      : [],
  };
  return {
    rows,
    problems,
    notes: Object.entries(lists).flatMap(([what, list]) =>
      list.length > 0 ? `${what}: ${list.join(", ")}.` : [],
    ),
    remark: ({ number }, key, message) => ({ row: number, column: headerOf(key as Key), message }),
  };
}
