// Each parser meets input built from the pieces that it treats specially, and must keep a promise on all of it.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { storedName } from "../../domain/inbox/attachments/file-names.ts";
import { authenticate } from "../../domain/inbox/authentication.ts";
import { screen } from "../../domain/inbox/firewall/screen.ts";
import { supportedParticipants } from "../../domain/inbox/participants.ts";
import { pageOf } from "../../endpoints/paging.ts";
import { isAllowedName } from "../../sandbox/sharepoint/library.ts";
import { contentOf } from "../../src/server/attachments/content-of.ts";
import { mailOf } from "../inbox/bodies.ts";
import { sharedInbox } from "../inbox/mail.ts";
import { bytes, compound, office, slidesStream, wordStream } from "../intake/files.ts";

const SEEDED = { seed: 1, numRuns: 1_000 };

/** Text made of these pieces, with a stray character of any kind now and then. */
const madeOf = (...pieces: string[]) =>
  fc.string({
    unit: fc.oneof(
      { arbitrary: fc.constantFrom(...pieces), weight: 9 },
      fc.string({ unit: "binary", minLength: 1, maxLength: 1 }),
    ),
    maxLength: 12,
    size: "max",
  });

describe("authentication headers", () => {
  const PASS = "dmarc=pass header.from=a.example";
  const chosen = madeOf(PASS, `; ${PASS}`, "compauth=pass", ";", " ", "=", "(", ")", '"', "\\", "\r\n ");
  const verdictOn = (header: string) =>
    authenticate(
      {
        from: { address: "ann@a.example", name: "" },
        headers: new Map([["authentication-results", [header]]]),
      },
      { ownDomains: [], trustedSealers: [] },
    );

  test("what a sender chose, once quoted or made a comment, never changes the verdict", () => {
    const verdicts = fc.constantFrom(["pass", PASS], ["fail", "dmarc=fail"], ["none", "dkim=none"]);
    const property = fc.property(chosen, chosen, verdicts, (local, helo, [expected, own]) => {
      const [quoted, comment] = [local.replace(/["\\]/g, "\\$&"), helo.replace(/[()\\]/g, "\\$&")];
      expect(verdictOn(`spf=pass (${comment}) smtp.mailfrom="${quoted}"@b.example; ${own}`)).toBe(expected);
    });
    fc.assert(property, SEEDED);
  });

  test("even unescaped, it cannot turn Exchange's failure into a pass", () => {
    const property = fc.property(chosen, (raw) => {
      const header = `spf=none smtp.helo=${raw}; dkim=none; dmarc=fail header.from=a.example; compauth=fail`;
      expect(verdictOn(header)).not.toBe("pass");
    });
    fc.assert(property, SEEDED);
  });
});

describe("quoted history", () => {
  test("nothing below the start of history is new text, whatever stands above it", () => {
    const text = madeOf(
      "\n",
      "\r\n",
      "> ",
      "On Monday, ",
      "wrote:",
      "From: ",
      "To: ",
      "a@a.example",
      "--",
      " ",
      "word",
    );
    const start = fc.constantFrom(
      "-----Original Message-----",
      "From: Bo <bo@b.example>\nSent: Monday\nTo: Ann",
      "On Monday, Bo <bo@b.example> wrote:",
    );
    const property = fc.property(text, start, text, (above, marker, below) => {
      const halves = screen(mailOf("text", `${above}\n\n${marker}\nOLD ${below}\nOLDER`));
      expect([halves.text.includes("OLD"), halves.history.endsWith("OLDER")]).toEqual([false, true]);
    });
    fc.assert(property, SEEDED);
  });

  test("markup in any disorder is read, and a quotation in it stays history", () => {
    const soup = madeOf(
      "<div>",
      "</div>",
      "<p>",
      "<table>",
      "<td>",
      "</table>",
      "<br>",
      "<pre>",
      "<a href=mailto:%4>",
      "</a>",
      "&",
      "word ",
    );
    const property = fc.property(soup, soup, (before, after) => {
      const content = `${before} <blockquote type="cite">OLD</blockquote>${after}`;
      expect(screen(mailOf("html", content))).toMatchObject({
        isReadable: true,
        text: expect.not.stringContaining("OLD"),
      });
    });
    fc.assert(property, SEEDED);
  });
});

describe("addresses", () => {
  const confirmed = (proposed: string, text: string) => {
    const evidence = { from: { address: "cy@c.example", name: "" }, text, subject: "", recipients: [] };
    try {
      const supported = supportedParticipants([proposed], [evidence], { ownAddresses: [], groups: [] });
      for (const { doubt } of supported) expect(doubt).toBeUndefined();
      return supported.map(({ person }) => person);
    } catch (error) {
      expect(error).toMatchObject({ outcome: "refused" });
      return [];
    }
  };

  test("whatever is proposed, only a whole address of the text comes back, with a name from the text or none", () => {
    const part = madeOf(
      "Ann",
      "ann",
      "jo",
      "@",
      "a.example",
      ".org",
      "<",
      ">",
      '"',
      " ",
      ",",
      "mailto:",
      "\r\n",
    );
    const proposal = fc.oneof(
      part,
      part.map((name) => `${name}<ann@a.example>`),
      part.map((rest) => `ann@a.example${rest}`),
    );
    let accepted = 0;
    const property = fc.property(proposal, (proposed) => {
      for (const person of confirmed(proposed, "Please add Ann, ann@a.example")) {
        expect(person).toEqual({ address: "ann@a.example", name: expect.stringMatching(/^(ann,?)?$/i) });
        accepted++;
      }
    });
    fc.assert(property, SEEDED);
    expect(accepted).toBeGreaterThan(50);
  });

  test("an address is found however it is enclosed, and never as a part of a longer one", () => {
    const enclosing = fc.constantFrom(["<", ">"], ["(", ")."], ['"', '",'], ["\n", "\n"], ["mailto:", ";"]);
    const property = fc.property(
      fc.stringMatching(/^[a-z\d]{1,6}[.-]?$/),
      enclosing,
      (more, [left, right]) => {
        const found = (written: string) => confirmed("ann@a.example", `Add ${left}${written}${right}`).length;
        const longer = [`${more}ann@a.example`, `ann@a.example${more}`, `ann@a.example.${more}`];
        expect(["Ann@A.example", ...longer].map(found)).toEqual([1, 0, 0, 0]);
      },
    );
    fc.assert(property, { ...SEEDED, numRuns: 300 });
  });
});

test("a stored file's name is one that the simulated SharePoint takes", () => {
  const folder: any = { name: "a.example", folder: { name: "Library" } };
  const stem = madeOf(
    "con",
    "LPT1",
    "desktop.ini",
    ".lock",
    "_vti",
    "_",
    "~$",
    "~",
    ".",
    "..",
    "/",
    "\\",
    ":",
    " ",
    "#",
    "\u202e",
    "a",
  );
  const property = fc.property(stem, fc.constantFrom(".txt", ".PDF"), (name, extension) => {
    const place = { folderPath: "/sites/a/Library/a.example", taken: [], at: "2027-03-04T10:20:30.000Z" };
    const stored = storedName(name + extension, place);
    expect([stored, isAllowedName("/sites/a", folder, stored)]).toEqual([
      expect.stringMatching(/.\.(txt|pdf)$/i),
      true,
    ]);
  });
  fc.assert(property, SEEDED);
});

describe("Office records", () => {
  const FEWER = { ...SEEDED, numRuns: 200 };
  const data = fc.uint8Array({ maxLength: 40 });
  /** Records of types that mean nothing here. Their content can look like any that does. */
  const others = fc.array(fc.tuple(fc.integer({ min: 0x90, max: 0xff }), data), { maxLength: 8 });

  test("a workbook's password or macro sheet is found among any other records, and only then", async () => {
    const marks = fc.constantFrom<[string, number[]]>(
      ["xls", []],
      ["encrypted", [0x2f, 0, 0, 0]],
      ["macros", [0x85, 0, 6, 0, 0, 0, 0, 0, 0, 1]],
    );
    const records = others.map((all) =>
      bytes(...all.map(([type, each]) => bytes([type, 0, each.length, 0], each))),
    );
    const property = fc.asyncProperty(records, marks, records, async (before, [expected, mark], after) => {
      expect(await contentOf(compound({ Workbook: bytes(before, mark, after, [0x0a, 0, 0, 0]) }))).toBe(
        expected,
      );
    });
    await fc.assert(property, FEWER);
  });

  test("so are a presentation's macros", async () => {
    const records = others.map((all) =>
      bytes(...all.map(([type, each]) => bytes([0, 0, type, 0, each.length, 0, 0, 0], each))),
    );
    const property = fc.asyncProperty(records, fc.nat(1), records, async (before, hasMacros, after) => {
      const file = compound({ "PowerPoint Document": bytes(before, slidesStream(hasMacros), after) });
      expect(await contentOf(file)).toBe(hasMacros ? "macros" : "ppt");
    });
    await fc.assert(property, FEWER);
  });

  test("damaged records give a verdict, and never hide a macro storage", async () => {
    const name = fc.constantFrom("Workbook", "WordDocument", "PowerPoint Document", "\x01Ole10Native");
    const property = fc.asyncProperty(name, data, async (stream, content) => {
      expect(await contentOf(compound({ [stream]: content }))).not.toBe("text");
      expect(
        await contentOf(
          compound({ WordDocument: wordStream(), [stream]: content, "Macros/VBA/dir": content }),
        ),
      ).toBe("macros");
    });
    await fc.assert(property, FEWER);
  });

  test("a package with macros is no document, wherever it is cut off", async () => {
    const file = office({ "word/vbaProject.bin": "code" });
    for (let length = 4; length <= file.length; length++)
      expect(["macros", "unreadable"]).toContain(await contentOf(file.subarray(0, length)));
  });
});

describe("cursors", () => {
  const inbox = sharedInbox();
  const cursor = madeOf("0", "1", "7", "-", ".", "e", "x", " ", "NaN", "Infinity", "__proto__").map((text) =>
    text.slice(0, 4),
  );

  test("a list's cursor gives the rows from the one it names, or is refused", async () => {
    const ids = [0, 1, 7, 10, 17];
    const property = fc.asyncProperty(cursor, async (given) => {
      const page = async () => pageOf(ids, { cursor: given, keyOf: (id) => id, rowOf: (id) => id }).rows;
      const start = given === "" ? 0 : ids.map(String).indexOf(given);
      expect(await page().catch(({ code }) => code)).toEqual(start < 0 ? "invalid_input" : ids.slice(start));
    });
    await fc.assert(property, SEEDED);
  });

  test("a message's cursor gives a piece of its text, or is refused", async () => {
    const text = "Some words, 東京 and 😀. ".repeat(20).trim();
    const messageId = await inbox.deliver({ text });
    const outcomes = new Set();
    for (const given of fc.sample(cursor, { seed: 1, numRuns: 40 })) {
      const { outcome, code, untrusted } = await inbox.call("email_get_message", {
        messageId,
        cursor: given,
      });
      outcomes.add(code ?? outcome);
      expect(text.endsWith(untrusted?.text ?? "")).toBe(true);
    }
    expect(outcomes).toEqual(new Set(["ok", "invalid_input"]));
  });
});
