import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { type Job, progressOf } from "../../domain/runs/job.ts";
import { judge, type Outcome } from "../../domain/runs/outcome.ts";
import { hasEnded } from "../../domain/runs/run.ts";
import { cancelJob, settle } from "../../src/jobs/lifecycle.ts";
import { openLog } from "../../src/monitoring/log.ts";
import { runTokens } from "../../src/server/auth/run-token.ts";
import { addJob, listJobs, updateJob } from "../../src/store/jobs/jobs.ts";
import { addRun, pauseRun, readRun, runsOfJobs, updateRun } from "../../src/store/jobs/runs.ts";
import type { Store } from "../../src/store/store.ts";
import { scratchStore } from "../support/scratch.ts";
import { MAILBOX, stepsOf } from "../workflows/arrivals.ts";

const steps = stepsOf("analyze", "draft_reply", "review_and_reply");

/** A three-step execution whose first run is pending. */
async function begin(store: Store) {
  const content: any = { trigger: { account: MAILBOX }, workflow: { steps }, claims: false };
  const id = await addJob(store, { kind: "workflow", content, mailbox: MAILBOX });
  await updateJob(store, id, { state: "started", steps: JSON.stringify(steps) });
  const assignment: any = { snapshot: {} };
  const runId = await addRun(store, { jobId: id, kind: "step", agent: "analyst", step: 0, assignment });
  return { id, runId };
}

test("each step starts once, in order, with the output before it, and an ended execution never changes", async () => {
  const store = await scratchStore();
  const runtime: any = { store, config: {}, log: openLog("silent") };
  const event = fc.constantFrom(
    ..."start start pause complete complete complete retry wait fail cancel late".split(" "),
  );
  const property = fc.asyncProperty(fc.array(event, { minLength: 4, maxLength: 12 }), async (events) => {
    const { id } = await begin(store);
    async function read() {
      const job = (await listJobs(store, { id }))[0] as Job;
      const runs = await runsOfJobs(store, [id]);
      return { job, runs, run: (await readRun(store, job.runId))!, progress: progressOf(job, runs) };
    }
    let [before, started] = [await read(), 1];
    let settled = before;
    for (const [n, next] of events.entries()) {
      const { job, run } = before;
      const isOver = hasEnded(run);
      if (next === "cancel") await cancelJob(runtime, id, "cancelled_by_operator");
      // A process that lost its lease reports on a run that has ended since.
      else if (next === "late" || isOver) {
        if (settled.run.id !== run.id || isOver)
          await settle(runtime, settled.job, settled.run, { next: "complete" });
      } else if (next === "start") await updateRun(store, run, { state: "running", attempt: `a${n}` });
      else if (next === "pause") await pauseRun(store, run, "approval");
      else {
        const outcome = (next === "complete" ? { next } : { next, code: "runner_failed" }) as Outcome;
        await settle(runtime, job, run, outcome, { content: { ...run.content!, output: `output ${n}.` } });
      }

      const after = await read();
      const { state, steps: derived } = after.progress;
      const hasAdvanced = !isOver && next === "complete" && started < steps.length;
      if (hasAdvanced) started++;
      const mustStay = isOver || next === "late";
      expect(mustStay ? after : before).toEqual(before);
      if (!mustStay && (hasAdvanced || hasEnded(after.run))) settled = before;
      expect(after.run.content?.prompt?.includes(`output ${n}.`) ?? false).toBe(hasAdvanced);
      expect(after.runs.map(({ step }) => step).toSorted((a, b) => a - b)).toEqual(
        [0, 1, 2].slice(0, started),
      );
      expect(derived.map(({ runId }) => runId !== null)).toEqual([0, 1, 2].map((step) => step < started));
      expect(derived.slice(0, started - 1).filter((step) => step.state !== "completed")).toEqual([]);
      const isEnd = (each: any) => hasEnded({ state: each });
      expect([isEnd(state), derived.every((step) => isEnd(step.state))]).toEqual(
        Array(2).fill(hasEnded(after.run)),
      );
      before = after;
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("a run's token survives a clock jump of an hour, and expires two hours after its time limit", async () => {
  const store = await scratchStore();
  const { runId } = await begin(store);
  await updateRun(store, (await readRun(store, runId))!, { state: "running", attempt: "first" });
  const tokens = runTokens(store, { caller: async () => ({}) } as any);
  const token = await tokens.issue(runId, "first", 15);
  const issuedAt = Date.now();
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  for (const minutes of [-60, 15 + 60]) {
    vi.setSystemTime(issuedAt + minutes * 60_000);
    expect(await tokens.verify(token)).toMatchObject({ tokenId: runId });
  }
  vi.setSystemTime(issuedAt + (15 + 121) * 60_000);
  await expect(tokens.verify(token)).rejects.toMatchObject({ code: "run_ended" });
});

test.each([
  [{ kind: "receipt", tool: "tool" }, "no_receipt"],
  [{ kind: "output", evidence: "tool" }, "no_evidence"],
  [{ kind: "ruling", tools: ["tool"] }, "no_action"],
])("a damaged audit record does not meet the goal %o", (goal, code) => {
  const call = { seq: 1, tool: "tool", outcome: "ok", code: null, arguments: {} };
  const judged = (more: object) => judge({ goal } as any, [{ ...call, ...more }], { output: "done" });
  expect([judged({}), judged({ damaged: ["arguments"] })]).toEqual([
    { next: "complete" },
    { next: "fail", code },
  ]);
});
