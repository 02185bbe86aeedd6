import type { Config } from "../config/schema.ts";
import type { Gate } from "../server/gate/dispatcher.ts";
import type { Runtime } from "../server/runtime.ts";
import { eraseEndedApprovals } from "../store/access/approvals.ts";
import { trimAudit } from "../store/audit-retention.ts";
import { eraseEndedSignIns } from "../store/console/sign-ins.ts";
import { inboxLedger } from "../store/inbox/ledger.ts";
import { isRestoreUnconfirmed } from "../store/restored.ts";
import { eraseEndedRuns } from "../store/runs/runs.ts";
import { listWorkflows } from "../store/workflows/definitions.ts";
import { eraseEndedExecutions } from "../store/workflows/executions.ts";
import type { Host } from "./host.ts";
import { approvedCallsJob } from "./inbox/approved-calls.ts";
import { type Job, type Jobs, startJobs } from "./jobs.ts";

const HOUR_MS = 3_600_000;

async function inboxJobs(host: Host): Promise<Job[]> {
  const { config, store } = host.runtime;
  // A workflow that has outlived its agents must still end its executions and give back the mail it claimed.
  const hasWork = isAutomated(config) || (await listWorkflows(store)).length > 0;
  // `inbox run` needs no automation, and can leave an approval behind.
  return [approvedCallsJob(host), ...(hasWork ? (await import("./automation.ts")).automationJobs(host) : [])];
}

/** All that `serve` does besides answering requests. `localUrl` reaches this very process, and no other replica. */
export async function startBackground(
  runtime: Runtime,
  gates: readonly Gate[],
  localUrl: string,
): Promise<Jobs> {
  const gate = gates.find(({ endpoint }) => endpoint.admits?.runs);
  const automation = gate ? await inboxJobs({ runtime, gate, url: localUrl + gate.endpoint.path }) : [];
  const { inbox, mail } = runtime.config;
  const notifications =
    inbox && mail.operators.length > 0
      ? (await import("./notifications/jobs.ts")).notificationJobs(runtime, inbox)
      : [];
  return startJobs(runtime.log, [
    housekeeping(runtime),
    auditRetention(runtime),
    ...[...automation, ...notifications].map((job) => afterRestoreIsConfirmed(runtime, job)),
  ]);
}

/** The job does not run at all until then, so no model starts and no retry is used up. */
function afterRestoreIsConfirmed({ store }: Runtime, job: Job): Job {
  return {
    ...job,
    async run(stopping) {
      if (!(await isRestoreUnconfirmed(store))) await job.run(stopping);
    },
  };
}

export function isAutomated({ automation }: Config): boolean {
  return (
    automation.agents.size > 0 || automation.schedule !== undefined || automation.runner.command !== undefined
  );
}

function auditRetention({ config, store }: Runtime): Job {
  const days = config.store.keepAuditDays;
  return {
    name: "audit retention",
    everyMs: HOUR_MS,
    async run(stopping) {
      if (days !== undefined) await trimAudit(store, new Date(Date.now() - days * 24 * HOUR_MS), stopping);
    },
  };
}

function housekeeping({ config, store }: Runtime): Job {
  return {
    name: "housekeeping",
    everyMs: HOUR_MS,
    async run() {
      const before = new Date(Date.now() - config.automation.keepDays * 24 * HOUR_MS);
      if (config.inbox) await inboxLedger(store, config.inbox).eraseExpired();
      await eraseEndedApprovals(store, before);
      await eraseEndedRuns(store, before);
      await eraseEndedExecutions(store, before);
      await eraseEndedSignIns(store);
    },
  };
}
