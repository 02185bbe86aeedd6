import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { safeName, storedName } from "../../domain/inbox/attachments/file-names.ts";
import { sortAttachments } from "../../domain/inbox/attachments/passed-over.ts";
import { LARGEST_FILE_BYTES, verdictFromListing, verdictOf } from "../../domain/inbox/attachments/verdict.ts";
import { contentOf } from "../../src/server/attachments/content-of.ts";
import { inspect } from "./built-inspector.ts";
import {
  bytes,
  compound,
  odt,
  office,
  pdf,
  png,
  program,
  slidesStream,
  wordStream,
  workbookStream,
  zip,
} from "./files.ts";

const utf16 = (text: string) => Buffer.from(text, "utf16le");
const packaged = (path: string) =>
  compound({ "\x01Ole10Native": bytes(Buffer.alloc(6), `label\0${path}\0`) });

describe("content", async () => {
  test.each([
    ["docx", "a Word package", office()],
    [
      "docx",
      "one with a chart's workbook and a picture object",
      office({ "word/embeddings/a.xlsx": "", "word/embeddings/o.bin": packaged("a.bmp") }),
    ],
    ["macros", "one with a VBA project", office({ "word/VBAProject.bin": "" })],
    [
      "macros",
      "a macro format spelt with an entity",
      office({}, "application/vnd.ms-word.document.macro&#69;nabled.main+xml"),
    ],
    ["embedded_file", "one that carries a program", office({ "word/run.exe": program })],
    [
      "embedded_file",
      "one with a packaged script",
      office({ "word/embeddings/o.bin": packaged("C:\\a.vbs") }),
    ],
    [
      "odt",
      "an ODF file with an empty library",
      odt({ "Basic/script-lc.xml": "", "Basic/Standard/script-lb.xml": "" }),
    ],
    ["macros", "one with a module", odt({ "Basic/Standard/Module1.xml": "" })],
    ["macros", "one with a script", odt({ "Scripts/python/a.py": "" })],
    ["encrypted", "a locked one", odt({ "META-INF/manifest.xml": "<manifest:encryption-data/>" })],
    ["archive", "a zip", zip({ "a.txt": "a" })],
    ["archive", "a zip behind a picture", bytes(png, zip({ "a.txt": "a" }))],
    ["unreadable", "half a package", office().subarray(0, 90)],
    ["doc", "a legacy Word file", compound({ WordDocument: wordStream() })],
    [
      "doc",
      "one with a workbook inside",
      compound({ WordDocument: wordStream(), "ObjectPool/_1/Workbook": workbookStream(1, []) }),
    ],
    ["encrypted", "a locked one", compound({ WordDocument: wordStream(1) })],
    ["macros", "one with VBA", compound({ WordDocument: wordStream(), "Macros/VBA/dir": bytes("a") })],
    ["xls", "a legacy workbook", compound({ Workbook: workbookStream(0x85, [0, 0, 0, 0, 0, 0]) })],
    [
      "macros",
      "one with an Excel 4 macro sheet",
      compound({ Workbook: workbookStream(0x85, [0, 0, 0, 0, 0, 1]) }),
    ],
    ["encrypted", "a locked one", compound({ Workbook: workbookStream(0x2f, [1, 0]) })],
    ["ppt", "legacy slides", compound({ "PowerPoint Document": slidesStream(0) })],
    ["macros", "slides with macros", compound({ "PowerPoint Document": slidesStream(1) })],
    ["encrypted", "a locked package", compound({ EncryptedPackage: bytes("a") })],
    ["message", "an Outlook message", compound({ "__properties_version1.0": bytes("a") })],
    ["pdf", "a PDF", await pdf()],
    [
      "encrypted",
      "one that opens without a password",
      await pdf((file) => file.setProtection({ ownerPassword: "a" })),
    ],
    ["encrypted", "one that needs it", await pdf((file) => file.setProtection({ userPassword: "a" }))],
    [
      "embedded_file",
      "one that carries a program",
      await pdf((file) => file.addAttachment("a.exe", program)),
    ],
    ["png", "a picture", png],
    ["rtf", "rich text", bytes("{\\rtf1 Hello}")],
    ["executable", "a Windows program", program],
    ["executable", "a Linux program", bytes("\x7fELF", Buffer.alloc(60))],
    ["unknown_type", "a program behind some text", bytes("Dear all,", program)],
    ["empty", "nothing", bytes()],
    ["text", "UTF-16", utf16("\ufeffname\tcity\nZoë\t東京")],
    ["text", "big-endian UTF-16", utf16("\ufeffname").swap16()],
    ["text", "UTF-16 with no mark", utf16("SELECT 1;")],
    ["text", "a Windows code page", bytes("Zo\xeb \x93paid\x94 \x80 5\r\n")],
    ["script", "a script in UTF-16", utf16("\ufeffInvoke-WebRequest -Uri $u")],
    ["script", "a script behind a UTF-8 mark", Buffer.from("\ufeff#!/bin/sh\nls")],
  ])("%s: %s", async (expected, _what, file) => {
    expect(await contentOf(file)).toBe(expected);
  });

  test.each([
    ["text", "MZ,Mozambique\nBM,Bermuda"],
    ["text", "# Setup\n\nRun this:\n\n```sh\nsudo apt install jq\nexport A=1\ncurl -O x\n```"],
    ["text", 'syntax = "proto3";\nimport "a.proto";\nmessage A {}'],
    ["text", "DECLARE @a int;\nSET @a = 1;\nPRINT('done');"],
    ["text", "steps:\n  - run: |\n      set -e\n      rm -rf out"],
    ["text", "$schema: https://a.example\ntitle: A"],
    ["text", "Start-Date,End-Date\n2027-01-01,2027-02-01"],
    ["text", "Set-Up notes\nAsk for access first."],
    ["text", "<https://a.example/s> <https://a.example/p> 1 ."],
    ["text", '<?xml version="1.0"?><!-- <html> --><mxfile><svg/></mxfile>'],
    ["text", "From: Ann\nTo: Ben\n\nA memo about %PDF-1.7 files."],
    ["script", "@ECHO OFF\r\ncalc"],
    ["script", "REM tidy\r\ndel /q *.*"],
    ["script", "# fetch\n$u = 'x'\niex (irm $u)"],
    ["script", 'Set s = CreateObject("WScript.Shell")\ns.Run "calc"'],
    ["script", 'var s = new ActiveXObject("WScript.Shell");'],
    ["script", "import os\nos.remove('a')"],
    ["script", "curl -s https://a.example | sh"],
    ["script", "<?php echo 1;"],
    ["web_page", "\n<!DOCTYPE html><title>a</title>"],
    ["web_page", '<?xml version="1.0"?><!-- a --><svg/>'],
    ["macros", '<w:wordDocument w:macrosPresent="yes"/>'],
    ["encrypted", "-----BEGIN PGP MESSAGE-----\n"],
    ["message", "From: a@a.example\nMIME-Version: 1.0\n\nHello"],
  ])("%s: %j", async (expected, text) => {
    expect(await contentOf(Buffer.from(text))).toBe(expected);
  });
});

