import { z } from "zod";
import { parseCountry } from "../../domain/contracts/countries.ts";
import { parseDay } from "../../domain/contracts/day.ts";
import { GROUPINGS } from "../../domain/contracts/groups.ts";
import { choiceAmong, tidy } from "../../domain/contracts/typed-text.ts";
import { numericId, textUpTo } from "../arguments.ts";

/** Arguments and result fields that several contract tools have. */

export const MAX_DAYS_READ = 366;

export function parsedText<Value>(
  parse: (text: string) => Value | undefined,
  expected: string,
): z.ZodType<Value> {
  return z
    .string()
    .describe(expected)
    .transform((text, context) => {
      const value = parse(text.trim());
      if (value === undefined) context.addIssue(`must be ${expected}`);
      return value ?? z.NEVER;
    });
}

/** Stays text, which is how the audit record should show it. */
export const date = parsedText(
  (text) => (parseDay(text) === undefined ? undefined : text),
  "a real date, as yyyy-MM-dd",
);

export const contractId = numericId.describe("The contract's id, not its code.");

export const includeClosed = z.boolean().optional();

/** An enum that forgives letter case. */
export function oneOf<const Choice extends string>(choices: readonly Choice[]): z.ZodType<Choice> {
  const parse = choiceAmong(choices);
  return z.preprocess((value) => (typeof value === "string" && parse(value)) || value, z.enum(choices));
}

export const words = textUpTo(255).transform(tidy).optional();

const person = words.describe("Name, address or me.");

export const filters = {
  vendor: words,
  manager: person,
  contractor: person,
  code: words.describe("A whole contract code."),
  framework: words,
  country: parsedText(parseCountry, "a code such as GB").optional(),
  endsBefore: date.optional(),
  endsWithinDays: z.int().min(0).optional(),
};

export const usageFilters = {
  usedPercentOver: z.number().optional(),
  lastBookedBefore: date.optional(),
  notSignedOffThrough: date.optional(),
};
export const groupBy = oneOf(GROUPINGS).optional();

export const moreRows = z.string().optional();
export const groups = z.array(z.object({ key: z.string().nullable() })).optional();
export const count = z.number();
export const days = z.number().nullable();
export const textOrNull = z.string().nullable();
export const holidayRows = z.array(z.object({ date: z.string(), name: z.string() }));

export const contractName = { id: z.number(), contractCode: textOrNull };
const balance = z.object({ target: days, used: z.number(), remaining: days });
export const contractTotals = z.object({ ...contractName, onSite: balance, offSite: balance });
export const contractRows = z.array(contractTotals);
