import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { ToolError } from "../../domain/tool-error.ts";
import { type Log, loggable } from "../monitoring/log.ts";
import { needsLogin } from "../server/auth/sign-in.ts";
import { takeLease } from "../store/leases.ts";
import type { Store } from "../store/store.ts";

/** A task that keeps failing in one way is logged this often. */
const REPEAT_WARNING_MS = 600_000;

/** Something that every replica does again and again. `stopping` aborts at shutdown. */
export interface Task {
  readonly name: string;
  /** The pause between the end of one turn and the start of the next. */
  readonly everyMs: number;
  readonly run: (stopping: AbortSignal) => Promise<void>;
}

/** A slow task delays no other. The function that this returns stops them all, and waits for their turns. */
export function startTasks(log: Log, tasks: readonly Task[]): () => Promise<void> {
  const stopper = new AbortController();
  setMaxListeners(0, stopper.signal);
  const loops = tasks.map((task) => repeat(log, task, stopper.signal));
  return async () => {
    stopper.abort();
    await Promise.all(loops);
  };
}

async function repeat(log: Log, { name, everyMs, run }: Task, stopping: AbortSignal): Promise<void> {
  let warned = { code: "", at: 0 };
  while (!stopping.aborted) {
    await run(stopping).catch((error: unknown) => {
      const code = error instanceof ToolError ? error.code : "internal_error";
      if (stopping.aborted || (code === warned.code && performance.now() - warned.at < REPEAT_WARNING_MS))
        return;
      warned = { code, at: performance.now() };
      log.warn({ job: name, code, error: loggable(error) }, needsLogin(error) ? error.message : "job failed");
    });
    await sleep(everyMs, undefined, { signal: stopping }).catch(() => {});
  }
}

/** Does the work unless another process holds the lease. Its signal also aborts if the lease is lost. */
export async function withLease<T>(
  store: Store,
  name: string,
  stopping: AbortSignal,
  work: (stopping: AbortSignal) => Promise<T>,
): Promise<T | undefined> {
  const stopper = new AbortController();
  const stop = (): void => stopper.abort();
  const lease = await takeLease(store, { name, onLost: stop });
  if (lease === undefined) return undefined;
  stopping.addEventListener("abort", stop);
  try {
    return stopping.aborted ? undefined : await work(stopper.signal);
  } finally {
    stopping.removeEventListener("abort", stop);
    await lease.release();
  }
}