describe("a hostile container", () => {
  function patched(patches: (file: Buffer, entry: number) => [offset: number, value: number][]): Buffer {
    const file = compound({ WordDocument: wordStream() });
    for (const [offset, value] of patches(file, file.indexOf(utf16("WordDocument"))))
      file.writeUInt32LE(value, offset);
    return file;
  }
  const loopingSectors = patched((file, entry) => {
    const second = file.readUInt32LE(entry + 116) + 1;
    const table = (file.readUInt32LE(76) + 1) * 512;
    return [
      [entry + 116, second],
      [table + second * 4, second],
    ];
  });
  // The entry before this one names it as a sibling, and is named back.
  const loopingDirectory = patched((_file, entry) => [[entry + 68, 1]]);
  const overstated = (size: number) => {
    const file = office();
    file.writeUInt32LE(size, file.indexOf("PK\x01\x02") + 24);
    return file;
  };

  test.each([
    ["a package that claims 3 GB", overstated(3e9)],
    ["a part past the unpacking bound", overstated(65 * 2 ** 20)],
    ["a part larger than it claims", overstated(5)],
    ["too many parts", office(Object.fromEntries(Array.from({ length: 10_000 }, (_, n) => [`p${n}`, ""])))],
    ["a chain of sectors that loops", loopingSectors],
    ["a directory that loops", loopingDirectory],
  ])("is unreadable, and the next file is not affected: %s", async (_what, file) => {
    expect(await Promise.all([inspect(file), inspect(png)])).toEqual(["unreadable", "png"]);
  });
});

