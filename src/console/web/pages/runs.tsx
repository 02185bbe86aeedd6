import { Activity } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { RUN_STATES } from "../../../../domain/runs/run.ts";
import type { RunSummary } from "../../../operator/jobs.ts";
import { MOST_LISTED } from "../../limits.ts";
import { LIVE_MS, useReading } from "../api.ts";
import { Choice, useParameter } from "../parts/controls.tsx";
import { Card, Page } from "../parts/page.tsx";
import { RunAgain } from "../parts/queue.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Status, stateName } from "../parts/status.tsx";
import { Lines, Table } from "../parts/table.tsx";
import { Time } from "../parts/time.tsx";
import { duration, short } from "../wording.ts";

export const RUN_KINDS = { step: "Workflow step", inbox: "Inbox run" };

export function runTime({ startedAt, endedAt }: RunSummary): string | undefined {
  return startedAt && endedAt ? duration(Date.parse(endedAt) - Date.parse(startedAt)) : undefined;
}

export function Runs(): ReactNode {
  const [chosen, choose] = useParameter("state");
  const state = RUN_STATES.find((each) => each === chosen);
  const runs = useReading("GET /runs", { state }, { everyMs: LIVE_MS, isSmooth: true });
  const options = RUN_STATES.map((each) => [each, stateName(each)] as const);
  return (
    <Page
      title="Runs"
      lead={`The latest ${MOST_LISTED} times that the server started an agent, for a workflow's step or for the inbox.`}
    >
      <div className="toolbar">
        <Choice<string | undefined>
          name="State"
          value={state}
          onChange={choose}
          options={[[undefined, "All"], ...options]}
        />
        {state === "failed" && <RunAgain />}
      </div>
      <Card>
        <Loaded from={runs}>
          {(rows) =>
            rows.length === 0 ? (
              <Empty title={state ? "No run is in that state" : "No runs yet"} icon={Activity}>
                A run starts when mail matches an enabled <Link href="/automations">workflow</Link>, or when
                the schedule finds pending mail.
              </Empty>
            ) : (
              <Table
                name="Runs"
                rows={rows}
                keyOf={({ id }) => id}
                columns={[
                  {
                    name: "Run",
                    kind: "tight",
                    cell: ({ id, agent, kind }) => (
                      <Lines
                        first={
                          <Link href={`/runs/${id}`}>
                            {agent} · {short(id)}
                          </Link>
                        }
                        second={RUN_KINDS[kind]}
                      />
                    ),
                  },
                  {
                    name: "State",
                    cell: (run) => (
                      <>
                        <Status of={run.state} /> <span className="quiet">{run.explanation}</span>
                      </>
                    ),
                  },
                  { name: "Created", kind: "tight", cell: ({ createdAt }) => <Time of={createdAt} /> },
                  { name: "Took", kind: "number", cell: (run) => runTime(run) ?? "–" },
                ]}
              />
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
