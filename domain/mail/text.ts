import { plainBlocks } from "../inbox/replies/blocks.ts";
import { markdownBlocks } from "../inbox/replies/markdown.ts";
import { aiNotice, renderMail } from "../inbox/replies/render.ts";
import { refused, type ToolError } from "../tool-error.ts";

export const FORMATS = ["markdown", "plain"] as const;

/** What a model wrote. */
export interface FreeText {
  readonly text: string;
  readonly format: (typeof FORMATS)[number];
}

/** The whole content of a free-text mail, as an operator sees it when approving. */
export interface Letter extends FreeText {
  readonly from: string;
  readonly to: string;
  readonly subject: string;
  /** Follows the text. */
  readonly notice: string;
}

/** The two joiners and the emoji selector stay: Persian, Indic scripts and emoji are spelt with them. */
const UNSEEN = /[^\P{Cc}\t\n]|(?!\u200c|\u200d|\ufe0f)\p{Default_Ignorable_Code_Point}/gu;

/** Removes the characters that an operator could not see when approving the text. */
export function visibleText(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(UNSEEN, "").trim();
}

export function letterOf(parts: Omit<Letter, "notice">, organisation: string | undefined): Letter {
  return { ...parts, notice: aiNotice(organisation) };
}

export function htmlOf({ text, format }: FreeText, organisation: string | undefined): string {
  return renderMail(format === "plain" ? plainBlocks(text) : markdownBlocks(text), organisation);
}

export function keyReused(): ToolError {
  return refused("key_reused", "That key was used for a different mail. Use a new key for a new mail.");
}
