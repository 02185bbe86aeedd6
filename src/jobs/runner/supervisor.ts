// Stands between the server and a run's command, as the leader of their process group. If the server is killed,
// it is what ends the command and removes the run's folder.
import { spawn } from "node:child_process";
import { rmSync } from "node:fs";
import type { Exit } from "../../../domain/runs/outcome.ts";

const [folder = "", program = "", ...args] = process.argv.slice(2);

function endAll(): void {
  try {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  } finally {
    process.kill(-process.pid, "SIGKILL");
  }
}

function report(fault: Exit["fault"]): void {
  process.send?.({ fault }, () => {});
}

process.on("disconnect", endAll);
if (!process.connected) endAll();
spawn(program, args, { stdio: "inherit" })
  .on("error", () => report("runner_missing"))
  .on("exit", (status) => report(status === 0 ? undefined : "runner_failed"));
