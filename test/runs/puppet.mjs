// A runner command with no mind of its own. It tells the test what it was given, and ends as the test says.
import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { request } from "node:http";
import { json, text } from "node:stream/consumers";

const child = spawn("sleep", ["600"], { stdio: "ignore" });
child.unref();
const given = {
  prompt: await text(process.stdin),
  env: process.env,
  cwd: process.cwd(),
  files: readdirSync("."),
  pids: [process.pid, child.pid],
};
// Loading fetch would double the cost of a start.
const { output, status } = await json(
  await new Promise((resolve) =>
    request(process.argv[2], { method: "POST" }, resolve).end(JSON.stringify(given)),
  ),
);
process.stderr.write("what went wrong");
process.stdout.write(output);
process.exitCode = status;
