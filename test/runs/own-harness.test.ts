import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/scratch.ts";
import { deliver, reported, stage } from "./stage.ts";

test("preflight and inbox runs use the model of a deployment's own manifest", async () => {
  const harness = join(scratchFolder(), "harness.yaml");
  writeFileSync(harness, "model: successor\nreasoning: low\n");
  const { sandbox, nextStart } = await stage({ automation: { harness } });
  expect(await reported(sandbox, "inbox", "preflight")).toMatchObject({
    ok: true,
    model: "successor",
    reasoning: "low",
  });

  const messageId = await deliver(sandbox, "Thanks.");
  const finished = sandbox.cli("inbox", "run");
  const start = await nextStart();
  expect(start.env.GATEHOUSE_MODEL).toBe("successor");
  await start.call("close_message", { messageId, reason: "unrelated" });
  start.exit();
  expect((await finished).status).toBe(0);
});
