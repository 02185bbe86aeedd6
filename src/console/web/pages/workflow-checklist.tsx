import type { ReactNode } from "react";
import type { Check } from "../../../../domain/workflows/checklist.ts";
import type { Step, Workflow } from "../../../../domain/workflows/definition.ts";
import { LIVE_MS, useAction, useReading } from "../api.ts";
import { Button, Refresh } from "../parts/controls.tsx";
import { Card } from "../parts/page.tsx";
import { Loaded } from "../parts/states.tsx";
import { Mark } from "../parts/status.tsx";

/** Still to do, and no obstacle to enabling. */
const AFTERWARDS = ["enabled", "test_message"];

interface ChecklistProps {
  readonly saved: Workflow | undefined;
  readonly mailbox: string;
  readonly steps: readonly Step[];
  readonly children: ReactNode;
}

/** It asks Microsoft, so it is made again when a mailbox, agent, action or execution changes, and not at each key. */
export function Checklist({ saved, mailbox, steps, children }: ChecklistProps): ReactNode {
  const recent = useReading(
    "GET /executions",
    { workflow: saved?.name },
    { freshMs: LIVE_MS, isEnabled: saved !== undefined },
  );
  const draft = { saved: saved?.name, mailbox, steps: steps.map(({ action, agent }) => ({ action, agent })) };
  const checklist = useReading("POST /checklist", draft, {
    isSmooth: true,
    isEnabled: saved === undefined || recent.isFetched,
    revision: saved && recent.data?.executions[0]?.state,
  });
  return (
    <Card
      title="Checklist"
      note={checklist.data?.isReady ? "Ready to run." : "What must hold before it can run."}
      actions={<Refresh of={checklist} label="Check" />}
    >
      <Loaded from={checklist}>
        {({ checks }) => (
          <ul className="checks">
            {checks.map((check) => (
              <Line key={check.name + check.detail} check={check} replier={steps.at(-1)?.agent ?? ""} />
            ))}
          </ul>
        )}
      </Loaded>
      <div className="card-foot">{children}</div>
    </Card>
  );
}

function Line({ check: { name, passed, detail }, replier }: { check: Check; replier: string }): ReactNode {
  const grant = useAction("POST /permissions/mode", { done: () => `email_reply is Ask for ${replier}.` });
  const canGrant = name === "agent_can_reply" && detail.includes("permissions set");
  return (
    <li>
      {passed ? (
        <Mark tone="good" name="Passed" />
      ) : AFTERWARDS.includes(name) ? (
        <Mark tone="plain" name="To do" />
      ) : (
        <Mark tone="bad" name="Failed" />
      )}
      {canGrant ? (
        <div>
          <p>{replier} may not reply yet.</p>
          <Button onClick={() => grant.mutate({ agent: replier, tool: "email_reply", mode: "ask" })}>
            Let it reply, with approval
          </Button>
        </div>
      ) : (
        <div>{detail.replace("waiting_approval", "awaiting approval")}</div>
      )}
    </li>
  );
}
