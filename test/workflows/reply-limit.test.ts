import { expect, test } from "vitest";
import { eventually, replyStep, sharedDesk } from "./desk.ts";

const { sandbox, define, deliver, executions, states, replies } = sharedDesk({
  inbox: { repliesPerDomainPerDay: 1 },
  permissions: { connectors: { mail: "autonomous" } },
});

test("a workflow's reply past a daily limit is not sent, and its message goes to review", async () => {
  await define("flood", [replyStep()]);
  await deliver("flood: one", { From: "one@stranger.example" });
  await eventually(() => states("flood")).toEqual(["completed"]);
  await deliver("flood: two", { From: "two@stranger.example" });
  await eventually(() => states("flood")).toEqual(["completed", "failed"]);

  expect((await executions("flood")).at(-1)?.reason).toBe("reply_limit");
  expect(await replies("flood")).toHaveLength(1);
  const { stdout } = await sandbox.cli("inbox", "review", "--json");
  expect(JSON.parse(stdout)).toMatchObject([{ from: "two@stranger.example" }]);
});
