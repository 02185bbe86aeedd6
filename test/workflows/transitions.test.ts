import { expect, test } from "vitest";
import { type JobState, progressOf, strangerName } from "../../domain/runs/job.ts";
import { isDue } from "../../domain/runs/outcome.ts";
import { stepsOf } from "./arrivals.ts";

const steps = stepsOf("analyze", "draft_reply", "review_and_reply");

// A run is written as its step and its state. The last is the job's current one.
test.each([
  ["a first step that waits", "started", "0:pending", "pending", "pending pending pending"],
  ["a first step at work", "started", "0:running", "running", "running pending pending"],
  ["a first step done", "started", "0:completed 1:pending", "running", "completed pending pending"],
  ["a failed run", "failed", "0:failed", "failed", "failed skipped skipped"],
  ["a cancelled run", "cancelled", "0:completed 1:cancelled", "cancelled", "completed cancelled skipped"],
  [
    "an approval",
    "started",
    "0:completed 1:completed 2:waiting_approval",
    "waiting_approval",
    "completed completed waiting_approval",
  ],
  ["no receipt", "failed", "0:completed 1:completed 2:failed", "failed", "completed completed failed"],
  [
    "a receipt",
    "completed",
    "0:completed 1:completed 2:completed",
    "completed",
    "completed completed completed",
  ],
  ["a step queued again", "queued", "0:failed 0:pending", "pending", "pending pending pending"],
  [
    "a step that was run again",
    "started",
    "0:failed 0:completed 1:running",
    "running",
    "completed running pending",
  ],
])("%s", (_name, state, written, derived, stepStates) => {
  const runs = written
    .split(" ")
    .map((run, n) => ({ id: `r${n}`, step: Number(run[0]), state: run.slice(2) as any }));
  const progress = progressOf({ state: state as JobState, steps, runId: runs.at(-1)!.id }, runs);
  expect([progress.state, progress.steps.map((step) => step.state).join(" ")]).toEqual([derived, stepStates]);
});

test.each([
  ["member@fabrikam.example", true, undefined],
  ["anyone@contoso.example", true, undefined],
  ["colleague@fabrikam.example", true, "colleague@fabrikam.example"],
  ["one+7@spam.example", true, "one@spam.example"],
  ["member@fabrikam.example", false, "unauthenticated member@fabrikam.example"],
])("%s, authenticated: %s, is counted as %s", (address, isAuthenticated, name) => {
  const members = { addresses: new Set(["member@fabrikam.example"]), ownDomains: ["contoso.example"] };
  expect(strangerName(address, isAuthenticated, members)).toBe(name);
});

test("a time is due once it has passed, or if no delay could have put it that far ahead", () => {
  expect([999, 1_000, 1_001, 1_030, 1_031].map((time) => isDue(time, 1_000, 30))).toEqual([
    true,
    true,
    false,
    false,
    true,
  ]);
});
