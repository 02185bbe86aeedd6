import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Schedule } from "../../domain/runs/schedule.ts";
import { readHarness } from "../../src/config/harness.ts";
import { scheduleTask } from "../../src/jobs/inbox.ts";
import { startTasks } from "../../src/jobs/tasks.ts";
import { scratchStore } from "../support/scratch.ts";

const RUNNING = new AbortController().signal;

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => void vi.useRealTimers());

/** Two replicas on one store, and a clock that the test moves. */
async function replicas(schedule: Schedule = readHarness(undefined).schedule, work = async () => {}) {
  const first = await scratchStore();
  const fired: string[] = [];
  const jobs = [first, await scratchStore(first.file)].map((store) =>
    scheduleTask({ store }, schedule, () => {
      fired.push(new Date().toISOString().slice(5, 16));
      return work();
    }),
  );
  async function at(time: string | number) {
    vi.setSystemTime(time);
    await Promise.all(jobs.map((job) => job.run(RUNNING)));
  }
  /** Looks a second before each half hour too, so that a run that is early shows. */
  async function between(from: string, to: string) {
    for (let time = Date.parse(from); time < Date.parse(to); time += 1_800_000) {
      await at(time - 1000);
      await at(time);
    }
  }
  return { fired, at, between };
}

test.each([
  ["2027-03-26", "2027-03-30", ["03-26T10:00", "03-26T17:00", "03-29T09:00", "03-29T16:00"]],
  ["2027-10-29", "2027-11-02", ["10-29T09:00", "10-29T16:00", "11-01T10:00", "11-01T17:00"]],
])(
  "from Friday %s, across a clock change, it fires once at 10:00 and 17:00 in London",
  async (from, to, expected) => {
    const { fired, between } = await replicas();
    await between(from, to);
    expect(fired).toEqual(expected);
  },
);

test.each([
  ["skips", "2027-03-27", "2027-03-30", ["03-27T01:30", "03-28T01:00", "03-29T00:30"]],
  ["repeats", "2027-10-30", "2027-11-02", ["10-30T00:30", "10-31T00:30", "11-01T01:30"]],
])("a time that the clock change %s still fires once that day", async (_how, from, to, expected) => {
  const { fired, between } = await replicas({ cron: "30 1 * * *", timeZone: "Europe/London" });
  await between(from, to);
  expect(fired).toEqual(expected);
});

test("a new schedule has missed nothing, and a week's missed runs are made up once", async () => {
  const { fired, at, between } = await replicas();
  await at("2027-01-04T12:00Z");
  await at("2027-01-11T12:34Z");
  await between("2027-01-11T13:00Z", "2027-01-12");
  expect(fired).toEqual(["01-11T12:34", "01-11T17:00"]);
});

test("a time that passes during a run starts nothing until that run has ended", async () => {
  let finish = () => {};
  const long = new Promise<void>((resolve) => (finish = resolve));
  const { fired, at } = await replicas(readHarness(undefined).schedule, () => long);
  await at("2027-01-04T09:00Z");
  const underWay = at("2027-01-04T16:59:59Z");
  while (fired.length === 0) await new Promise(setImmediate);
  await at("2027-01-04T17:00:01Z");
  expect(fired).toHaveLength(1);
  finish();
  await underWay;
  await at("2027-01-04T17:01Z");
  await at("2027-01-04T17:02Z");
  expect(fired).toEqual(["01-04T16:59", "01-04T17:01"]);
});

test("a clock that ran a week fast for a moment costs no run", async () => {
  const { fired, at, between } = await replicas();
  await at("2027-01-04T08:00Z");
  await at("2027-01-11T08:00Z");
  await between("2027-01-04T08:30Z", "2027-01-05");
  expect(fired).toEqual(["01-11T08:00", "01-04T10:00", "01-04T17:00"]);
});

test("a run that could not read the mailbox stays due", async () => {
  const work = vi.fn<() => Promise<void>>().mockRejectedValue(new Error("outage"));
  const { at } = await replicas(readHarness(undefined).schedule, work);
  await at("2027-01-04T09:00Z");
  await expect(at("2027-01-04T10:00Z")).rejects.toThrow("outage");
  work.mockReset().mockResolvedValue();
  await at("2027-01-04T10:02Z");
  await at("2027-01-04T10:04Z");
  expect(work).toHaveBeenCalledTimes(1);
});

test("a task that hangs delays no other, one that fails is logged once without its words, and stopping waits", async () => {
  const warn = vi.fn<(line: object, message: string) => void>();
  const turns = { poll: 0, schedule: 0, ended: 0 };
  const stop = startTasks({ warn } as any, [
    {
      name: "poll",
      everyMs: 1,
      async run(stopping) {
        turns.poll++;
        await new Promise((resolve) => stopping.addEventListener("abort", () => setImmediate(resolve)));
        turns.ended++;
      },
    },
    {
      name: "schedule",
      everyMs: 1,
      run: () => Promise.reject(new Error(`ann@fabrikam.example ${turns.schedule++}`)),
    },
  ]);
  await vi.waitUntil(() => turns.schedule > 5, { timeout: 40_000 });
  await stop();
  expect(turns).toMatchObject({ poll: 1, ended: 1 });
  expect(warn.mock.calls).toMatchObject([[{ job: "schedule", code: "internal_error" }, "job failed"]]);
  expect(JSON.stringify(warn.mock.calls)).not.toContain("fabrikam");
});