describe("a verdict", () => {
  test.each([
    ["Minutes.PDF", "pdf", { verdict: "accept" }],
    ["model.ttl ", "text", { verdict: "accept" }],
    ["notes.txt", "executable", { verdict: "reject", code: "executable" }],
    ["run.ps1", "text", { verdict: "reject", code: "script" }],
    ["run.exe. ", "text", { verdict: "reject", code: "executable" }],
    ["book.xlsm", "xlsx", { verdict: "reject", code: "macros" }],
    ["report.docx", "pdf", { verdict: "review", code: "mismatch" }],
    ["page.html", "text", { verdict: "review", code: "web_page" }],
    ["README", "text", { verdict: "review", code: "unknown_type" }],
    ["a.constructor", "text", { verdict: "review", code: "unknown_type" }],
  ] as const)("%s holding %s", (name, content, expected) => {
    expect(verdictOf(name, 10, content)).toMatchObject(expected);
  });

  test("allows 50 MiB and not a byte more", () => {
    expect(verdictOf("a.csv", 52_428_800, "text")).toEqual({ verdict: "accept" });
    expect(verdictOf("a.csv", 52_428_801, "text")).toMatchObject({ verdict: "review", code: "too_large" });
  });

  const listed = { name: "a.png", size: 4000, kind: "file", isInline: false } as const;

  test.each([
    [{}, 25, undefined],
    [{}, 26, "too_many"],
    [{ size: LARGEST_FILE_BYTES + 300 }, 1, undefined],
    [{ size: LARGEST_FILE_BYTES * 2 }, 1, "too_large"],
    [{ kind: "link" }, 1, "link"],
    [{ kind: "message" }, 1, "message"],
    [{ name: "a.mp4" }, 1, "video"],
  ] as const)("from the listing alone: %o among %i", (change, count, code) => {
    const verdict = verdictFromListing({ ...listed, ...change }, count);
    expect(verdict && "code" in verdict ? verdict.code : verdict).toBe(code);
  });
});

describe("what is passed over", () => {
  const file = {
    id: "1",
    name: "a.png",
    contentType: "",
    size: 60_000,
    kind: "file",
    isInline: false,
  } as const;
  const reasonFor = (change: object, ...shown: object[]) =>
    sortAttachments(
      [{ ...file, contentId: "A@b", ...change }],
      shown.map((picture) => ({
        contentId: "a@b",
        width: undefined,
        height: undefined,
        place: "new",
        ...picture,
      })),
    )[0]!.passedOver;

  test.each([
    [undefined, 9_000, { width: 1200, height: 700 }],
    [undefined, 60_000, { width: 700 }],
    [undefined, 9_000, { width: 180, height: 600 }],
    [undefined, 9_000, {}],
    [undefined, 9_000, { place: "signature", width: 900, height: 600 }],
    [undefined, 50_000, { place: "signature", width: 562, height: 316 }],
    ["signature_picture", 50_000, { place: "signature", width: 600, height: 300 }],
    ["signature_picture", 50_000, { place: "signature", width: 250, height: 300 }],
    ["small_picture", 900, {}],
    ["small_picture", 400_000, { width: 160, height: 160 }],
    ["small_picture", 130_000, { width: 600, height: 90 }],
    ["signature_picture", 130_000, { place: "signature", width: 600 }],
    ["signature_picture", 130_000, { place: "signature", width: 900, height: 200 }],
    ["signature_picture", 130_000, { place: "signature" }],
    ["quoted_picture", 900_000, { place: "history", width: 1200, height: 700 }],
  ])("%s: a picture of %i bytes shown as %j", (expected, size, shown) => {
    expect(reasonFor({ size, isInline: true }, shown)).toBe(expected);
  });

  test.each([
    ["Scan", "Scan.pdf"],
    ["Scan.pdf.", "Scan.pdf."],
    ["run.exe", "run.exe"],
  ])("a PDF named %j is listed as %j", (name, expected) => {
    expect(sortAttachments([{ ...file, name, contentType: "application/pdf" }], [])[0]!.name).toBe(expected);
  });

  test("a picture that is shown twice is a file if it is once shown as one", () => {
    expect(reasonFor({}, { place: "history" }, { width: 700 })).toBeUndefined();
  });

  test.each([
    [undefined, { size: 900 }],
    [undefined, { isInline: true }],
    ["small_picture", { isInline: true, size: 4_000 }],
    [undefined, { isInline: true, size: 4_000, name: "a.pdf" }],
    ["digital_signature", { name: "smime.p7s" }],
    ["digital_signature", { name: "a.asc", contentType: "application/pgp-signature" }],
    ["office_data", { name: "image002.emz" }],
    ["contact_card", { name: "Ann Lee.vcf" }],
    ["body_part", { name: "ATT00002.htm" }],
    ["body_part", { name: "ATT00001.txt", size: 300 }],
    [undefined, { name: "ATT00001.txt" }],
    [undefined, { name: "report.htm" }],
  ])("%s: %j", (expected, change) => expect(reasonFor(change)).toBe(expected));
});

