import { NeedsPerson, refusedAt } from "./action-gates.ts";
import type { Evidence } from "./participants.ts";

/**
 * The passage of the requester's text that the model points to. Its spacing may differ, so the requester's own
 * characters are returned: nothing that the model wrote is stored.
 */
export function confirmPassage(
  proposed: string,
  evidence: readonly Pick<Evidence, "text" | "doubtful">[],
): string {
  const wanted = oneSpaced(proposed.normalize("NFC").trim());
  for (const { text } of evidence) {
    const start = wanted === "" ? -1 : oneSpaced(text).indexOf(wanted);
    if (start >= 0) return text.slice(positionIn(text, start), positionIn(text, start + wanted.length));
  }
  // A corrected call would store the passage without its doubtful lines.
  const lines = new Set(
    proposed
      .normalize("NFC")
      .split("\n")
      .map((line) => oneSpaced(line.trim())),
  );
  lines.delete("");
  const isDoubtful = evidence.some(
    ({ doubtful = "" }) =>
      (wanted !== "" && oneSpaced(doubtful).includes(wanted)) ||
      doubtful.split("\n").some((line) => lines.has(oneSpaced(line.trim()))),
  );
  if (isDoubtful) throw new NeedsPerson("plan_validation", "doubtful_text");
  throw refusedAt(
    "plan_validation",
    "text_not_in_message",
    "text must be one unbroken passage of the requester's own new text, copied exactly. Correct it and call again.",
  );
}

function oneSpaced(text: string): string {
  return text.replace(/\s+/g, " ");
}

/** Where a position in `oneSpaced(text)` lies in the text itself. */
function positionIn(text: string, position: number): number {
  let at = position;
  for (const run of text.matchAll(/\s{2,}/g)) {
    if (run.index >= at) break;
    at += run[0].length - 1;
  }
  return at;
}
