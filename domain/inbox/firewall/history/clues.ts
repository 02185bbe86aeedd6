import type { Person } from "../../message.ts";
import type { Line } from "../lines.ts";
import { type Origin, topicOf } from "../origin.ts";

// What tells the lines that a mail program writes above an earlier mail, in any language.

/** It is `possible` if the sender may as well have written the lines. */
export type Certainty = "certain" | "possible" | "none";

export interface Marker {
  readonly kind: "title" | "header" | "attribution";
  /** In lines that are not blank. */
  readonly length: number;
  readonly certainty: Exclude<Certainty, "none">;
}

/** What the mail's own headers say. */
export interface Clues {
  readonly origin: Origin;
  /** Without "Re:" or "Fwd:". */
  readonly topic: string;
  readonly sender: Person;
}

/** A line that is not blank: trimmed, without its quote marks, and cut to `LONGEST_MARKER`. */
export interface FilledLine extends Line {
  /** Its index among all lines, blank ones included. */
  readonly at: number;
  /** Whether it is quoted with ">" rather than by markup. */
  readonly hasQuoteMark: boolean;
  readonly isIndentedQuote: boolean;
}

/** Enough of a line to judge it by. */
export const LONGEST_MARKER = 400;

export const FIELD = /^\*?(\p{L}[\p{L}\p{M} .-]{0,24}?)\*?\s{0,3}[:：](?!\/\/)\*?\s*(.*)$/u;
export const ADDRESS = /[^\s@]@[^\s@]/;
/** An address as a program writes it after a name. */
export const MAILBOX = /[<[(] ?(?:mailto:)?[^\s<>@]{1,64}@[^\s<>@]{1,255} ?[>\])<]/;
export const DATE = /(?<!\p{Nd})(?:\p{Nd}{4}|\p{Nd}{1,2}[/.-]\p{Nd}{1,2}[/.-]\p{Nd}{2})(?!\p{Nd})/u;
export const TIME =
  /(?<![\p{Nd}./])[012]?\p{Nd}[:：.h时時][0-5]\p{Nd}(?!\p{Nd}|[./]\p{Nd}{4})|\p{Nd}:\p{Nd}{2}/u;
export const RULE = /^[-_=*—─\s]{5,}$/;
export const DASHED = /^[-_=*—]{2,} ?(\p{L}.{0,120}?) ?[-_=*—]{2,}(.*)$/u;
export const ENDS_IN_COLON = /[:：]$/;

export function hasTimestamp(text: string): boolean {
  return DATE.test(text) && TIME.test(text);
}

export function repeatsTopic(value: string, { topic }: Clues): boolean {
  return topic !== "" && value.endsWith(topic) && topicOf(value) === topic;
}
