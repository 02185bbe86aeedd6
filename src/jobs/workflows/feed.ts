import { failed } from "../../../domain/tool-error.ts";
import {
  type Change,
  type Cursor,
  cursorFrom,
  dueAgain,
  mayBeCutShort,
  renewed,
  withSetAside,
} from "../../../domain/workflows/cursor.ts";
import type { Arrival } from "../../../domain/workflows/trigger.ts";
import { arrivalOf, inboxChanges, isLinkDead } from "../../microsoft/mail/changes.ts";
import type { Session } from "../../microsoft/session.ts";
import type { Runtime } from "../../server/runtime.ts";
import { takeLease } from "../../store/leases.ts";
import { listWorkflows } from "../../store/workflows/definitions.ts";
import { type Feed, feedOf, saveFailedPoll, savePoll, unseen } from "../../store/workflows/feeds.ts";
import { asMailboxOperator } from "../session.ts";
import { recordArrivals } from "./arrivals.ts";
import type { WatchedMailbox } from "./mailboxes.ts";
import { setbackAfter } from "./setback.ts";

const MESSAGES_PER_COMMIT = 50;
/** Waiting this long for a message keeps its thread in order through a hiccup. After that the feed goes on. */
const POLLS_BEFORE_SETTING_ASIDE = 2;
const MOST_SET_ASIDE = 1_000;

/** Polls a mailbox if an enabled workflow listens to it, its time has come, and no other process is doing so. */
export async function pollIfDue(
  runtime: Runtime,
  mailbox: WatchedMailbox,
  stopping: AbortSignal,
): Promise<void> {
  const { store } = runtime;
  const isDue = (feed: Feed | undefined): boolean => (feed?.nextPollAt ?? "") <= new Date().toISOString();
  if (!isDue(await feedOf(store, mailbox.address))) return;
  const workflows = await listWorkflows(store, { listeningTo: mailbox.address });
  const [earliest] = workflows.map(({ listeningSince }) => listeningSince).toSorted();
  if (earliest === undefined) return;

  const turn = new AbortController();
  const stop = (): void => turn.abort();
  const lease = await takeLease(store, { name: `feed ${mailbox.address}`, onLost: stop });
  if (lease === undefined) return;
  stopping.addEventListener("abort", stop);
  try {
    const feed = await feedOf(store, mailbox.address);
    if (!isDue(feed)) return;
    const failures = feed?.failures ?? 0;
    await poll(runtime, mailbox, turn.signal, cursorFrom(feed?.cursor, earliest), failures).catch(
      async (error: unknown) => {
        if (!turn.signal.aborted) await saveFailedPoll(store, mailbox.address, setbackAfter(error, failures));
        throw error;
      },
    );
  } finally {
    stopping.removeEventListener("abort", stop);
    await lease.release();
  }
}

/**
 * The cursor is committed with the last of the occurrences that it covers. A long round commits earlier ones
 * before that, and passes over them if it has to be read again.
 */
async function poll(
  runtime: Runtime,
  mailbox: WatchedMailbox,
  signal: AbortSignal,
  start: Cursor,
  failures: number,
): Promise<void> {
  const { store, config } = runtime;
  const withSession = <T>(work: (session: Session) => Promise<T>): Promise<T> =>
    asMailboxOperator(runtime, signal, work);
  const { changes, cursor } = await withSession((session) => round(mailbox, session, start));
  const tried = [...dueAgain(start, Date.now()), ...changes];
  const fresh = await unseen(store, mailbox.address, tried);
  fresh.sort((a, b) => a.receivedAt.localeCompare(b.receivedAt));
  const alreadyAside = new Set(start.setAside?.changes.map(({ id }) => id));
  const unread: Change[] = [];

  async function read(batch: readonly Change[], session: Session): Promise<Arrival[]> {
    const exchange = mailbox.exchangeOf(session);
    const inboxId = await exchange.folderId("inbox");
    const arrivals = batch.map((change) =>
      arrivalOf(exchange, change.id, inboxId).catch((error: unknown) => {
        if (signal.aborted || (failures < POLLS_BEFORE_SETTING_ASIDE && !alreadyAside.has(change.id)))
          throw error;
        unread.push(change);
      }),
    );
    return (await Promise.all(arrivals)).flatMap((arrival) => arrival ?? []);
  }

  for (let done = 0; done === 0 || done < fresh.length; done += MESSAGES_PER_COMMIT) {
    const batch = fresh.slice(done, done + MESSAGES_PER_COMMIT);
    const arrivals = batch.length === 0 ? [] : await withSession((session) => read(batch, session));
    await withSession((session) =>
      recordArrivals(runtime, mailbox, session, arrivals, async (transaction) => {
        if (done + batch.length < fresh.length) return;
        const next = withSetAside(cursor, { tried, failed: unread }, Date.now(), Math.random());
        if ((next.setAside?.changes.length ?? 0) > MOST_SET_ASIDE) {
          throw failed("mail_unreadable", `More than ${MOST_SET_ASIDE} new messages cannot be read.`);
        }
        const nextPollAt = new Date(Date.now() + config.automation.workflows.pollSeconds * 1000);
        await savePoll(transaction, mailbox.address, next, nextPollAt);
      }),
    );
  }
}

/** All that has changed since the cursor, and the cursor that follows. */
async function round(
  mailbox: WatchedMailbox,
  session: Session,
  start: Cursor,
): Promise<{ changes: readonly Change[]; cursor: Cursor }> {
  const now = Date.now();
  const delta = await inboxChanges(mailbox.exchangeOf(session), start.from, start.link).catch(
    (error: unknown) => {
      if (start.link === undefined || !isLinkDead(error)) throw error;
    },
  );
  if (delta === undefined) return round(mailbox, session, { ...start, link: undefined, reported: 0 });

  const cursor = { ...start, link: delta.link, reported: start.reported + delta.changes.length };
  if (!mayBeCutShort(cursor)) return { changes: delta.changes, cursor };
  const listed = await mailbox.portsOf(session).mailbox.summariesSince(start.from);
  return { changes: listed.map(({ id, receivedAt }) => ({ id, receivedAt })), cursor: renewed(cursor, now) };
}