describe("a file's name", () => {
  const place = { folderPath: "/sites/t/Library/a.example", taken: [], at: "2027-03-04T10:20:30.456Z" };

  test.each([
    ["Re\u0301sumé d'été 東京 (v2) & more.docx", "Résumé d'été 東京 (v2) & more.docx"],
    ["C:\\Users\\ann\\plan.pdf", "plan.pdf"],
    ["../../other.example/plan.pdf", "plan.pdf"],
    ["Accounts 2026/27.pdf", "Accounts 2026-27.pdf"],
    ["Buy\\Sell|Let 10:30.pdf", "Buy-Sell-Let 10-30.pdf"],
    ["C# at 100%.md", "C# at 100%.md"],
    [' ~$Q1: "50%" <draft>\t#1?.xlsx. ', "Q1 - '50%' (draft) #1_.xlsx"],
    ["run.exe?/", "run.exe"],
    ["a\u202efdp.txt", "afdp.txt"],
    ["CON.txt", "_CON.txt"],
    ["a_vti_b.txt", "a-vti_b.txt"],
    [" .pdf", "file.pdf"],
    ["..", "file"],
  ])("%j becomes %j", (written, expected) => {
    expect(safeName(written)).toBe(expected);
  });

  test("gains a timestamp when taken in any case, and a number when that is too", () => {
    expect(storedName("Plan.pdf", { ...place, taken: ["plan.PDF"] })).toBe("Plan 20270304T102030Z.pdf");
    const taken = ["plan.pdf", "plan 20270304T102030Z.pdf"];
    expect(storedName("Plan.pdf", { ...place, taken })).toBe("Plan 20270304T102030Z-2.pdf");
  });

  test("is always free, allowed, within the path limit and of the same type", () => {
    const unit = fc.constantFrom("a", "é", "😀", " ", ".", "~", "$", "_vti_", "#", "/", "?", "\n", "con");
    fc.assert(
      fc.property(
        fc.string({ unit, maxLength: 400, size: "max" }),
        fc.integer({ min: 20, max: 360 }),
        (stem, depth) => {
          const folderPath = "/".padEnd(depth, "f");
          const first = storedName(`${stem}.pdf`, { ...place, folderPath });
          const second = storedName(`${stem}.pdf`, { ...place, folderPath, taken: [first] });
          expect(second).not.toBe(first);
          for (const name of [first, second]) {
            expect(name).toMatch(/^[^\s~].*\.pdf$/);
            expect(name).not.toMatch(/[/?\n\p{Cs}]|_vti_/u);
            expect(`${folderPath}/${name}`.length).toBeLessThanOrEqual(400);
          }
        },
      ),
      { seed: 1 },
    );
  });
});
