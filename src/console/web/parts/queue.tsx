import type { ReactNode } from "react";
import { Link } from "wouter";
import type { QueueStatus } from "../../../operator/jobs.ts";
import { useAction } from "../api.ts";
import { counted } from "../wording.ts";
import { Banner } from "./states.tsx";

/** Why jobs wait. It shows nothing while none is held up. */
export function QueueFaults({ faults, overBudget }: QueueStatus): ReactNode {
  return (
    <>
      {faults.map(({ code, explanation, cause, jobCount, runId }) => (
        <Banner key={code} tone="warn">
          <b>Work is waiting: {counted(jobCount, "job")} met this fault.</b> {explanation}{" "}
          {cause && <code>{cause}</code>} {runId && <Link href={`/runs/${runId}`}>Open a run</Link>}
        </Banner>
      ))}
      {overBudget > 0 && (
        <Banner tone="info">
          Waiting for room in the budget of <code>automation.strangers</code>: {counted(overBudget, "job")}{" "}
          for mail from strangers.
        </Banner>
      )}
    </>
  );
}

const done = ({ retried }: { retried: number }): string => `Queued again: ${counted(retried, "job")}.`;

/** Without an id, for every failed job. */
export function RunAgain({ id }: { id?: string }): ReactNode {
  const one = useAction("POST /jobs/:id/retry", { done });
  const all = useAction("POST /jobs/retry", { done });
  return (
    <button type="button" onClick={() => (id === undefined ? all.mutate({}) : one.mutate({ id }))}>
      {id === undefined ? "Run all failed jobs again" : "Run again"}
    </button>
  );
}
