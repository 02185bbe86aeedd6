import { expect, test } from "vitest";
import { newCase } from "../../domain/inbox/case.ts";
import { requireUnclaimed } from "../../domain/mail/answering.ts";
import { dueWindow, isAboutToExpire } from "../../domain/mail/digest.ts";
import { approvalNotice, digestNotice } from "../../domain/mail/notices.ts";
import { isAllowedRecipient } from "../../domain/mail/sending.ts";
import { visibleText } from "../../domain/mail/text.ts";
import { mailSection } from "../../src/config/mail.ts";

const DAY_MS = 86_400_000;

test.each([
  ["a@fabrikam.example", true],
  ["one@northwind.example", true],
  ["two@northwind.example", false],
  ["a@sub.fabrikam.example", false],
  ["a@notfabrikam.example", false],
  ["fabrikam.example@northwind.example", false],
])("%s is on the allow-list: %s", (address, isAllowed) => {
  const { allowedRecipients } = mailSection.parse({
    allowedRecipients: [" *@Fabrikam.example", "One@northwind.example"],
  });
  expect(isAllowedRecipient(address, allowedRecipients)).toBe(isAllowed);
});

test.each(["*", "*.fabrikam.example", "a@b.example, c@d.example"])("%s is no allow-list entry", (entry) => {
  expect(mailSection.safeParse({ allowedRecipients: [entry] }).error?.message).toContain("one exact domain");
});

test("a message that a workflow has claimed is for its run alone", () => {
  const answered = (reason?: string) => newCase("key", "2027-01-01T00:00:00.000Z", "answered", reason);
  expect(() => requireUnclaimed(answered("workflow"), true)).not.toThrow();
  expect(() => requireUnclaimed(answered("workflow"), false)).toThrow("A workflow is answering");
  expect(() => requireUnclaimed(answered(), true)).toThrow("has an answer already");
});

test("what cannot be seen is dropped, and what spells a word or an emoji stays", () => {
  expect(visibleText("a\u200b\u202e\u{e0041}\u0007b\r\nc")).toBe("ab\nc");
  const spelt = "می\u200cخواهم 👩\u200d💻 ❤\ufe0f";
  expect(visibleText(spelt)).toBe(spelt);
});

test.each([
  ["08:00", "2027-03-26"],
  ["01:30", "2027-03-26"],
  ["08:00", "2027-10-29"],
  ["01:30", "2027-10-29"],
])("a digest at %s is owed once a day, without a gap, across the clock change after %s", (at, day) => {
  const time = { at, timeZone: "Europe/London" };
  const start = Date.parse(`${day}T12:00:00Z`);
  let last = dueWindow(time, undefined, new Date(start))!.until;
  let digests = 0;
  for (let now = start; now <= start + 4 * DAY_MS; now += DAY_MS / 48) {
    const window = dueWindow(time, last, new Date(now));
    if (window === undefined) continue;
    expect(window).toEqual({ after: last, until: new Date(now).toISOString() });
    last = window.until;
    digests++;
  }
  expect(digests).toBe(4);
});

test("days without a server make one digest", () => {
  const after = "2027-01-01T08:00:00.000Z";
  expect(dueWindow({ at: "8:00", timeZone: "UTC" }, after, new Date("2027-01-09T07:00:00Z"))).toEqual({
    after,
    until: "2027-01-08T08:00:00.000Z",
  });
});

test.each([
  [365, 31, false],
  [365, 30, true],
  [365, -1, true],
  [9, 4, false],
  [9, 3, true],
  [2, 1, true],
])("a credential good for %i days with %i left is about to expire: %s", (life, left, expected) => {
  const credential = {
    kind: "certificate",
    validFrom: new Date(0),
    validTo: new Date(life * DAY_MS),
  } as const;
  expect(isAboutToExpire(credential, new Date((life - left) * DAY_MS))).toBe(expected);
});

test("a mark that a fast clock left in the future costs no digest", () => {
  const window = dueWindow(
    { at: "8:00", timeZone: "UTC" },
    "2027-02-01T08:00:00.000Z",
    new Date("2027-01-09T09:00Z"),
  );
  expect(window).toEqual({ after: "2027-01-08T08:00:00.000Z", until: "2027-01-09T08:00:00.000Z" });
});

test("there is no digest of nothing, and a notice links to the console where there is one", () => {
  expect(digestNotice({ reviews: [], failures: [], expiring: [] })).toBeUndefined();
  const approval = { id: "a1", agent: "clerk", tool: "email_send", expiresAt: "2027-01-09T07:00:00.000Z" };
  expect(approvalNotice(approval, "https://gate.contoso.example/console").blocks).toContainEqual(
    expect.objectContaining({ href: "https://gate.contoso.example/console/approvals/a1" }),
  );
});
