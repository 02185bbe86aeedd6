import { type ReactNode, useEffect, useState } from "react";
import { Link, useLocation } from "wouter";
import type { Definition, Filters, Workflow as Saved } from "../../../../domain/workflows/definition.ts";
import { LIVE_MS, type Output, useAction, useReading } from "../api.ts";
import { Button, Confirm, SelectField, TextField } from "../parts/controls.tsx";
import { Card, Facts, Page } from "../parts/page.tsx";
import { Banner, Empty, Loaded } from "../parts/states.tsx";
import { STEP_NAMES } from "../wording.ts";
import { filterText } from "./automations.tsx";
import { Executions } from "./executions.tsx";
import { Checklist } from "./workflow-checklist.tsx";
import { type DraftStep, draftStep, StepsEditor } from "./workflow-steps.tsx";

const FILTERS: readonly (readonly [keyof Filters, string, string])[] = [
  ["subjectIncludes", "Subject contains", "Ignores case."],
  ["recipient", "Recipient", "One address in To, Cc or Bcc."],
  ["sender", "Sender", "One authenticated address."],
  ["senderDomain", "Sender's domain", "Exactly, without its subdomains."],
];

interface Draft extends Definition {
  /** The version that the edit started from. */
  readonly version: number | undefined;
  readonly steps: readonly DraftStep[];
}

function draftOf({ name, version, enabled, mailbox, filters, steps }: Saved): Draft {
  return { name, version, enabled, mailbox, filters, steps: steps.map(draftStep) };
}

export function Workflow({ name }: { name: string | undefined }): ReactNode {
  const status = useReading("GET /automations", {}, { everyMs: LIVE_MS });
  const saved = status.data?.workflows.find((workflow) => workflow.name === name);
  const [, navigate] = useLocation();
  const remove = useAction("POST /automations/:name/delete", { done: () => `${name} is deleted.` });
  return (
    <Page
      title={name ?? "New workflow"}
      back={{ href: "/automations", name: "Automations" }}
      lead={saved && `Version ${saved.version}. An execution that has begun keeps the version it began with.`}
      actions={
        saved && (
          <Confirm
            label="Delete"
            question={`Delete ${saved.name}?`}
            isDangerous
            onConfirm={() =>
              remove.mutate({ name: saved.name }, { onSuccess: () => navigate("/automations") })
            }
          >
            Its executions under way are cancelled. Their records stay.
          </Confirm>
        )
      }
    >
      <Loaded from={status}>
        {(choices) =>
          name !== undefined && saved === undefined ? (
            <Card>
              <Empty title="There is no workflow with that name">
                It may have been deleted. <Link href="/automations">See all workflows</Link>.
              </Empty>
            </Card>
          ) : (
            <Editor saved={saved} choices={choices} />
          )
        }
      </Loaded>
      {saved && <Executions workflow={saved.name} />}
    </Page>
  );
}

