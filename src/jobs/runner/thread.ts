import { promptOf } from "../../../domain/runs/prompt.ts";
import { isUnderWay, type Started } from "../../store/runs/attempts.ts";
import type { Host } from "../host.ts";
import type { Agent } from "./agents.ts";
import { prepareCodex } from "./codex.ts";
import { type ProcessExit, runProcess } from "./process.ts";

/** A pause or a cancellation can come from any process, so the store is where it shows. */
const WATCH_MS = 200;

/** Starts the agent in a fresh thread, and ends it as soon as the run is no longer under way. */
export async function runThread(
  { runtime, url }: Host,
  run: Started,
  agent: Agent,
  stopping: AbortSignal,
): Promise<ProcessExit> {
  const { command, codex, environment, minutes } = runtime.config.automation.runner;
  const { callSeconds } = runtime.config.limits;
  const token = await runtime.runTokens.issue(run.id, run.attempt, minutes * 60);

  const over = new AbortController();
  const watch = setInterval(() => {
    isUnderWay(runtime.store, run).then(
      (isLive) => isLive || over.abort(),
      () => over.abort(),
    );
  }, WATCH_MS);

  return runProcess({
    prepare: async (home) => command ?? prepareCodex(home, { codex, agent, url, callSeconds }),
    environment: {
      CODEX_API_KEY: command ? undefined : process.env.CODEX_API_KEY,
      ...environment,
      GATEHOUSE_MCP_URL: url,
      GATEHOUSE_MCP_TOKEN: token,
      GATEHOUSE_RUN_ID: run.id,
      GATEHOUSE_AGENT: run.agent,
      GATEHOUSE_MODEL: agent.model,
    },
    prompt: promptOf(agent.instructions, run.content),
    milliseconds: minutes * 60_000,
    stop: AbortSignal.any([stopping, over.signal]),
  }).finally(() => clearInterval(watch));
}
