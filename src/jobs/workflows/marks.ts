import { LRUCache } from "lru-cache";
import { referenceOf } from "../../../domain/inbox/case.ts";
import { markInOutlook } from "../../../endpoints/inbox-agent/operations/runs.ts";
import { runCommand } from "../../server/gate/command.ts";
import type { Runtime } from "../../server/runtime.ts";
import { unmarkedCases } from "../../store/workflows/unmarked.ts";
import type { Job } from "../jobs.ts";
import type { WatchedMailbox } from "./mailboxes.ts";

const TRY_AGAIN_MS = 300_000;

/**
 * Shows in Outlook which messages a workflow left for a person. An execution must be able to end while Microsoft
 * is down, so it only notes that the category is owed.
 */
export function marksJob(runtime: Runtime, { portsOf }: WatchedMailbox): Job {
  const failed = new LRUCache<string, true>({ max: 10_000, ttl: TRY_AGAIN_MS });
  return {
    name: "review marks",
    everyMs: 1_000,
    async run(stopping) {
      for (const key of await unmarkedCases(runtime.store)) {
        if (stopping.aborted || failed.has(key)) continue;
        await runtime.unattended.prove();
        const command = {
          name: "inbox mark",
          writes: true,
          asMailboxOperator: true,
          arguments: { id: referenceOf(key) },
        };
        // The audit and the log say why.
        await runCommand(runtime, command, (session) => markInOutlook(key, portsOf(session))).catch(() =>
          failed.set(key, true),
        );
      }
    },
  };
}
