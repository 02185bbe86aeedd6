import type { Envelope } from "../message.ts";
import { oneLine } from "./characters.ts";

/** How a mail began, by its own subject and headers. One that began `fresh` has no earlier mail to quote. */
export type Origin = "fresh" | "reply" | "forward";

/** A gateway's tag, such as "[EXTERNAL]", may stand before the prefix. */
const PREFIX = /^(?:\[[^\]]{0,30}\] ?){0,3}\[?([\p{L}\p{M} ]{1,15}?)\.?(?:\[\d+\])? ?[:：] ?/u;
const FORWARD =
  /^(?:fwd?|wg|tr|rv|enc|i|vs|vb|vl|pd|doorst|redir|[iİ]lt|továbbítás|πρθ|пересл|转发|轉寄|転送|전달|הועבר|إعادة توجيه)$/iu;
const REPLY = /^(?:re|aw|sv|antw|odp|r|rif|res|ynt|vá|απ|отв|回复|答复|回覆|返信|회신|답장|השב|رد)$/iu;

export function originOf({ subject, headers }: Pick<Envelope, "subject" | "headers">): Origin {
  const prefix = PREFIX.exec(oneLine(subject, 255))?.[1] ?? "";
  if (FORWARD.test(prefix) || headers.has("x-forwarded-message-id")) return "forward";
  return REPLY.test(prefix) || headers.has("in-reply-to") || headers.has("references") ? "reply" : "fresh";
}

/** A subject without its "Re:" and "Fwd:", as a copied header would repeat it. */
export function topicOf(subject: string): string {
  const line = oneLine(subject, 255);
  const [prefix, word = ""] = PREFIX.exec(line) ?? [];
  return prefix && (FORWARD.test(word) || REPLY.test(word)) ? topicOf(line.slice(prefix.length)) : line;
}
