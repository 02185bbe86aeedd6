import { expect, test } from "vitest";
import { newCase } from "../../domain/inbox/case.ts";
import { afterRestore, copyStoredIn, wordingOf } from "../../domain/inbox/restore.ts";

const PERIOD = { since: "2027-01-02T00:00:00.000Z", until: "2027-01-04T00:00:00.000Z" };
const [BEFORE, DURING, AFTER] = ["01", "03", "05"].map((day) => `2027-01-${day}T00:00:00.000Z`) as [
  string,
  string,
  string,
];

test.each([
  ["pending", undefined, undefined, false, "pending"],
  ["pending", undefined, undefined, true, "review"],
  ["pending", undefined, "Waiting", false, "review"],
  ["pending", undefined, "Completed", true, "answered"],
  ["pending", undefined, "Completed", false, "review"],
  ["waiting", "domain_undecided", "Waiting", false, "waiting"],
  ["waiting", "domain_undecided", undefined, false, "review"],
  ["review", "no_authority", "Completed", true, "answered"],
  ["answered", "workflow", undefined, true, "review"],
  ["answered", undefined, undefined, true, "answered"],
  ["closed", "unrelated", "Failed", false, "review"],
  ["completed", undefined, "Completed", true, "completed"],
  ["automated", "bounce", "Failed", false, "automated"],
] as const)(
  "a case that was %s (%s), with category %s and own reply %s, is %s",
  (state, reason, category, hasOwnReply, expected) => {
    const personalData = { messageId: "id", sender: "a@fabrikam.example", plans: [] };
    const before = { ...newCase("key", BEFORE, state, reason), personalData };
    const traces = { category, hasOwnReply, hasFreeTextReply: false };
    expect(afterRestore(before, traces, PERIOD, AFTER).state).toBe(expected);
  },
);

/** Of the one byte 0x4a: it lands in the first byte, and the length in the thirteenth. */
const HASH = Buffer.from([0x4a, ...Array(11).fill(0), 1, ...Array(7).fill(0)]).toString("base64");

test.each([
  ["the same bytes under another name", { name: "b.pdf", quickXorHash: HASH }, "a.pdf", AFTER, "copy"],
  ["another version of a file that is stored as sent", { name: "a.pdf" }, "a.pdf", AFTER, undefined],
  ["a file with no hash", { name: "a.pdf", quickXorHash: undefined }, "a.pdf", AFTER, "unsure"],
  ["an Office file of the same name", { name: "A 20270103T000000Z.docx" }, "a.docx", AFTER, "unsure"],
  ["one that the store still remembers", { name: "a.docx", createdAt: BEFORE }, "a.docx", AFTER, undefined],
  ["one sent months later", { name: "a.docx" }, "a.docx", "2027-04-01T00:00:00.000Z", undefined],
])("%s", (_name, stored, name, receivedAt, expected) => {
  const file = { createdAt: DURING, quickXorHash: "other", ...stored };
  const found = copyStoredIn(PERIOD, [file], { name, receivedAt, bytes: Uint8Array.of(0x4a) });
  expect(found).toBe(expected === "copy" ? file : expected);
});

test("a mail's wording survives Exchange's rewriting of its markup", () => {
  const rewritten =
    '<html><head><style>p{margin:0}</style></head><body>\r\n<p dir="ltr">R&amp;D&nbsp;été</p></body></html>';
  expect(wordingOf(rewritten)).toBe(wordingOf("<p>R&amp;D été</p>"));
  expect(wordingOf(rewritten)).toBe("RDété");
});
