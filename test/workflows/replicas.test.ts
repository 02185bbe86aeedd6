import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { listRuns } from "../../src/store/jobs/runs.ts";
import { MAIN } from "../support/cli.ts";
import { eventually, sharedDesk, step } from "./desk.ts";

const { sandbox, runtime, define, deliver, states, polls } = sharedDesk();

test("two servers on one store read each mail once, and give it one execution and one run a step", async () => {
  const config = join(sandbox.data, "replica.yaml");
  writeFileSync(config, readFileSync(sandbox.config, "utf8").replace(/port: \d+/, "port: 0"));
  const replica = fork(MAIN, ["serve", "--config", config], {
    stdio: ["ignore", "ignore", "inherit", "ipc"],
    execArgv: [],
  });
  onTestFinished(async () => {
    if (replica.kill()) await once(replica, "exit");
  });
  await once(replica, "message");

  await define("shared", [step("analyze"), step("draft_reply")]);
  for (let n = 0; n < 8; n++) await deliver(`shared ${n}`);
  await eventually(() => states("shared")).toEqual(Array(8).fill("completed"));
  await polls();
  expect(await listRuns(runtime.store, { limit: 100 })).toHaveLength(16);
  const byFeed = (await sandbox.requests()).filter(({ url }) => url.includes("bccRecipients"));
  expect(byFeed).toHaveLength(8);
});
