import pLimit from "p-limit";
import type { Runtime } from "../../server/runtime.ts";
import type { Mailboxes } from "../../store/workflows/occurrences.ts";
import type { Job } from "../jobs.ts";
import { dispatchDue } from "./dispatch.ts";
import { pollIfDue } from "./feed.ts";
import { watchedMailboxes } from "./mailboxes.ts";
import { marksJob } from "./marks.ts";
import { advanceExecutions } from "./steps.ts";

/** How often the store is asked for work. Other processes put work there too, so nothing in memory could tell. */
const TURN_MS = 200;
const LEFTOVERS_MS = 60_000;

/** Each mailbox has jobs of its own, so an outage of one delays no other, nor the executions under way. */
export function workflowJobs(runtime: Runtime): Job[] {
  const { pollSeconds, concurrency } = runtime.config.automation.workflows;
  const mailboxes = watchedMailboxes(runtime);
  const limit = pLimit(concurrency);
  const dispatcher = (which: Mailboxes, everyMs: number): Job => ({
    name: "workflow dispatch",
    everyMs,
    run: (stopping) => dispatchDue(runtime, which, limit, stopping),
  });

  return [
    ...mailboxes.flatMap((mailbox): Job[] => [
      {
        name: "workflow feed",
        everyMs: Math.min(pollSeconds * 1000, 1_000),
        run: (stopping) => pollIfDue(runtime, mailbox, stopping),
      },
      dispatcher({ only: mailbox.address }, TURN_MS),
      ...(mailbox.hasInboxAgent ? [marksJob(runtime, mailbox)] : []),
    ]),
    // Skips what was pending for a mailbox that has since left the configuration.
    dispatcher({ except: mailboxes.map(({ address }) => address) }, LEFTOVERS_MS),
    { name: "workflow steps", everyMs: TURN_MS, run: () => advanceExecutions(runtime) },
  ];
}
