import { expect, test } from "vitest";
import { exceedsLimit, replyTargetOf, withAdditions } from "../../domain/inbox/daily-limits.ts";

const companies = [{ domain: "northwind.example", aliases: ["traders.example"] }];

test.each([
  ["One+Two@Fabrikam.example", "one@fabrikam.example", "fabrikam.example"],
  ["a.b@mail.eu.fabrikam.co.uk", "a.b@mail.eu.fabrikam.co.uk", "fabrikam.co.uk"],
  ["a@uk.traders.example", "a@uk.traders.example", "northwind.example"],
  ["a@mail.fabrikam.onmicrosoft.com", "a@mail.fabrikam.onmicrosoft.com", "fabrikam.onmicrosoft.com"],
  ["a.b+c@googlemail.com", "ab@gmail.com", undefined],
  ["a@outlook.com", "a@outlook.com", undefined],
])("a reply to %s counts under %s and %s", (address, mailbox, domain) => {
  expect(replyTargetOf(address, { companies })).toEqual({ mailbox, domain });
});

const NOW = "2030-01-02T12:00:00.000Z";
const log = { old: "2030-01-01T11:59:59.000Z", ann: "2030-01-01T12:00:01.000Z", bo: NOW };

test.each([
  [["cy"], 3, false],
  [["cy", "cy"], 3, false],
  [["cy", "old"], 3, true],
  [["ann"], 1, false],
])("adding %j under a limit of %i exceeds it: %s", (people, limit, expected) => {
  expect(exceedsLimit(log, people, limit, NOW)).toBe(expected);
});

test("an addition counts for 24 hours from its first try", () => {
  expect(withAdditions(log, ["ann", "cy"], NOW)).toEqual({ ann: log.ann, bo: NOW, cy: NOW });
});
