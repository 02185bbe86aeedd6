import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Exit } from "../../../domain/runs/outcome.ts";
import { promptOf } from "../../../domain/runs/prompt.ts";
import type { StartedRun } from "../../../domain/runs/run.ts";
import type { Runtime } from "../../server/runtime.ts";
import { isUnderWay } from "../../store/jobs/runs.ts";
import { type Agent, prepareCodex } from "./codex.ts";

const LONGEST_OUTPUT = 64_000;
const LONGEST_DIAGNOSTICS = 2_000;
/** A process that left the group can keep the pipes open for ever. */
const PIPES_CLOSE_MS = 1_000;
/** A pause or a cancellation can come from any process, so only the store shows it. */
const WATCH_MS = 200;

export interface AgentExit extends Exit {
  readonly diagnostics: string;
}

/**
 * Starts the agent in a fresh thread and an empty folder, and ends it as soon as the run is no longer under way.
 * When this resolves, its process group and its files are gone.
 */
export async function runAgent(
  { config, store, runTokens }: Runtime,
  url: string,
  run: StartedRun,
  agent: Agent,
  stopping: AbortSignal,
): Promise<AgentExit> {
  const { command, codex, environment, minutes } = config.automation.runner;
  const folder = await mkdtemp(join(tmpdir(), "gatehouse-run-"));
  const over = new AbortController();
  const watch = setInterval(() => {
    isUnderWay(store, run).then(
      (isLive) => isLive || over.abort(),
      () => over.abort(),
    );
  }, WATCH_MS);
  try {
    const [cwd, HOME, TMPDIR] = [join(folder, "work"), join(folder, "home"), join(folder, "tmp")];
    await Promise.all([cwd, HOME, TMPDIR].map((path) => mkdir(path)));
    const words =
      command ?? (await prepareCodex(HOME, { codex, agent, url, callSeconds: config.limits.callSeconds }));
    const env = {
      PATH: process.env.PATH,
      CODEX_API_KEY: command ? undefined : process.env.CODEX_API_KEY,
      ...environment,
      GATEHOUSE_MCP_URL: url,
      GATEHOUSE_MCP_TOKEN: await runTokens.issue(run.id, run.attempt, minutes),
      GATEHOUSE_RUN_ID: run.id,
      GATEHOUSE_AGENT: run.agent,
      GATEHOUSE_MODEL: agent.model,
      HOME,
      TMPDIR,
    };
    const options = { cwd, env, execArgv: [], detached: true, silent: true };
    const supervisor = fork(new URL("supervisor.js", import.meta.url), [folder, ...words], options);
    // A command is free to exit without reading its prompt.
    supervisor.stdin?.on("error", () => {}).end(promptOf(agent.instructions, run.content));
    return await exitOf(supervisor, minutes * 60_000, AbortSignal.any([stopping, over.signal]));
  } finally {
    clearInterval(watch);
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function exitOf(supervisor: ChildProcess, milliseconds: number, stop: AbortSignal): Promise<AgentExit> {
  let [output, diagnostics] = ["", ""];
  supervisor.stdout?.setEncoding("utf8").on("data", (text: string) => {
    if (output.length <= LONGEST_OUTPUT) output += text;
  });
  supervisor.stderr?.setEncoding("utf8").on("data", (text: string) => {
    diagnostics = (diagnostics + text).slice(-LONGEST_DIAGNOSTICS);
  });
  const closed = once(supervisor, "close").catch(() => {});

  let timer: NodeJS.Timeout | undefined;
  const fault = await new Promise<Exit["fault"]>((resolve) => {
    timer = setTimeout(resolve, milliseconds, "timed_out");
    supervisor.on("message", (report: Pick<Exit, "fault">) => resolve(report.fault));
    supervisor.on("exit", () => resolve("runner_failed")).on("error", () => resolve("runner_failed"));
    stop.addEventListener("abort", () => resolve("interrupted"));
    if (stop.aborted) resolve("interrupted");
  });
  clearTimeout(timer);
  try {
    if (supervisor.pid !== undefined) process.kill(-supervisor.pid, "SIGKILL");
  } catch {
    // Nothing is left of the group.
  }
  await Promise.race([closed, sleep(PIPES_CLOSE_MS, undefined, { ref: false })]);
  for (const pipe of supervisor.stdio) pipe?.destroy();

  const kept = output.length > LONGEST_OUTPUT ? `${output.slice(0, LONGEST_OUTPUT)}\n[cut]` : output;
  return { fault, output: kept.trim(), diagnostics: diagnostics.trim() };
}
