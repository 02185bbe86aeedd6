import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Exit, Fault } from "../../../domain/runs/verdict.ts";
import type { WardenReport } from "./warden.ts";

const LONGEST_OUTPUT = 64_000;
const LONGEST_DIAGNOSTICS = 2_000;
/** A process that left the group can keep the pipes open for ever. */
const LAST_WORDS_MS = 1_000;

const FAULTS = new Map<unknown, Fault | undefined>([
  ["succeeded", undefined],
  ["missing", "runner_missing"],
] satisfies [WardenReport, Fault | undefined][]);

export interface Launch {
  /** Fills the throwaway home, and says what to start. */
  readonly prepare: (home: string) => Promise<readonly string[]>;
  readonly environment: Readonly<Record<string, string | undefined>>;
  readonly prompt: string;
  readonly milliseconds: number;
  readonly stop: AbortSignal;
}

export interface ProcessExit extends Exit {
  readonly diagnostics: string;
}

/** Runs a command in an empty folder. When this resolves, its process group and its files are gone. */
export async function runProcess(launch: Launch): Promise<ProcessExit> {
  const folder = await mkdtemp(join(tmpdir(), "gatehouse-run-"));
  try {
    const [cwd, HOME, TMPDIR] = [join(folder, "work"), join(folder, "home"), join(folder, "tmp")];
    await Promise.all([cwd, HOME, TMPDIR].map((path) => mkdir(path)));
    const warden = fork(new URL("warden.js", import.meta.url), [folder, ...(await launch.prepare(HOME))], {
      cwd,
      env: { PATH: process.env.PATH, ...launch.environment, HOME, TMPDIR },
      execArgv: [],
      detached: true,
      silent: true,
    });
    return await supervise(warden, launch);
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function supervise(warden: ChildProcess, { prompt, milliseconds, stop }: Launch): Promise<ProcessExit> {
  let [output, diagnostics] = ["", ""];
  warden.stdout?.setEncoding("utf8").on("data", (text: string) => {
    if (output.length <= LONGEST_OUTPUT) output += text;
  });
  warden.stderr?.setEncoding("utf8").on("data", (text: string) => {
    diagnostics = (diagnostics + text).slice(-LONGEST_DIAGNOSTICS);
  });
  // A command is free to exit without reading its prompt.
  warden.stdin?.on("error", () => {}).end(prompt);
  const closed = once(warden, "close").catch(() => {});

  let timer: NodeJS.Timeout | undefined;
  const fault = await new Promise<Fault | undefined>((resolve) => {
    timer = setTimeout(resolve, milliseconds, "timed_out");
    warden.on("message", (report) => resolve(FAULTS.has(report) ? FAULTS.get(report) : "runner_failed"));
    warden.on("exit", () => resolve("runner_failed")).on("error", () => resolve("runner_failed"));
    stop.addEventListener("abort", () => resolve("interrupted"));
    if (stop.aborted) resolve("interrupted");
  });
  clearTimeout(timer);
  endGroup(warden);
  await Promise.race([closed, sleep(LAST_WORDS_MS, undefined, { ref: false })]);
  for (const pipe of warden.stdio) pipe?.destroy();

  const kept = output.length > LONGEST_OUTPUT ? `${output.slice(0, LONGEST_OUTPUT)}\n[cut]` : output;
  return { fault, output: kept.trim(), diagnostics: diagnostics.trim() };
}

function endGroup({ pid }: ChildProcess): void {
  try {
    if (pid !== undefined) process.kill(-pid, "SIGKILL");
  } catch {
    // Nothing is left of the group.
  }
}
