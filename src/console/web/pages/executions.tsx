import type { ReactNode } from "react";
import { Link } from "wouter";
import type { StepProgress } from "../../../../domain/runs/job.ts";
import type { ExecutionView, OccurrenceView } from "../../../operator/automation-status.ts";
import { LIVE_MS, useAction, useReading } from "../api.ts";
import { Confirm } from "../parts/controls.tsx";
import { Card } from "../parts/page.tsx";
import { RunAgain } from "../parts/queue.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Mark, Status, stateName, toneOf } from "../parts/status.tsx";
import { Lines, Table } from "../parts/table.tsx";
import { Time } from "../parts/time.tsx";
import { inWords, STEP_NAMES } from "../wording.ts";

const MAIL = {
  name: "Mail",
  cell: ({ trigger, workflow, createdAt }: ExecutionView | OccurrenceView): ReactNode => (
    <Lines
      first={trigger ? trigger.subject || "(No subject)" : "(Erased)"}
      second={
        <>
          {trigger && `${trigger.from.address} · `}
          {workflow} · <Time of={createdAt} />
        </>
      }
    />
  ),
};

export function Executions({ workflow }: { workflow: string | undefined }): ReactNode {
  const recent = useReading("GET /executions", { workflow }, { everyMs: LIVE_MS });
  const cancel = useAction("POST /executions/:id/cancel", { done: () => "The execution is cancelled." });
  const skipped = recent.data?.skipped ?? [];
  return (
    <>
      <Card title="Recent executions">
        <Loaded from={recent}>
          {({ executions }) =>
            executions.length === 0 ? (
              <Empty title="No executions yet">
                Enable a workflow, then send it a new message that matches. Older mail starts nothing.
              </Empty>
            ) : (
              <Table
                name="Recent executions"
                rows={executions}
                keyOf={({ id }) => id}
                columns={[
                  MAIL,
                  { name: "Steps", cell: ({ steps }) => <Steps steps={steps} /> },
                  {
                    name: "State",
                    kind: "tight",
                    cell: ({ state, reason }) => (
                      <>
                        <Status of={state} />
                        {reason && <div className="quiet">{inWords(reason)}</div>}
                      </>
                    ),
                  },
                  {
                    name: "Action",
                    kind: "actions",
                    cell: ({ id, state, endedAt }) =>
                      state === "failed" ? (
                        <RunAgain id={id} />
                      ) : (
                        endedAt === null && (
                          <Confirm
                            label="Cancel"
                            question="Cancel this execution?"
                            isDangerous
                            onConfirm={() => cancel.mutate({ id })}
                          >
                            Its current step is stopped and the rest are skipped. No reply is sent, unless it
                            has already left.
                          </Confirm>
                        )
                      ),
                  },
                ]}
              />
            )
          }
        </Loaded>
      </Card>
      {skipped.length > 0 && (
        <Card title="Skipped mail" note="It matched a workflow's filters, and started nothing.">
          <Table
            name="Skipped mail"
            rows={skipped}
            keyOf={({ id }) => id}
            columns={[MAIL, { name: "Why", kind: "tight", cell: ({ reason }) => skipText(reason ?? "") }]}
          />
        </Card>
      )}
    </>
  );
}

/** A failed check is recorded under its own name, which says what should have held. */
function skipText(reason: string): string {
  return /^(agent_|mailbox_configured)/.test(reason)
    ? `Failed the check “${inWords(reason)}”`
    : inWords(reason);
}

function Steps({ steps }: { steps: readonly StepProgress[] }): ReactNode {
  return (
    <ol className="steps">
      {steps.map(({ action, agent, state, runId }, index) => {
        const title = `${stateName(state)}, by ${agent}`;
        const content = (
          <>
            <Mark tone={runId ? toneOf(state) : "plain"} name={stateName(state)} /> {STEP_NAMES[action]}
          </>
        );
        return (
          <li key={runId ?? index}>
            {runId ? (
              <Link href={`/runs/${runId}`} title={title}>
                {content}
              </Link>
            ) : (
              <span title={title}>{content}</span>
            )}
          </li>
        );
      })}
    </ol>
  );
}
