import type { Account, Admission } from "../../../endpoints/inbox-agent/workspace-ports.ts";
import { pause } from "../requests.ts";
import type { Session } from "../session.ts";

const PAUSES_MS = [250, 500, 750, 1000, 1500, 2000];
/** Polling leaves the call this long to record where it got to. */
const RESERVE_MS = 5000;

/** Yields at once, and then after each of a few short pauses. */
export async function* brieflyPolling(session: Session): AsyncGenerator<void> {
  yield;
  for (const ms of PAUSES_MS) {
    if (performance.now() + ms + RESERVE_MS > session.deadline) return;
    await pause(session, ms);
    yield;
  }
}

interface Roster {
  /** The members' ids before anyone is added. */
  readonly known: ReadonlySet<string>;
  /** How long an add usually takes to show. */
  readonly lagMs: number;
  readonly read: () => Promise<ReadonlySet<string>>;
  /** Adds accounts, and returns those that Microsoft refused because it does not know them yet. */
  readonly add: (accounts: readonly Account[]) => Promise<readonly Account[]>;
}

/** Adds whoever is missing and reads back. An add that may have arrived is not sent again. */
export async function admitTo(
  session: Session,
  roster: Roster,
  accounts: readonly Account[],
): Promise<Admission> {
  const distinct = [...new Map(accounts.map((account) => [account.id, account])).values()];
  let members = roster.known;
  const isMissing = ({ id }: Account): boolean => !members.has(id);

  let unsent: readonly Account[] = distinct.filter(isMissing);
  if (unsent.length > 0) {
    for await (const _ of brieflyPolling(session)) {
      if (unsent.length > 0) {
        unsent = await roster.add(unsent);
        await pause(session, roster.lagMs);
      }
      members = await roster.read();
      unsent = unsent.filter(isMissing);
      if (!distinct.some(isMissing)) break;
    }
  }
  const ids = distinct.map(({ id }) => id);
  return { admitted: ids.filter((id) => members.has(id)), waiting: ids.filter((id) => !members.has(id)) };
}
