// `npm run faults`. SLICE=0.05 takes a share of the runs, SEED another sample, ONLY the scenarios that match it,
// and EFFECT the runs whose faults all match it.
import { rmSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { copyOfBuild, damagedBuild } from "./build.ts";
import { atRandom, inTurn, learnRoutes, perform, type Results, type Routes, shuffled } from "./campaign.ts";
import { type Fault, isKill } from "./faults.ts";
import { counts, report } from "./report.ts";
import type { Plan } from "./run.ts";
import { SCENARIOS } from "./scenarios.ts";
import type { Setting } from "./stage.ts";

const SLICE = Number(process.env.SLICE ?? 1);
const SCENARIO_NAMES = Object.keys(SCENARIOS).filter((name) => name.match(process.env.ONLY ?? ""));
const AN_HOUR = { timeout: 3_600_000 };
const isClockStep = ({ effect }: Fault) => effect === "clock-step";
const isLive = (fault: Fault) => !isKill(fault);

const [build, damaged] = [copyOfBuild(), damagedBuild()];
const parts = new Map<string, Results>();
let [tools, workflows]: [Routes, Routes] = [{}, {}];
/** An operator's command runs in this process, so killing a replica would not stop it. */
const killable = (): Routes =>
  Object.fromEntries(Object.entries(tools).filter(([name]) => !name.includes("operator")));

beforeAll(async () => {
  const learn = (isWorkflow: boolean) =>
    learnRoutes(
      build,
      SCENARIO_NAMES.filter((name) => (name === "workflow") === isWorkflow),
    );
  [tools, workflows] = await Promise.all([learn(false), learn(true)]);
}, 600_000);

afterAll(() => {
  report({ ...tools, ...workflows }, parts);
  for (const folder of [build, damaged]) rmSync(folder, { recursive: true });
});

const PARTS: [string, Omit<Setting, "build">, () => Plan[]][] = [
  ["tools: each request in turn", { seats: 20 }, () => inTurn(tools, isLive)],
  [
    "tools: SIGKILL, alone and with other faults",
    { seats: 64, hasKills: true },
    () => [...inTurn(killable(), isKill), ...atRandom(killable(), 120, [isKill, isLive])],
  ],
  [
    "tools: three faults, or racing callers",
    { seats: 14, hasLag: true },
    () => [
      ...atRandom(tools, 600, [isLive, isLive, isLive]),
      ...atRandom(tools, 200, [isLive]).map((plan) => ({ ...plan, callers: 3 })),
      ...atRandom(tools, 60, [isClockStep, isClockStep]).map((plan) => ({ ...plan, callers: 3 })),
    ],
  ],
  [
    "workflow: in turn, and two faults",
    { seats: 8, hasWorkflows: true },
    () => [...inTurn(workflows, isLive), ...atRandom(workflows, 30, [isLive, isLive])],
  ],
  // Any replica may take a step, so the one that is to be killed in it must be the only one.
  [
    "workflow: SIGKILL",
    { seats: 24, replicas: 1, hasWorkflows: true, hasKills: true },
    () => inTurn(workflows, isKill),
  ],
];

test.concurrent.for(PARTS)("%s", AN_HOUR, async ([name, setting, plansOf], { skip }) => {
  const plans = shuffled(
    plansOf().filter(({ faults }) => faults.every(({ effect }) => effect.match(process.env.EFFECT ?? ""))),
    SLICE,
  );
  if (plans.length === 0) skip();
  const results = await perform({ ...setting, build }, plans);
  parts.set(name, results);
  expect(results.violations).toEqual([]);
  expect(results.verdicts.filter(counts).length).toBeGreaterThanOrEqual(Math.floor(plans.length * 0.8));
});

test.concurrent("a build that does not read its mail back is caught", AN_HOUR, async ({ skip }) => {
  const plans = inTurn(tools, ({ shape, effect }) => shape.endsWith("/send") && effect === "reset");
  if (plans.length === 0) skip();
  const { violations } = await perform({ build: damaged, seats: 6, replicas: 1 }, plans);
  console.log(`Without read-back, ${violations.length} of ${plans.length} runs fail.`);
  expect(violations).toEqual(plans.map(() => expect.stringMatching(/success reported before .*; lost /)));
});

test.concurrent("a build that loses an acknowledged booking is caught", AN_HOUR, async ({ skip }) => {
  const plans = inTurn(
    tools,
    ({ shape, effect }) => shape.endsWith("/items") && effect.endsWith("after-the-job"),
    // The planted fault needs a repeat that keeps an entry, and a finished move has nothing left to book.
  ).filter(({ scenario }) => !scenario.includes("move"));
  if (plans.length === 0) skip();
  const { violations } = await perform({ build: damaged, seats: 3, replicas: 1 }, plans);
  expect(violations).toEqual(plans.map(() => expect.stringMatching(/acknowledged entry \S+ is missing/)));
});
