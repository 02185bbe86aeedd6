import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { parse } from "csv-parse/sync";
import { unzipSync } from "fflate";
import { formatValue, readXlsx, type Sheet as Worksheet } from "hucre";
import iconv from "iconv-lite";
import { DAY_MS, formatDay } from "../../../domain/contracts/day.ts";
import { type Cell, SERIAL_ZERO } from "../../../domain/contracts/import/cells.ts";
import { EMPTY, HEADER_WITHIN_ROWS, headerKey, type Sheet } from "../../../domain/contracts/import/table.ts";
import { tidy } from "../../../domain/contracts/typed-text.ts";
import { messageOf, Problem } from "../../problem.ts";

const MOST_MEGABYTES = 20;
const MOST_UNPACKED_MEGABYTES = 100;
/** The rows of an Excel sheet, and the end of the last. */
const MOST_LINES = 2 ** 20 + 1;
const SEPARATORS = [",", ";", "\t", "|"];
const UTF_16_MARKS = new Set(["fffe", "feff"]);
/** Windows-1252 and the other Latin code pages of Windows agree on these letters. Another script would not touch a to z. */
const SHARED_LETTERS = /(?<=[a-z])[äöüßéó]+|[äöüßéó]+(?=[a-z])/gi;
const NOT_SHARED = /[^\0-\x7f€°«»‘’“”„–—…\xa0]/;
const CODE_PAGES = ["windows-1252", "windows-1250", "windows-1257", "windows-1251", "macintosh"];
const ENCODING_REMEDY = 'Save it as "CSV UTF-8", or name its code page with --encoding.';

export interface Spreadsheet {
  readonly sheets: readonly Sheet[];
  readonly notes: readonly string[];
}

/** Reads a CSV or xlsx file, whatever it is called. A CSV file's separator is the one that sets `headers` apart. */
export async function readSpreadsheet(
  file: string,
  headers: readonly string[],
  encoding?: string,
): Promise<Spreadsheet> {
  try {
    if ((await stat(file)).size > MOST_MEGABYTES * 2 ** 20) {
      throw new Error(`It is larger than ${MOST_MEGABYTES} MB. Split it.`);
    }
    const bytes = await readFile(file);
    if (bytes.toString("hex", 0, 4) === "d0cf11e0") {
      throw new Error("It is an old .xls workbook, or is encrypted. Save it as .xlsx with no password.");
    }
    return bytes.toString("hex", 0, 4) === "504b0304"
      ? await readWorkbook(bytes)
      : readCsv(bytes, headers, encoding);
  } catch (error) {
    // The library's advice for an oversized sheet is meant for programmers.
    const cause = messageOf(error).replace(/Use the `range`.*/, "Copy the rows to a new workbook.");
    throw new Problem(`${file} cannot be read. ${cause}`);
  }
}

function textCell(text: string): Cell {
  // One formatted cell far down a sheet brings millions of empty ones with it.
  return text === "" ? EMPTY : { text: tidy(text).normalize() };
}

/** Nothing in a file says which code page it is in, so it is read only if that makes no difference. */
function decodeUnnamed(bytes: Buffer): string {
  const text = iconv.decode(bytes, "windows-1252");
  const rest = text.replace(SHARED_LETTERS, ({ length }) => "x".repeat(length));
  // Without a letter to show that the file is from Windows, even its punctuation may be a Mac's letters.
  const at = rest.search(rest === text ? /[^\0-\x7f]/ : NOT_SHARED);
  if (at < 0) return text;
  const [before] = /\p{L}*$/u.exec(text.slice(Math.max(at - 20, 0), at)) ?? [""];
  const [after] = /^.\p{L}*/u.exec(text.slice(at, at + 20)) ?? [""];
  const word = bytes.subarray(at - before.length, at + after.length);
  const readings = CODE_PAGES.map((page) => `"${iconv.decode(word, page)}" in ${page}`);
  throw new Error(
    `It does not say how it is encoded: one word is ${readings.join(", ")}. ${ENCODING_REMEDY}`,
  );
}

