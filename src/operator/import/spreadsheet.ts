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
/** What another code page looks like when it is read as Windows-1252: rare characters, or runs of accents. */
const NOT_WESTERN =
  /[^\0-\x7fàâ-ëíîïñóôõöøúûüáßœìòùÀ-ËÍÎÑÓÔÖØÚÜ€£°«»‘’“”„–—…\xa0]|[ìòù£«]\p{L}|\p{Ll}[À-Ü]|[À-ÿ]{3}|ø[áí]/u;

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

function readCsv(bytes: Buffer, headers: readonly string[], encoding: string | undefined): Spreadsheet {
  const unicode = UTF_16_MARKS.has(bytes.toString("hex", 0, 2))
    ? "utf-16"
    : isUtf8(bytes)
      ? "utf-8"
      : undefined;
  const text = iconv.decode(bytes, unicode ?? encoding ?? "windows-1252");
  const isAssumed = !unicode && !encoding;
  const remedy = 'Save it as "CSV UTF-8", or give --encoding, such as windows-1250 or windows-1252.';
  if (text.includes("\0") || (isAssumed && NOT_WESTERN.test(text))) {
    throw new Error(`It has NUL characters, or is not UTF-8 and does not say how it is encoded. ${remedy}`);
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
  const [sample] = /\p{L}{0,20}[^\0-\x7f]\p{L}{0,20}/u.exec(isAssumed ? text : "") ?? [];
  return {
    sheets: [{ rows, serialZero: SERIAL_ZERO[1900] }],
    notes: sample ? [`Read as Windows-1252, which gives "${sample}". If that is wrong: ${remedy}`] : [],
  };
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
