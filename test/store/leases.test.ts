import { afterEach, expect, test, vi } from "vitest";
import { takeLease } from "../../src/store/leases.ts";
import { checkWritable, type Store } from "../../src/store/store.ts";
import { scratchStore } from "../support/scratch.ts";

const now = (name: string, onLost = () => {}) => ({ name, onLost });

const expiries = async ({ db }: Store) =>
  JSON.stringify(await db.selectFrom("leases").select("expires").execute());

/** The clock is the test's, but a database answers in its own time. */
async function nextRenewal(store: Store) {
  const before = await expiries(store);
  await vi.advanceTimersByTimeAsync(3_000);
  while ((await expiries(store)) === before);
  await checkWritable(store);
}

/** As if this much time had passed on the store's clock with no renewal. */
const age = ({ db }: Store, seconds: number) =>
  db
    .updateTable("leases")
    .set((row) => ({ expires: row("expires", "-", seconds) }))
    .execute();

afterEach(() => void vi.useRealTimers());

test("one holder at a time, across processes", async () => {
  const first = await scratchStore();
  const second = await scratchStore(first.file);
  const held = await takeLease(first, now("contract 1"));
  expect(await takeLease(second, now("contract 1"))).toBeUndefined();

  const other = await takeLease(second, now("contract 2"));
  const queued = takeLease(second, { ...now("contract 1"), waitMs: 10_000 });
  await held!.release();
  for (const lease of [other, await queued]) await expect(lease?.release()).resolves.toBeUndefined();
});

test("a live holder keeps its lease", async () => {
  const store = await scratchStore();
  const onLost = vi.fn<() => void>();
  vi.useFakeTimers();
  await takeLease(store, now("a", onLost));
  for (let turn = 0; turn < 20; turn++) await nextRenewal(store);
  expect(await takeLease(store, now("a"))).toBeUndefined();
  expect(onLost).not.toHaveBeenCalled();
});

test.each([15_000, -15_000, 3_600_000, -3_600_000])(
  "a clock step of %i ms neither hands over a live lease nor keeps a crashed holder's",
  async (step) => {
    const store = await scratchStore();
    vi.useFakeTimers();
    await takeLease(store, now("a"));
    vi.setSystemTime(Date.now() + step);
    expect(await takeLease(store, now("a"))).toBeUndefined();
    await age(store, 12.5);
    expect(await takeLease(store, now("a"))).toBeDefined();
  },
);

test("a lease from before a reboot is free at the first try", async () => {
  const store = await scratchStore();
  vi.useFakeTimers();
  await takeLease(store, now("a"));
  await age(store, -86_400);
  expect(await takeLease(store, now("a"))).toBeDefined();
});

test("a holder that stops renewing is replaced within 15 seconds, and is told", async () => {
  const store = await scratchStore();
  const onLost = vi.fn<() => void>();
  vi.useFakeTimers();
  const stalled = await takeLease(store, now("a", onLost));
  await age(store, 15);
  expect(await takeLease(store, now("a"))).toBeDefined();

  await vi.advanceTimersByTimeAsync(3_000);
  while (onLost.mock.calls.length === 0) await expiries(store);
  await stalled!.release();
  expect(await takeLease(store, now("a"))).toBeUndefined();
});

test("a holder that cannot reach the store stops before its lease runs out", async () => {
  const store = await scratchStore();
  const onLost = vi.fn<() => void>();
  vi.useFakeTimers();
  await takeLease(store, now("a", onLost));
  await store.db.schema.dropTable("leases").execute();
  await vi.advanceTimersByTimeAsync(11_000);
  expect(onLost).toHaveBeenCalled();
});

test("a lease runs from when it was asked for, however long the store took to answer", async () => {
  const store = await scratchStore();
  const onLost = vi.fn<() => void>();
  vi.useFakeTimers();
  const taking = takeLease(store, now("a", onLost));
  vi.spyOn(performance, "now").mockReturnValueOnce(performance.now() + 9_000);
  await taking;
  await vi.advanceTimersByTimeAsync(1_000);
  expect(onLost).toHaveBeenCalled();
});
