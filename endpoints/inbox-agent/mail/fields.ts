import { z } from "zod";
import { oneLine } from "../../../domain/inbox/firewall/characters.ts";
import { LONGEST_ADDRESS } from "../../../domain/inbox/message.ts";
import { bareAddress } from "../../../domain/mail/sending.ts";
import { FORMATS, visibleText } from "../../../domain/mail/text.ts";
import { messageId } from "../reading.ts";

const LONGEST_SUBJECT = 255;
const LONGEST_TEXT = 20_000;
const NOT_BLANK = "must not be blank";

/** Agents often send one recipient as a list of one. */
export const address = z.preprocess(
  (value) => {
    const only: unknown = Array.isArray(value) && value.length === 1 ? value[0] : value;
    return typeof only === "string" ? bareAddress(only) : only;
  },
  z
    .email({ error: ({ input }) => (input === undefined ? undefined : "must be one mail address") })
    .max(LONGEST_ADDRESS),
);

export const anyMessageId = messageId.describe("An id from a listing, a search or your prompt.");

export const account = address.optional().describe("The mailbox. Default: your first.");

export const subject = z
  .string()
  .max(LONGEST_SUBJECT)
  .transform((written) => oneLine(visibleText(written), LONGEST_SUBJECT))
  .refine(Boolean, NOT_BLANK);

export const freeText = {
  text: z.string().max(LONGEST_TEXT).transform(visibleText).refine(Boolean, NOT_BLANK),
  format: z.enum(FORMATS).default("markdown"),
};

export const TEXT_RULES =
  "text: 20,000 characters at most; Markdown lists, headings, bold, italics and links; no HTML. An AI notice is added.";

export const addressed = { from: z.string(), to: z.string(), subject: z.string() };
