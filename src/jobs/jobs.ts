import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { ToolError } from "../../domain/tool-error.ts";
import { type Log, loggable } from "../monitoring/log.ts";
import { needsLogin } from "../server/auth/sign-in.ts";

/** A job that keeps failing in one way says so this often, and not on every turn. */
const REPEAT_WARNING_MS = 600_000;

export interface Job {
  /** For the log. */
  readonly name: string;
  /** The rest between the end of one turn and the start of the next. */
  readonly everyMs: number;
  /** One turn. Every replica takes its own turns. `stopping` aborts at shutdown, which waits for the turn. */
  readonly run: (stopping: AbortSignal) => Promise<void>;
  /** Waits, at shutdown, for work that outlasts the turn that began it. */
  readonly drain?: () => Promise<void>;
}

export interface Jobs {
  readonly stop: () => Promise<void>;
}

/** Each job has a loop of its own, so its turns never overlap and a slow job delays no other. */
export function startJobs(log: Log, jobs: readonly Job[]): Jobs {
  const stopper = new AbortController();
  setMaxListeners(0, stopper.signal);
  const loops = jobs.map((job) => loop(log, job, stopper.signal));
  return {
    async stop() {
      stopper.abort();
      await Promise.all(loops);
    },
  };
}

async function loop(log: Log, { name, everyMs, run, drain }: Job, stopping: AbortSignal): Promise<void> {
  let warned = { code: "", at: 0 };
  while (!stopping.aborted) {
    try {
      await run(stopping);
    } catch (error) {
      const code = error instanceof ToolError ? error.code : "internal_error";
      if (!stopping.aborted && (code !== warned.code || Date.now() - warned.at >= REPEAT_WARNING_MS)) {
        warned = { code, at: Date.now() };
        log.warn(
          { job: name, code, error: loggable(error) },
          needsLogin(error) ? error.message : "job failed",
        );
      }
    }
    await sleep(everyMs, undefined, { signal: stopping }).catch(() => {});
  }
  await drain?.();
}
