import { expect, test } from "vitest";
import { z } from "zod";
import { parseArguments } from "../../endpoints/arguments.ts";

const schema = z
  .strictObject({ flag: z.boolean(), list: z.array(z.string()).max(2), count: z.int(), text: z.string() })
  .partial();

test.each([
  [{ flag: "false" }, { flag: false }],
  [{ flag: " True" }, { flag: true }],
  [{ list: '["A", "b"]' }, { list: ["A", "b"] }],
  [{ list: "[]" }, { list: [] }],
  [{ count: "12" }, { count: 12 }],
  [{ text: '["true"]' }, { text: '["true"]' }],
])("%j is read as %j", (given, expected) => expect(parseArguments(schema, given)).toEqual(expected));

test.each([
  { flag: "yes" },
  { flag: "1" },
  { flag: "" },
  { flag: "null" },
  { list: "a, b" },
  { list: '[["a"]]' },
  { list: '["a", "b", "c"]' },
])("%j is refused by name", (given) => {
  expect(() => parseArguments(schema, given)).toThrow(new RegExp(`^${Object.keys(given)[0]}`));
});
