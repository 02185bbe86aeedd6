import type { Host } from "./host.ts";
import { runInbox } from "./inbox/round.ts";
import { scheduleJob } from "./inbox/schedule.ts";
import type { Job } from "./jobs.ts";
import { runQueue } from "./runner/queue.ts";
import { workflowJobs } from "./workflows/jobs.ts";

export function automationJobs(host: Host): Job[] {
  const { runtime } = host;
  const { schedule } = runtime.config.automation;
  const scheduled =
    schedule && scheduleJob(runtime, schedule, (stopping) => runInbox(host, "schedule", stopping));
  return [runQueue(host), ...(scheduled ? [scheduled] : []), ...workflowJobs(runtime)];
}
