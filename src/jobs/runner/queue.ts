import { loggable } from "../../monitoring/log.ts";
import { takeLease } from "../../store/leases.ts";
import { dueRuns } from "../../store/runs/attempts.ts";
import type { Host } from "../host.ts";
import type { Job } from "../jobs.ts";
import { advanceRun } from "./advance.ts";

/** Carries out the steps of workflows. A lease decides which replica has a run, and outlives a dead one briefly. */
export function runQueue(host: Host): Job {
  const { store, log, config } = host.runtime;
  const { concurrency } = config.automation.runner;
  const active = new Map<string, { agent: string; done: Promise<void> }>();

  /** No agent gets more than half the places, so one that hangs leaves room for the others. */
  const isBusy = (name: string): boolean =>
    [...active.values()].filter(({ agent }) => agent === name).length >= Math.ceil(concurrency / 2);

  async function begin(id: string, agent: string, stopping: AbortSignal): Promise<void> {
    const stop = new AbortController();
    const abort = (): void => stop.abort();
    const lease = await takeLease(store, { name: `run ${id}`, onLost: abort });
    if (lease === undefined) return;
    if (stopping.aborted) return lease.release();
    stopping.addEventListener("abort", abort);
    const done = advanceRun(host, id, stop.signal)
      .catch((error: unknown) =>
        log.error({ runId: id, error: loggable(error) }, "run could not be advanced"),
      )
      .then(lease.release)
      .finally(() => {
        stopping.removeEventListener("abort", abort);
        active.delete(id);
      });
    active.set(id, { agent, done });
  }

  return {
    name: "runs",
    everyMs: 250,
    async run(stopping) {
      const busyAgents = [...config.automation.agents.keys()].filter(isBusy);
      for (const { id, agent } of await dueRuns(store, busyAgents)) {
        if (active.size >= concurrency) return;
        if (!active.has(id) && !isBusy(agent)) await begin(id, agent, stopping);
      }
    },
    async drain() {
      await Promise.all([...active.values()].map(({ done }) => done));
    },
  };
}