function Editor({
  saved,
  choices,
}: {
  saved: Saved | undefined;
  choices: Output<"GET /automations">;
}): ReactNode {
  const { mailboxes, agents } = choices;
  const [, navigate] = useLocation();
  const [pristine, setPristine] = useState((): Draft => {
    const steps = [draftStep({ action: "analyze", agent: agents[0] ?? "", prompt: "" })];
    return saved
      ? draftOf(saved)
      : { name: "", version: undefined, enabled: false, mailbox: mailboxes[0] ?? "", filters: {}, steps };
  });
  const [draft, setDraft] = useState(pristine);
  const change = (part: Partial<Draft>): void => setDraft({ ...draft, ...part });
  const save = useAction("POST /automations", {
    isQuiet: true,
    done: ({ name, version }) => `${name} is saved as version ${version}.`,
  });
  const refusal = save.error?.refusal;
  const faults = refusal?.fields ?? {};
  const hasConflict = saved !== undefined && saved.version !== draft.version && !save.isPending;
  useLeavingGuard(draft !== pristine);

  function startFrom(workflow: Saved): void {
    const fresh = draftOf(workflow);
    setPristine(fresh);
    setDraft(fresh);
    save.reset();
  }

  function submit(): void {
    const filters = Object.fromEntries(Object.entries(draft.filters).filter(([, typed]) => typed?.trim()));
    const steps = draft.steps.map(({ key: _key, ...step }) => step);
    save.mutate(
      { ...draft, filters, steps },
      {
        onSuccess: (workflow) =>
          saved ? startFrom(workflow) : navigate(`/automations/edit/${workflow.name}`, { replace: true }),
      },
    );
  }

  return (
    <form
      className="editor"
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
      <div className="stack">
        <Card title="Trigger" note="New mail starts it when every filter that you fill in matches.">
          <div className="card-body fields">
            <TextField
              label="Name"
              hint={saved ? "A name cannot be changed." : "Letters, digits and hyphens."}
              fault={faults.name}
              required
              readOnly={saved !== undefined}
              value={draft.name}
              placeholder="support-replies"
              onChange={(event) => change({ name: event.target.value })}
            />
            <SelectField
              label="Mailbox"
              fault={faults.mailbox}
              options={[...mailboxes, draft.mailbox]}
              value={draft.mailbox}
              onChange={(event) => change({ mailbox: event.target.value })}
            />
            {FILTERS.map(([key, label, hint]) => (
              <TextField
                key={key}
                label={label}
                hint={hint}
                fault={faults[`filters.${key}`]}
                value={draft.filters[key] ?? ""}
                onChange={(event) => change({ filters: { ...draft.filters, [key]: event.target.value } })}
              />
            ))}
          </div>
        </Card>
        <StepsEditor
          steps={draft.steps}
          agents={agents}
          faults={faults}
          onChange={(steps) => change({ steps })}
        />
      </div>
      <div className="stack aside">
        {hasConflict && (
          <Conflict
            theirs={saved}
            takeTheirs={() => startFrom(saved)}
            keepMine={() => {
              change({ version: saved.version });
              save.reset();
            }}
          />
        )}
        {refusal && !hasConflict && (
          <Banner tone="bad">{failureText(refusal.code, draft) ?? refusal.message}</Banner>
        )}
        <Checklist saved={saved} mailbox={draft.mailbox} steps={draft.steps}>
          <label className="tick">
            <input
              type="checkbox"
              checked={draft.enabled}
              onChange={(event) => change({ enabled: event.target.checked })}
            />{" "}
            Enabled
          </label>
          <button type="submit" className="primary" aria-busy={save.isPending} disabled={save.isPending}>
            {saved ? "Save" : "Create"}
          </button>
        </Checklist>
      </div>
    </form>
  );
}

/** Where the server's words are for someone at a terminal. */
function failureText(code: string, { name }: Draft): string | undefined {
  if (code === "conflict")
    return `Nothing was saved: a workflow named ${name} exists already. Choose another name.`;
  if (code === "not_ready")
    return "Nothing was saved. Put right what the checklist shows, or save it without Enabled.";
  return code === "invalid_input" ? "Nothing was saved. Correct the fields that are marked." : undefined;
}

interface ConflictProps {
  readonly theirs: Saved;
  readonly takeTheirs: () => void;
  readonly keepMine: () => void;
}

function Conflict({ theirs, takeTheirs, keepMine }: ConflictProps): ReactNode {
  const steps = theirs.steps.map(({ action, agent, prompt }, index): [string, string] => [
    `Step ${index + 1}`,
    `${STEP_NAMES[action]} by ${agent}: ${prompt}`,
  ]);
  return (
    <Banner tone="bad">
      <div className="stack">
        <p>
          <b>Someone else saved version {theirs.version} while you were editing.</b> Your edits are still
          here, and cannot be saved until you choose.
        </p>
        <details>
          <summary>Their version</summary>
          <Facts
            of={[
              ["State", theirs.enabled ? "Enabled" : "Disabled"],
              ["Mailbox", theirs.mailbox],
              ["Takes", filterText(theirs.filters)],
              ...steps,
            ]}
          />
        </details>
        <div className="row">
          <Button onClick={takeTheirs}>Load their version</Button>
          <Button onClick={keepMine}>Keep my edits</Button>
        </div>
      </div>
    </Banner>
  );
}

/** Asks before a reload, or a link to another page, throws edits away. */
function useLeavingGuard(hasEdits: boolean): void {
  useEffect(() => {
    const ended = new AbortController();
    function beforeLink(event: MouseEvent): void {
      const isLeaving = event.target instanceof Element && event.target.closest("a[href^='/console']");
      if (!isLeaving || confirm("Leave this page, and lose your edits?")) return;
      event.preventDefault();
      event.stopPropagation();
    }
    if (hasEdits) {
      window.addEventListener("beforeunload", (event) => event.preventDefault(), { signal: ended.signal });
      window.addEventListener("click", beforeLink, { signal: ended.signal, capture: true });
    }
    return () => ended.abort();
  }, [hasEdits]);
}
