import { pause, type Written } from "../../../microsoft/requests.ts";
import type { Session } from "../../../microsoft/session.ts";
import { type Finding, finding, type Observed, remedyFor } from "../finding.ts";

const PATIENCE_MS = 60_000;
const POLL_MS = 500;

/** What an administrator lets `doctor --write` use. */
export interface Scratch {
  /** Of every item that is made, and in the subject of the mails that were sent for the trial. */
  readonly name: string;
  readonly groupId?: string | undefined;
  readonly guest?: string | undefined;
}

/** Registers how to remove something. Call it before the write where possible, since the answer may be lost. */
export type Afterwards = (what: string, remove: () => Promise<Written | undefined>) => void;

/** Runs some checks and then removes what they made, last first, however they ended. */
export async function tidily(work: (afterwards: Afterwards) => Promise<Finding[]>): Promise<Finding[]> {
  const removals: Parameters<Afterwards>[] = [];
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

/** Looks until there is something to see, for longer than a tool's call could. */
export async function patiently<T>(session: Session, look: () => Promise<T>): Promise<T> {
  for (const until = Date.now() + PATIENCE_MS; ; await pause(session, POLL_MS)) {
    const seen = await look();
    if (seen || Date.now() > until) return seen;
  }
}

export async function timed<T>(work: Promise<T>): Promise<[result: T, took: string]> {
  const start = Date.now();
  return [await work, `${((Date.now() - start) / 1000).toFixed(1)} s`];
}

export function problem(note: string): Observed {
  return { problems: [note] };
}
