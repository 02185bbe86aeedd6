// How long a backlog of mail takes: `npm run build && node bench/workflows.mjs [count]`. All of it is on loopback.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { launchSandbox } from "../dist/src/cli/sandbox/launch.js";
import { loadConfig } from "../dist/src/config/load.js";
import { feedTasks } from "../dist/src/jobs/feed.js";
import { openLog } from "../dist/src/monitoring/log.js";
import { applyWorkflow } from "../dist/src/operator/automations.js";
import { openRuntime } from "../dist/src/server/runtime.js";

const count = Number(process.argv[2] ?? 1_000);
const data = mkdtempSync(join(tmpdir(), "gatehouse-bench-"));
const agent = fileURLToPath(new URL("../test/workflows/puppet.mjs", import.meta.url));
const config = {
  automation: { runner: { command: [process.execPath, agent] }, strangers: { startsPerDay: count } },
  limits: { callsPerMinute: 1e6 },
};
writeFileSync(join(data, "tenant.json"), JSON.stringify({ mail: [], throttling: false, config }));
const sandbox = await launchSandbox({ port: 0, data, tenant: join(data, "tenant.json") });
const runtime = await openRuntime(loadConfig(sandbox.config), openLog("silent"));
const post = (path, body) => fetch(sandbox.tenant.control + path, { method: "POST", body });

async function rows(column, operator, value) {
  const query = runtime.store.db.selectFrom("jobs").select(({ fn }) => fn.countAll().as("count"));
  return Number((await query.where(column, operator, value).executeTakeFirst()).count);
}
const report = (what, since) => console.log(`${((performance.now() - since) / 1000).toFixed(1)} s  ${what}`);

try {
  // With the server down, every job is still queued when the clock starts.
  process.kill(sandbox.serverPid, "SIGKILL");
  const { mailbox } = sandbox.tenant;
  const steps = [{ action: "analyze", agent: "analyst", prompt: "Script: {}" }];
  await applyWorkflow(runtime, { name: "backlog", enabled: true, mailbox, filters: {}, steps });
  for (let n = 0; n < count; n++) {
    await post(
      "/mail",
      `From: p${n}@fabrikam.example\r\nTo: ${mailbox}\r\nSubject: Mail ${n}\r\n\r\nHello\r\n`,
    );
  }

  const polling = performance.now();
  await feedTasks(runtime)[0].run(new AbortController().signal);
  report(`one poll queued ${await rows("state", "=", "queued")} jobs`, polling);

  await post("/restart");
  const started = performance.now();
  while ((await rows("ended_at", "is", null)) > 0) await sleep(250);
  report(`${await rows("state", "=", "completed")} executions completed`, started);
} finally {
  await runtime.close();
  await sandbox.close();
  rmSync(data, { recursive: true });
}
