import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type RawBuilder, sql } from "kysely";
import type { Store } from "./store.ts";

/** How long a crashed holder keeps others waiting. */
const TERM_MS = 12_000;
const RENEW_MS = 3_000;
/** A holder that could not renew stops this long before anyone else may start. */
const MARGIN_MS = 2_000;
const POLL_MS = 30;

/** A time on the store's clock, which every process shares. No process's own wall clock affects a lease. */
const storeTimeIn = (ms: number): RawBuilder<number> =>
  sql`date_part('epoch', clock_timestamp()) + ${sql.lit(ms / 1000)}`;

export interface Lease {
  readonly release: () => Promise<void>;
}

export interface LeaseRequest {
  readonly name: string;
  /** How long to wait for another holder. Without it, the lease is tried once. */
  readonly waitMs?: number;
  /** Called when the lease can no longer be relied on. The holder must stop. */
  readonly onLost: () => void;
}

/** Takes a lease and keeps it renewed, across every process on the store. `undefined` if another holder kept it. */
export async function takeLease({ db, keys }: Store, request: LeaseRequest): Promise<Lease | undefined> {
  const name = keys.digest("lease", request.name);
  const holder = randomUUID();
  const term = { holder, expires: storeTimeIn(TERM_MS) };
  const claim = db
    .insertInto("leases")
    .values({ name, ...term })
    .onConflict((conflict) =>
      conflict
        .column("name")
        .doUpdateSet(term)
        .where((row) =>
          row.or([
            row("leases.expires", "<", storeTimeIn(0)),
            // No lease runs this long, so this one dates from before a reboot, or from another host's backup.
            row("leases.expires", ">", storeTimeIn(TERM_MS + MARGIN_MS)),
          ]),
        ),
    )
    .returning("holder");

  let claimedAt = performance.now();
  const giveUpAt = claimedAt + (request.waitMs ?? 0);
  while ((await claim.executeTakeFirst()) === undefined) {
    if (performance.now() >= giveUpAt) return undefined;
    await sleep(POLL_MS * (0.5 + Math.random()));
    claimedAt = performance.now();
  }

  let isHeld = true;
  /** A term is counted from when it was asked for, however late the store answered. */
  const timeTerm = (askedAt: number): NodeJS.Timeout =>
    setTimeout(request.onLost, Math.max(askedAt + TERM_MS - MARGIN_MS - performance.now(), 0));
  let expiry = timeTerm(claimedAt);
  async function renew(): Promise<void> {
    const askedAt = performance.now();
    const { numUpdatedRows } = await db
      .updateTable("leases")
      .set(term)
      .where((row) => row.and({ name, holder }))
      .executeTakeFirstOrThrow();
    if (!isHeld) return;
    if (numUpdatedRows === 0n) return request.onLost();
    clearTimeout(expiry);
    expiry = timeTerm(askedAt);
  }
  // A renewal or release that fails needs no handling: the lease then expires by itself.
  let renewing: Promise<unknown> | undefined;
  const renewal = setInterval(() => {
    renewing ??= Promise.allSettled([renew()]).then(() => (renewing = undefined));
  }, RENEW_MS);

  return {
    async release() {
      isHeld = false;
      clearInterval(renewal);
      clearTimeout(expiry);
      await db
        .deleteFrom("leases")
        .where((row) => row.and({ name, holder }))
        .execute()
        .catch(() => {});
    },
  };
}
