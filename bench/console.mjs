// How long the console's pages wait for their data: `npm run build && node bench/console.mjs [contracts] [records]`.
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { launchSandbox } from "../dist/src/cli/sandbox/launch.js";
import { loadConfig } from "../dist/src/config/load.js";
import { openLog } from "../dist/src/monitoring/log.js";
import { openRuntime } from "../dist/src/server/runtime.js";
import { raiseApproval } from "../dist/src/store/access/approvals.js";
import { addRun } from "../dist/src/store/jobs/runs.js";

const [size = 200, records = 100_000] = process.argv.slice(2).map(Number);
const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const day = (ahead) => new Date(Date.now() + ahead * 86_400_000).toISOString().slice(0, 10);

const contracts = times(size, (index) => ({
  Id: index + 1,
  ContractCode: `C-${index + 1}`,
  Vendor: `Vendor ${index % 40}`,
  Contractor: `worker${index}@contoso.example`,
  ContractManager: `manager${Math.floor(index / 20)}@contoso.example`,
  StartDate: day(-150),
  LatestExecutionDate: day(100),
  OnSiteTargetDays: 120 + (index % 80),
  OffSiteTargetDays: 0,
  Country: "GB",
  Status: "Active",
}));
const entries = contracts.flatMap(({ Id }) =>
  times(100, (ago) => ({ ContractId: Id, EntryDate: day(-ago), EntryType: "OnSiteFull" })),
);
const data = mkdtempSync(join(tmpdir(), "gatehouse-bench-"));
writeFileSync(join(data, "tenant.json"), JSON.stringify({ contracts, entries, mail: [], throttling: false }));
const sandbox = await launchSandbox({ port: 0, data, tenant: join(data, "tenant.json") });
const runtime = await openRuntime(loadConfig(sandbox.config), openLog("silent"));
const { audit, store } = runtime;

async function signIn(name) {
  const follow = (response, init) => fetch(response.headers.get("location"), { ...init, redirect: "manual" });
  const cookieOf = (response) => response.headers.getSetCookie().at(-1).split(";")[0];
  const begun = await fetch(`${sandbox.url}/console/sign-in`, { redirect: "manual" });
  const picked = await follow(begun, { method: "POST", body: `account=${name}@contoso.example` });
  const headers = { cookie: cookieOf(await follow(picked, { headers: { cookie: cookieOf(begun) } })) };
  const ask = async (path, method) => {
    const response = await fetch(`${sandbox.url}/console/api${path}`, { method, headers });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response;
  };
  headers["x-csrf-token"] = (await (await ask("/session")).json()).csrfToken;
  return async (path, method) => (await ask(path, method)).body.pipeTo(new WritableStream());
}

async function timed(work) {
  const start = performance.now();
  await work();
  return Math.round(performance.now() - start);
}

async function report(what, work, repeats = 7) {
  const all = [];
  for (let n = 0; n < repeats; n++) all.push(await timed(work));
  console.log(`${String(all.sort((a, b) => a - b)[repeats >> 1]).padStart(7)} ms  ${what}`);
}

/** For long work: also the longest that a request which writes to the store waited meanwhile. */
async function reportBeside(what, work) {
  let [isDone, longest] = [false, 0];
  const done = report(what, work, 1).finally(() => {
    isDone = true;
  });
  while (!isDone) {
    longest = Math.max(longest, await timed(async () => (await fetch(`${sandbox.url}/readyz`)).text()));
    await sleep(50);
  }
  await done;
  console.log(`${String(longest).padStart(7)} ms    longest wait of another request`);
}

try {
  const call = {
    endpoint: "calendar",
    tool: "get_calendar",
    mode: "allow",
    outcome: "ok",
    code: null,
    durationMs: 20,
    items: [],
  };
  for (let left = records; left > 0; left -= 5_000) {
    const ids = () => ({
      correlationId: randomUUID(),
      callerId: randomUUID(),
      appId: randomUUID(),
      tokenId: randomUUID(),
    });
    await Promise.all(
      times(Math.min(left, 5_000), () => audit.append({ ...call, ...ids(), arguments: { contractId: 1 } })),
    );
  }
  for (let n = 0; n < size; n++) {
    const [id, plan] = [
      randomUUID(),
      {
        from: "a@contoso.example",
        to: "b@fabrikam.example",
        subject: "RE: Hello",
        text: "word ".repeat(200),
        format: "plain",
      },
    ];
    const asked = {
      endpoint: "inbox-agent",
      tool: "email_reply",
      agent: "reviewer",
      caller_id: id,
      run_id: null,
    };
    await raiseApproval(
      store,
      { ...asked, owner: id, call_digest: id, plan_digest: id, expires_at: day(7) },
      { arguments: {}, plan },
    );
    await store.db.transaction().execute(async (db) => {
      const run = { jobId: id, kind: "step", agent: "reviewer", step: 0, assignment: { prompt: plan.text } };
      await addRun({ ...store, db }, run);
      await db.updateTable("runs").set({ state: "completed" }).where("job_id", "=", id).execute();
    });
  }

  console.log(
    `${size} contracts of 100 entries, as many approvals and runs, and ${records} audit records. Medians:`,
  );
  const [operator, hr, manager] = [await signIn("operator"), await signIn("hr"), await signIn("manager0")];
  const pages = [
    "/attention",
    "/overview",
    "/connection",
    "/approvals?state=pending",
    "/reviews",
    "/automations",
    "/runs",
    "/permissions",
    "/audit",
    "/audit?before=100",
    "/audit?outcome=failed",
  ];
  for (const path of pages) await report(path, () => operator(path));
  await report("/contracts, all of them", () => hr("/contracts"), 3);
  await report("/contracts, a manager's 20", () => manager("/contracts"));
  await report("/contracts/1", () => hr("/contracts/1"));
  await reportBeside("/audit/verify", () => operator("/audit/verify", "POST"));
  await reportBeside("/audit.csv", () => operator("/audit.csv"));
} finally {
  await runtime.close();
  await sandbox.close();
  rmSync(data, { recursive: true });
}
