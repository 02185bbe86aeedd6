import { refusedAt } from "./action-gates.ts";
import type { Evidence } from "./participants.ts";

/**
 * The passage of the requester's text that the model points to. Its spacing may differ, so the requester's own
 * characters are returned: nothing that the model wrote is stored. One with doubtful lines needs their yes.
 */
export function supportedPassage(
  proposed: string,
  evidence: readonly Pick<Evidence, "text" | "doubtful">[],
): { text: string; isDoubtful: boolean } {
  const wanted = oneSpaced(proposed.normalize("NFC").trim());
  for (const { text } of evidence) {
    const start = wanted === "" ? -1 : oneSpaced(text).indexOf(wanted);
    if (start < 0) continue;
    return {
      text: text.slice(positionIn(text, start), positionIn(text, start + wanted.length)),
      isDoubtful: false,
    };
  }
  const linesOf = (text = ""): string[] => text.split("\n").flatMap((line) => line.trim() || []);
  const doubtful = evidence.flatMap((each) => linesOf(each.doubtful));
  const seen = new Map(
    [...doubtful, ...evidence.flatMap(({ text }) => linesOf(text))].map((line) => [oneSpaced(line), line]),
  );
  const lines = linesOf(proposed.normalize("NFC")).map((line) => seen.get(oneSpaced(line)) ?? "");
  const isDoubtful = new Set(doubtful);
  if (!lines.includes("") && lines.some((line) => isDoubtful.has(line)))
    return { text: lines.join("\n"), isDoubtful: true };
  throw refusedAt(
    "plan_validation",
    "text_not_in_message",
    "text must be one unbroken passage of the sender's text, copied exactly, with any doubtful lines whole. Correct it and call again.",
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
