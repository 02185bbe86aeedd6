import { isAboutToExpire, owedWindow } from "../../../domain/mail/digest.ts";
import { approvalNotice, digestNotice } from "../../../domain/mail/notices.ts";
import type { InboxConfig } from "../../../endpoints/inbox-agent/settings.ts";
import type { Config } from "../../config/schema.ts";
import type { Runtime } from "../../server/runtime.ts";
import { inboxLedger } from "../../store/inbox/ledger.ts";
import { inboxNotes } from "../../store/inbox/notes.ts";
import { casesForReview } from "../../store/inbox/review-list.ts";
import { awaitedApprovals, failedRunsIn } from "../../store/notices.ts";
import { readSetting, saveSetting } from "../../store/settings.ts";
import type { Job } from "../jobs.ts";
import { type Courier, courier } from "./courier.ts";
import { datedCredentials } from "./credentials.ts";

const APPROVALS_EVERY_MS = 2_000;
const DIGEST_EVERY_MS = 60_000;

/** Loaded only when operators' addresses are configured. */
export function notificationJobs(runtime: Runtime, inbox: InboxConfig): Job[] {
  const tell = courier(runtime, inbox);
  return [approvalsJob(runtime, tell), digestJob(runtime, inbox, tell)];
}

function approvalsJob({ config, store }: Runtime, tell: Courier): Job {
  // Only spares the store a question for each approval on each turn.
  let told = new Set<string>();
  return {
    name: "approval notices",
    everyMs: APPROVALS_EVERY_MS,
    async run(stopping) {
      const awaited = await awaitedApprovals(store);
      told = new Set(awaited.map(({ id }) => id).filter((id) => told.has(id)));
      for (const approval of awaited.filter(({ id }) => !told.has(id))) {
        const notice = approvalNotice(approval, consoleUrlOf(config));
        if (await tell({ kind: "approval", id: approval.id }, notice, stopping)) told.add(approval.id);
      }
    },
  };
}

function digestJob(runtime: Runtime, inbox: InboxConfig, tell: Courier): Job {
  const { config, store } = runtime;
  const records = { settings: inbox, ledger: inboxLedger(store, inbox), notes: inboxNotes(store) };
  return {
    name: "digest",
    everyMs: DIGEST_EVERY_MS,
    async run(stopping) {
      const now = new Date();
      const window = owedWindow(config.mail.digest, await readSetting(store, "digest_mark"), now);
      if (window === undefined) return;
      const facts = {
        reviews: await casesForReview({ ...records, now: () => now.toISOString() }),
        failures: await failedRunsIn(store, window),
        expiring: (await datedCredentials(runtime)).filter((credential) => isAboutToExpire(credential, now)),
      };
      const notice = digestNotice(facts, consoleUrlOf(config));
      if (notice === undefined || (await tell({ kind: "digest", id: window.until }, notice, stopping))) {
        await saveSetting(store, "digest_mark", window.until);
      }
    },
  };
}

function consoleUrlOf(config: Config): string | undefined {
  const { publicUrl } = config.server;
  return publicUrl && config.console ? `${publicUrl}/console` : undefined;
}
