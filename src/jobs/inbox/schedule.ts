import { isRunOwed, type Schedule } from "../../../domain/runs/schedule.ts";
import type { Runtime } from "../../server/runtime.ts";
import { readSetting, saveSetting } from "../../store/settings.ts";
import type { Job } from "../jobs.ts";
import { whileInboxIsFree } from "./round.ts";

/** After a run that could not read the mailbox. It stays owed until it can. */
const TRY_AGAIN_MS = 60_000;

/** The store keeps when the last run began, as an instant, so neither a replica nor a clock change repeats one. */
export function scheduleJob(
  runtime: Pick<Runtime, "store">,
  schedule: Schedule,
  run: (stopping: AbortSignal) => Promise<unknown>,
): Job {
  const { store } = runtime;
  let restUntil = 0;

  async function isOwed(): Promise<boolean> {
    const mark = await readSetting(store, "schedule_mark");
    if (mark !== undefined) return isRunOwed(schedule, new Date(mark), new Date());
    // A schedule that has just been turned on has missed nothing.
    await saveSetting(store, "schedule_mark", new Date().toISOString());
    return false;
  }

  return {
    name: "schedule",
    everyMs: 1_000,
    async run(stopping) {
      if (Date.now() < restUntil || !(await isOwed())) return;
      await whileInboxIsFree(runtime, stopping, async (signal) => {
        // Another replica may have finished it between the look and the lease.
        if (!(await isOwed())) return;
        const began = new Date().toISOString();
        await saveSetting(store, "schedule_last_run", began);
        await run(signal).catch((error: unknown) => {
          restUntil = Date.now() + TRY_AGAIN_MS;
          throw error;
        });
        await saveSetting(store, "schedule_mark", began);
      });
    },
  };
}
