import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, existsSync, openSync, readSync, writeSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { logOutput } from "../../src/monitoring/log-output.ts";
import { MAIN } from "../support/cli.ts";
import { ONE_CONTRACT } from "../support/one-contract.ts";
import { callAt, configLike } from "../support/replica.ts";
import { PATHS, sharedSandbox } from "../support/sandbox.ts";
import { scratchFolder } from "../support/scratch.ts";

const sandbox = sharedSandbox(ONE_CONTRACT);

/** A pipe that is full, and that nobody reads until the test does. */
function stalledPipe() {
  const path = join(scratchFolder(), "pipe");
  execFileSync("mkfifo", [path]);
  const reader = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writer = openSync(path, constants.O_WRONLY | constants.O_NONBLOCK);
  expect(() => {
    for (;;) writeSync(writer, "\n".repeat(4096));
  }).toThrow("EAGAIN");
  return { reader, writer };
}

const OUTPUTS = {
  "a full disk": () => openSync("/dev/full", "w"),
  "a stalled pipe": () => stalledPipe().writer,
  "a closed pipe"() {
    const { reader, writer } = stalledPipe();
    closeSync(reader);
    return writer;
  },
};

test.skipIf(!existsSync("/dev/full")).each(Object.entries(OUTPUTS))(
  "with its log on %s, the server answers and stops cleanly",
  { timeout: 60_000 },
  async (_name, open) => {
    const output = open();
    const server = fork(MAIN, ["serve", "--config", configLike(sandbox)], {
      stdio: ["ignore", output, "inherit", "ipc"],
    });
    closeSync(output);
    onTestFinished(() => void server.kill("SIGKILL"));
    const exited = once(server, "exit");
    const [url] = await once(server, "message");

    const token = await sandbox.token("contractor");
    expect(await callAt(url + PATHS.calendar, token, "get_my_contracts")).toMatchObject({ outcome: "ok" });
    expect((await fetch(`${url}/healthz`)).status).toBe(200);
    server.kill("SIGTERM");
    expect(await exited).toEqual([0, null]);
  },
);

test("a bounded number of lines waits, and every other is counted once the log recovers", async () => {
  const { reader, writer } = stalledPipe();
  onTestFinished(() => [reader, writer].forEach(closeSync));
  const output = logOutput(writer, (lines) => output.write(`lost ${lines}\n`));
  const numbered = (n: number) => String(n).padEnd(999, ".");
  for (let n = 0; n < 20_000; n++) output.write(`${numbered(n)}\n`);

  let text = "";
  const chunk = Buffer.alloc(65_536);
  function readOn() {
    try {
      for (;;) text += chunk.toString("utf8", 0, readSync(reader, chunk));
    } catch {
      return text.slice(-20);
    }
  }
  await expect.poll(readOn, { timeout: 60_000, interval: 1 }).toMatch(/lost \d+\n$/);
  const lines = text.trim().split("\n");
  const kept = lines.slice(0, -1);
  expect(kept.length).toBeLessThan(5_000);
  expect(kept).toEqual(kept.map((_line, n) => numbered(n)));
  expect(lines.at(-1)).toBe(`lost ${20_000 - kept.length}`);
});
