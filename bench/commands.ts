import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SAMPLE_WORKFLOW_FILE } from "../src/cli/sandbox/configuration.ts";
import { loadConfig } from "../src/config/load.ts";
import { auditLog } from "../src/store/audit-log.ts";
import { openStore } from "../src/store/store.ts";
import { signIn } from "../test/console/visitor.ts";
import type { Sandbox } from "../test/support/sandbox.ts";
import { figure } from "./figures.ts";
import { deliverMany, type Task } from "./tools.ts";

const RECORDS_AT_ONCE = 1_000;
const OPERATOR_PAGES =
  "/overview /connection /approvals /reviews /groups /permissions /automations /executions /runs /audit".split(
    " ",
  );

/** One step runs and never ends, so that the rest of a workflow's work stays waiting. */
export const STALLED_RUNNER = { automation: { runner: { command: ["sleep", "600"], concurrency: 1 } } };

export interface Backlog {
  records: number;
  occurrences: number;
}

export async function* commandTasks(sandbox: Sandbox, backlog: Backlog): AsyncGenerator<Task> {
  async function cli(name: string, ...more: string[]) {
    const { status, stdout, stderr } = await sandbox.cli(...name.split(" "), ...more);
    assert.equal(status, 0, `${name}: ${stdout}${stderr}`);
    return stdout;
  }
  const command = (name: string, size = "", ...more: string[]) => ({
    name,
    size,
    run: () => cli(name, ...more),
  });

  yield command("setup");
  yield command("setup --group", "", "technology");
  yield command("package", "", "--out", sandbox.data, "--url", "https://gatehouse.example");
  for (const name of ["token", "inbox preflight", "inbox review", "permissions list", "approvals list"])
    yield command(name);

  const records = `${figure(backlog.records)} records`;
  await fillAudit(sandbox, backlog.records);
  yield command("audit verify", records);
  yield command("audit list", records, "--outcome", "refused");

  yield command("permissions set", "", "reviewer", "email_reply", "ask");
  yield command("automations apply", "", join(sandbox.data, SAMPLE_WORKFLOW_FILE));
  const occurrences = `${figure(backlog.occurrences)} occurrences`;
  await deliverMany(sandbox, backlog.occurrences, "A question");
  await untilTakenIn(sandbox, backlog.occurrences);
  for (const name of ["automations list", "automations executions", "runs list"])
    yield command(name, occurrences);
  for (const name of ["automations show", "automations check"]) yield command(name, occurrences, "questions");

  const operator = await signIn(sandbox, "operator");
  for (const page of OPERATOR_PAGES) yield consolePage(operator, page);
  yield consolePage(await signIn(sandbox, "hr"), "/contracts");
  yield command("automations delete", occurrences, "questions");
}

/** The second reading is timed, so that the console's code and the visitor's tokens are there. */
async function consolePage({ read }: Awaited<ReturnType<typeof signIn>>, path: string): Promise<Task> {
  await read(path);
  return { name: `console ${path}`, size: "", run: () => read(path) };
}

async function fillAudit(sandbox: Sandbox, records: number) {
  const store = await openStore(loadConfig(sandbox.config).store);
  const { append } = auditLog(store);
  const call = { endpoint: "calendar", tool: "get_calendar", mode: "allow", outcome: "ok", code: null };
  const caller = { callerId: randomUUID(), appId: randomUUID(), tokenId: randomUUID() };
  const record = () =>
    append({ ...call, ...caller, correlationId: randomUUID(), durationMs: 1, items: [], arguments: {} });
  for (let done = 0; done < records; done += RECORDS_AT_ONCE)
    await Promise.all(Array.from({ length: RECORDS_AT_ONCE }, record));
  await store.db.destroy();
}

async function untilTakenIn(sandbox: Sandbox, occurrences: number) {
  const { db } = await openStore(loadConfig(sandbox.config).store);
  const takenIn = db.selectFrom("jobs").select("id").where("kind", "=", "workflow");
  while ((await takenIn.execute()).length < occurrences) await sleep(250);
  await db.destroy();
}
