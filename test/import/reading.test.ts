import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { writeXlsx } from "hucre";
import iconv from "iconv-lite";
import { describe, expect, onTestFinished, test } from "vitest";
import { formatDay } from "../../domain/contracts/day.ts";
import { readText } from "../../domain/contracts/import/cells.ts";
import { readTable } from "../../domain/contracts/import/table.ts";
import { readSpreadsheet } from "../../src/operator/import/spreadsheet.ts";

const RULES = {
  code: { read: readText, isRequired: true },
  date: { read: "date" },
  days: { read: "amount", most: 5000 },
} as const;
const OPTIONS = { namesOf: (key: string) => [key], placeholders: new Set(["tbd"]) };

/** Rows as lists of values, and problems as lines. */
function outcome(sheets: any, options: object = {}) {
  const { rows, problems, notes } = readTable<any>(sheets, RULES, { ...OPTIONS, ...options });
  return {
    rows: rows.map(({ values: { code, date, days } }) => [code, date && formatDay(date), days]),
    problems: problems.map(({ row, column, message }) => `${row} ${column}: ${message}`),
    notes,
  };
}

async function read(content: string | Uint8Array, options: any = {}) {
  const folder = await mkdtemp(join(tmpdir(), "gatehouse-import-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, "file"), content);
  const { sheets } = await readSpreadsheet(join(folder, "file"), Object.keys(RULES), options.encoding);
  return outcome(sheets, options);
}

function column(name: "date" | "days", texts: string[], options: object = {}) {
  const rows = [["code", name], ...texts.map((text) => ["A", text])].map((row) =>
    row.map((text) => ({ text })),
  );
  const read = outcome([{ rows, serialZero: -25_569 }], options);
  return { values: read.rows.map((row) => row[name === "date" ? 1 : 2]), problems: read.problems };
}

describe("dates", () => {
  test.each([
    "2027-02-01",
    "2027/2/1",
    "2027. 02. 01.",
    "2027年2月1日",
    "20270201",
    "01.02.2027",
    "1 Feb 2027",
    "01-Feb-27",
    "February 1, 2027",
    "2027-02-01 00:00:00",
    "46419",
  ])("%s is 1 February", (text) => {
    expect(column("date", [text])).toEqual({ values: ["2027-02-01"], problems: [] });
  });

  test.each([
    [["01/02/2027", "13/02/2027"], undefined, "2027-02-01"],
    [["01/02/2027", "2/13/2027"], undefined, "2027-01-02"],
    [["01/02/2027"], "mdy", "2027-01-02"],
    [["01/02/27"], "dmy", "2027-02-01"],
    [["27/02/01"], "ymd", "2027-02-01"],
    [["02/02/2027"], undefined, "2027-02-02"],
  ])("%j with the order %s starts with %s", (texts, dateOrder, first) => {
    const { values, problems } = column("date", texts, { dateOrder });
    expect([values[0], problems]).toEqual([first, []]);
  });

  test.each([
    [["01/02/2027"], /2 date: "01\/02\/2027" could have the day or the month first.*--date-order/],
    [["01/02/27"], /two digits/],
    [["13/02/2027", "02/13/2027"], /other way round/],
    [["2027-02-30"], /not a date/],
    [["2027-06-30T23:00:00Z"], /not a date/],
    [["13/02/2570"], /1990 to 2199/],
    [["#REF!"], /spreadsheet error/],
  ])("%j is a problem", (texts, message) => {
    const { values, problems } = column("date", texts);
    expect([values[0], problems[0]]).toEqual([undefined, expect.stringMatching(message)]);
  });

  test("dates in either order are read right, or not at all", () => {
    const days = fc.array(fc.integer({ min: 20_000, max: 21_000 }).map(formatDay), {
      minLength: 1,
      maxLength: 4,
    });
    fc.assert(
      fc.property(days, fc.constantFrom("$3/$2/$1", "$2/$3/$1", "$3-$2-$1", "$3.$2.$1"), (dates, form) => {
        const { values, problems } = column(
          "date",
          dates.map((date) => date.replace(/(\d+)-(\d+)-(\d+)/, form)),
        );
        expect(values.map((value, index) => value ?? dates[index])).toEqual(dates);
        expect(problems).toHaveLength(values.filter((value) => value === undefined).length);
      }),
      { seed: 17 },
    );
  });
});

test.each([
  [["7,5", "1.200"], [7.5, 1200], 0],
  [["7.5", "1,200"], [7.5, 1200], 0],
  [["1 234,5", "0,125", "4E1", "１２", "0"], [1234.5, 0.125, 40, 12, 0], 0],
  [["1,200"], [undefined], 1],
  [["-1", "50%", "about 4", "5001", "1,2,3"], Array(5).fill(undefined), 5],
  [["TBD", ""], [undefined, undefined], 0],
])("the numbers %j are %j", (texts, values, problems) => {
  expect(column("days", texts)).toMatchObject({ values, problems: { length: problems } });
});

describe("CSV", () => {
  const text = "Code;Date;Days\r\nMüller’s €;31.01.2027;7,5\r\n";

  test.each([
    ["UTF-8", text],
    ["a byte-order mark", `\ufeff${text}`],
    ["UTF-16 and tabs", iconv.encode(text.replaceAll(";", "\t"), "utf-16le", { addBOM: true })],
    ["Windows-1252", iconv.encode(text, "windows-1252")],
    [
      "a title, blank rows and columns",
      "sep=;\nDays, 2027\n\n;CODE ;;date;days\n;;;;\n;Müller’s €;;31.01.2027;7,5\n;;;;",
    ],
  ])("with %s", async (_, content) => {
    expect(await read(content)).toMatchObject({ rows: [["Müller’s €", "2027-01-31", 7.5]], problems: [] });
  });

  test.each([
    ["Łódź", "windows-1250"],
    ["Dvořák", "windows-1250"],
    ["čas", "windows-1250"],
    ["Müller Kovač", "windows-1250"],
    ["Győr", "windows-1250"],
    ["Bălan", "windows-1250"],
    ["Jānis", "windows-1257"],
    ["Hélène", "windows-1252"],
    ["д. 5", "windows-1251"],
    ["Martín", "macintosh"],
    ["Москва", "windows-1251"],
    ["Yılmaz", "windows-1254"],
    ["東京", "shift_jis"],
    ["Müller", "macintosh"],
  ])("%s in %s needs its encoding named", async (name, encoding) => {
    const content = iconv.encode(`code\n${name}\n`, encoding);
    await expect(read(content)).rejects.toThrow("--encoding");
    expect((await read(content, { encoding })).rows[0]![0]).toBe(name);
  });

  test("an unnamed code page is refused with the readings to choose from, and so is a wrong name", async () => {
    const content = iconv.encode("code\nA,pan Kovač\n", "windows-1250");
    await expect(read(content)).rejects.toThrow('"Kovaè" in windows-1252, "Kovač" in windows-1250');
    await expect(read(content, { encoding: "utf-8" })).rejects.toThrow("not text in utf-8");
  });

  test("an empty cell between tabs keeps its place", async () => {
    expect((await read("code\tdate\tdays\nA\t\t46419")).problems).toEqual([
      expect.stringMatching(/^2 days: /),
    ]);
  });

  test("codes keep their zeros, and a line break inside a cell does not shift the row numbers", async () => {
    expect(await read('code,days\n007,1\n"a\nb",2\n\nC,7,5\n1.23457E+11,1\n')).toMatchObject({
      rows: { 0: ["007", undefined, 1], 1: ["a b", undefined, 2] },
      problems: [
        expect.stringMatching(/^5 days: The row has 3 cells/),
        expect.stringMatching(/^6 code: .*rounded/),
      ],
    });
  });

  test.each([
    ["", /no column headed code/],
    ["code\n", /0 rows/],
    ["code,Code\nA,B", /Two columns/],
    ['code\n"A\nB', /Quote Not Closed/],
    [`code\n${"A\n".repeat(50_001)}`, /1 to 50000/],
  ])("file %# is refused whole", async (content, message) => {
    await expect(read(content)).rejects.toThrow(message);
  });
});

describe("xlsx", () => {
  const HEADER = ["Code", "Date", "Days"];
  const sheet = (name: string, rows: any[], more: object = {}) => ({
    name,
    rows: [HEADER, ...rows],
    ...more,
  });
  const book = (...sheets: any[]) => writeXlsx({ sheets });

  test.each([
    ["1900", "2027-02-01"],
    ["1904", "2031-02-02"],
  ])("the serial 46419 in the %s system is %s, formatted as a date or not", async (system, date) => {
    const cells = new Map([["1,1", { value: 46_419, style: { numFmt: "dd/mm/yyyy" } }]]);
    const parts = unzipSync(
      await book(
        sheet(
          "S",
          [
            ["A", 46_419],
            ["B", 46_419],
          ],
          { cells },
        ),
      ),
    );
    const workbook = strFromU8(parts["xl/workbook.xml"]!).replace(/<workbookPr[^>]*>/, "");
    parts["xl/workbook.xml"] = strToU8(
      workbook.replace("<sheets>", `<workbookPr date1904="${Number(system === "1904")}"/><sheets>`),
    );
    expect((await read(zipSync(parts))).rows.map((row) => row[1])).toEqual([date, date]);
  });

  test("a formula gives its saved result, and a format its leading zeros", async () => {
    const cells = new Map<string, object>([
      ["1,0", { value: 7, style: { numFmt: "000" } }],
      ["1,2", { formula: "20*2", formulaResult: 40 }],
      ["2,2", { formula: "1+1" }],
      ["3,2", { value: 0.5, style: { numFmt: "0%" } }],
    ]);
    const merges = [{ startRow: 3, endRow: 4, startCol: 0, endCol: 0 }];
    const rows = [[7], ["B"], ["C"], [null, null, 1]];
    expect(await read(await book(sheet("S", rows, { cells, merges })))).toMatchObject({
      rows: { 0: ["007", undefined, 40] },
      problems: [/^3 Days: .*never been calculated/, /^4 Days: "50%"/, /^5 Code: .*merged/].map((each) =>
        expect.stringMatching(each),
      ),
    });
  });

  test("dates that Excel converted by the wrong locale are noticed", async () => {
    const rows = [
      ["A", new Date("2027-01-02")],
      ["B", "13/02/2027"],
    ];
    expect((await read(await book(sheet("S", rows)))).problems).toEqual([
      expect.stringMatching(/^2 Date: .*swapped/),
    ]);
  });

  test("the sheet with the columns is read, and several need a choice", async () => {
    const [cover, old] = [{ name: "Cover", rows: [["Hello"]] }, sheet("Old", [["X"]], { hidden: true })];
    expect(await read(await book(cover, old, sheet("2027", [["A"]])))).toMatchObject({
      rows: [["A", undefined, undefined]],
      notes: ['Sheets not read: "Cover", "Old".'],
    });
    const two = await book(sheet("2026", [["A"]]), sheet("2027", [["B"]]));
    await expect(read(two)).rejects.toThrow('--sheet with one of: "2026", "2027"');
    expect((await read(two, { sheet: "2027" })).rows[0]![0]).toBe("B");
  });
});
