import { refusedAt } from "./action-gates.ts";
import type { Evidence } from "./participants.ts";

/**
 * The passage of the requester's text that the model points to. Spacing may differ, and what comes back is the
 * requester's own, so that the model contributes not one character to what is stored.
 */
export function confirmPassage(proposed: string, evidence: readonly Pick<Evidence, "text">[]): string {
  const wanted = proposed.normalize("NFC").trim().replace(/\s+/g, " ");
  for (const { text } of evidence) {
    const start = wanted === "" ? -1 : text.replace(/\s+/g, " ").indexOf(wanted);
    if (start >= 0) return text.slice(unsqueezed(text, start), unsqueezed(text, start + wanted.length));
  }
  throw refusedAt(
    "plan_validation",
    "text_not_in_message",
    "text must be one unbroken passage of the requester's own new text, copied exactly. Correct it and call again.",
  );
}

/** Where a position in the text with its runs of spaces squeezed to one lies in the text itself. */
function unsqueezed(text: string, position: number): number {
  let at = position;
  for (const run of text.matchAll(/\s{2,}/g)) {
    if (run.index >= at) break;
    at += run[0].length - 1;
  }
  return at;
}
