import { pause, type Written } from "../../../microsoft/requests.ts";
import type { Session } from "../../../microsoft/session.ts";
import type { Runtime } from "../../../server/runtime.ts";
import { type Finding, finding, type Observed, remedyFor } from "../finding.ts";

const POLL_LIMIT_MS = 60_000;
const POLL_MS = 500;

/** What an administrator lets `doctor --write` use. */
export interface Scratch {
  /** The name of every item that is created. The trial mails have it in their subject. */
  readonly name: string;
  readonly groupId?: string | undefined;
  readonly guest?: string | undefined;
}

/** Registers how to remove something. Call it before the write where possible, since the answer may be lost. */
export type OnCleanup = (what: string, remove: () => Promise<Written | undefined>) => void;

/** What every write check works with. */
export interface Trial {
  readonly runtime: Runtime;
  readonly session: Session;
  readonly scratch: Scratch;
  readonly onCleanup: OnCleanup;
}

/** Runs checks, then removes what they created in reverse order, even if they failed. */
export async function withCleanup(work: (onCleanup: OnCleanup) => Promise<Finding[]>): Promise<Finding[]> {
  const removals: Parameters<OnCleanup>[] = [];
  const problems: string[] = [];
  const found = await work((...removal) => void removals.unshift(removal)).catch((error: unknown) => [
    finding("writes", { problems: [remedyFor(error)] }),
  ]);
  for (const [what, remove] of removals) {
    const isGone = await remove().then(
      (written) => written === undefined || written.outcome === "applied" || written.cause.status === 404,
      () => false,
    );
    if (!isGone) problems.push(`Remove by hand: ${what}.`);
  }
  return [...found, finding("cleaning up", { problems })];
}

/** Polls until there is a result, for longer than a tool call could wait. */
export async function poll<T>(session: Session, look: () => Promise<T>): Promise<T> {
  for (const until = Date.now() + POLL_LIMIT_MS; ; await pause(session, POLL_MS)) {
    const seen = await look();
    if (seen || Date.now() > until) return seen;
  }
}

export function problem(note: string): Observed {
  return { problems: [note] };
}