function readCsv(bytes: Buffer, headers: readonly string[], encoding: string | undefined): Spreadsheet {
  const unicode = UTF_16_MARKS.has(bytes.toString("hex", 0, 2))
    ? "utf-16"
    : isUtf8(bytes)
      ? "utf-8"
      : undefined;
  const named = unicode ?? encoding;
  const text = named ? iconv.decode(bytes, named) : decodeUnnamed(bytes);
  if (text.includes("\0") || (!unicode && text.includes("\ufffd"))) {
    throw new Error(`It has bytes that are not text in ${named ?? "windows-1252"}. ${ENCODING_REMEDY}`);
  }

  const lines = text.split(/\r\n?|\n/, MOST_LINES + 1);
  if (lines.length > MOST_LINES) throw new Error("It has more lines than a sheet holds. Split it.");
  const known = new Set(headers.map(headerKey));
  const top = lines.slice(0, HEADER_WITHIN_ROWS);
  const score = (separator: string): number =>
    top.flatMap((line) => line.split(separator)).filter((name) => known.has(headerKey(name))).length;
  const records = parse(text, {
    delimiter: SEPARATORS.reduce((best, each) => (score(each) > score(best) ? each : best)),
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    ltrim: true,
  });
  const rows = records.map((record) => record.map(textCell));
  return { sheets: [{ rows, serialZero: SERIAL_ZERO[1900] }], notes: [] };
}

async function readWorkbook(bytes: Buffer): Promise<Spreadsheet> {
  let unpacked = 0;
  unzipSync(bytes, {
    filter({ originalSize }) {
      unpacked += originalSize;
      return false;
    },
  });
  if (unpacked > MOST_UNPACKED_MEGABYTES * 2 ** 20) {
    throw new Error(
      `It unpacks to more than ${MOST_UNPACKED_MEGABYTES} MB. Copy the rows to a new workbook.`,
    );
  }
  const { sheets, dateSystem = "1900" } = await readXlsx(bytes, { readStyles: true });
  return {
    sheets: sheets.map((sheet) => ({
      name: sheet.name,
      isHidden: sheet.hidden || sheet.veryHidden,
      serialZero: SERIAL_ZERO[dateSystem],
      rows: rowsOf(sheet),
    })),
    notes: sheets
      .filter(({ rowDefs }) => [...(rowDefs?.values() ?? [])].some(({ hidden }) => hidden))
      .map(({ name }) => `The sheet "${name}" has hidden or filtered rows. They count like any other.`),
  };
}

function rowsOf({ rows, cells, merges = [] }: Worksheet): Cell[][] {
  const read = rows.map((values, row) =>
    values.map((value, column): Cell => {
      const { formula, style } = cells?.get(`${row},${column}`) ?? {};
      if (value === null && formula !== undefined) {
        return {
          text: `=${formula}`,
          problem: "has never been calculated. Open the file in Excel and save it.",
        };
      }
      if (value instanceof Date) {
        const day = Math.floor(value.getTime() / DAY_MS);
        return { text: formatDay(day), day };
      }
      if (typeof value !== "number") return textCell(String(value ?? ""));
      // A format can add leading zeros or a prefix, which belong to a code as people know it.
      const shown = /^general$|^@$/i.test(style?.numFmt ?? "@")
        ? String(value)
        : formatValue(value, style?.numFmt ?? "");
      return { ...textCell(shown || String(value)), number: value };
    }),
  );
  const covered = { text: "", problem: "is merged with another. Unmerge them, and fill each." };
  for (const { startRow, startCol, endRow, endCol } of merges) {
    read
      .slice(startRow, endRow + 1)
      .forEach((row, offset) => void row.fill(covered, startCol + Number(offset === 0), endCol + 1));
  }
  return read;
}
