/** Something an operator can put right. A command prints its message, and no stack trace. */
export class Problem extends Error {
  override readonly name = "Problem";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The flag behind a parsed option: `--client-id` for `clientId`. */
export function flagFor(key: PropertyKey | undefined): string {
  return `--${String(key).replace(/[A-Z]/g, "-$&").toLowerCase()}`;
}
