import type { Cursor } from "../../../domain/workflows/cursor.ts";
import { batchesOf } from "../batches.ts";
import type { Store } from "../store.ts";
import type { Tables } from "../tables.ts";
import { mailboxDigest } from "./definitions.ts";

type FeedRow = Tables["workflow_feeds"];

export interface Feed {
  readonly cursor: Cursor | undefined;
  readonly polledAt: string | null;
  readonly nextPollAt: string;
  /** Polls that have failed in a row. */
  readonly failures: number;
  readonly error: string | null;
}

/** `undefined` until the mailbox is first polled. */
export async function feedOf(store: Store, mailbox: string): Promise<Feed | undefined> {
  const row = await store.db
    .selectFrom("workflow_feeds")
    .selectAll()
    .where("mailbox", "=", mailboxDigest(store, mailbox))
    .executeTakeFirst();
  if (row === undefined) return undefined;
  const cursor = row.cursor === null ? undefined : await store.keys.unseal<Cursor>(row.cursor);
  return {
    cursor,
    polledAt: row.polled_at,
    nextPollAt: row.next_poll_at,
    failures: row.failures,
    error: row.error,
  };
}

export async function savePoll(
  store: Store,
  mailbox: string,
  cursor: Cursor,
  nextPollAt: Date,
): Promise<void> {
  await saveFeed(store, mailbox, {
    cursor: await store.keys.seal(cursor),
    polled_at: new Date().toISOString(),
    next_poll_at: nextPollAt.toISOString(),
    failures: 0,
    error: null,
  });
}

export async function saveFeed(
  store: Store,
  mailbox: string,
  change: Partial<FeedRow> & Pick<FeedRow, "failures" | "next_poll_at">,
): Promise<void> {
  await store.db
    .insertInto("workflow_feeds")
    .values({ mailbox: mailboxDigest(store, mailbox), ...change })
    .onConflict((conflict) => conflict.column("mailbox").doUpdateSet(change))
    .execute();
}

export async function unseen<Item extends { readonly id: string }>(
  { db, keys }: Store,
  mailbox: string,
  items: readonly Item[],
): Promise<Item[]> {
  const byDigest = new Map(items.map((item) => [keys.digest("seen", mailbox, item.id), item]));
  for (const digests of batchesOf([...byDigest.keys()])) {
    const seen = await db
      .selectFrom("workflow_seen")
      .select("digest")
      .where("digest", "in", digests)
      .execute();
    for (const { digest } of seen) byDigest.delete(digest);
  }
  return [...byDigest.values()];
}

/** Notes a message under each name it goes by. True if it was known by none of them. */
export async function markSeen(
  { db, keys }: Store,
  mailbox: string,
  names: readonly string[],
): Promise<boolean> {
  const added = await db
    .insertInto("workflow_seen")
    .values(names.map((name) => ({ digest: keys.digest("seen", mailbox, name) })))
    .onConflict((conflict) => conflict.doNothing())
    .returning("digest")
    .execute();
  return added.length === names.length;
}
