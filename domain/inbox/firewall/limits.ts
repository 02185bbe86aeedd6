/** Each is far above real mail, and keeps the work on one message in proportion to its size. */
export const LIMITS = {
  bodyCharacters: 5_000_000,
  /** Elements, texts and comments. Each takes far more memory than the few characters that make it. */
  nodes: 250_000,
  lines: 250_000,
  /** The new text that an action searches for people and groups. */
  evidenceCharacters: 1_000_000,
  /** Browsers stop nesting here too. */
  depth: 512,
  selectors: 5_000,
  selectorParts: 250,
  /** All of a mail's style sheets, or one style attribute. */
  styleCharacters: 500_000,
  /** Brackets inside brackets. Each level makes the parser copy what is inside it. */
  styleDepth: 32,
  /** Rules times elements would otherwise be the sender's to choose. */
  matchingSteps: 2_000_000,
} as const;

/** Part of a message cannot be judged alone, since a style at its end can hide its beginning. */
export class PastLimit extends Error {
  override readonly name = "PastLimit";
}

export function requireWithin(limit: keyof typeof LIMITS, amount: number): void {
  if (amount > LIMITS[limit]) throw new PastLimit(limit);
}

export type Spend = (steps: number) => void;

/** Counts the work of styling one mail against its limit. */
export function budget(): Spend {
  let spent = 0;
  return (steps) => {
    spent += steps;
    requireWithin("matchingSteps", spent);
  };
}
