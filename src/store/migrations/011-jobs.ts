import { randomUUID } from "node:crypto";
import { type Migration, sql } from "kysely";
import type { Keys } from "../keys.ts";

/** Merges workflow occurrences and executions into jobs. Their sealed content carries over as it is. */
export function jobTables(keys: Keys): Migration {
  return {
    async up(db) {
      const statements = [
        `create table jobs (
          id text primary key, kind text not null, state text not null, reason text, error text,
          mailbox text not null, conversation text not null, position text not null, stranger text, event text,
          workflow_id text, workflow_name text, version integer, steps text not null, agent text, run_id text,
          starts integer not null, delays integer not null, failures integer not null, due_at text,
          created_at text not null, started_at text, ended_at text, sealed text,
          constraint jobs_once unique (workflow_id, event))`,
        // A queued job learns its agent when it starts.
        `insert into jobs
        select o.id, 'workflow',
          case when e.ended_at is not null then e.state when e.id is not null then 'started'
            when o.state = 'pending' then 'queued' else 'skipped' end,
          case when o.state = 'skipped' then o.reason else e.reason end, null,
          o.mailbox, o.thread, o.position, null, o.event,
          o.workflow_id, o.workflow_name, e.version, coalesce(e.steps, '[]'), coalesce(r.agent, ''), e.run_id,
          0, 0, coalesce(r.failures, 0), o.next_attempt_at, o.created_at, e.created_at,
          case when e.id is null then o.ended_at else e.ended_at end, coalesce(e.sealed, o.sealed)
        from workflow_occurrences o
        left join workflow_executions e on e.id = o.id
        left join runs r on r.id = e.run_id`,
        "drop table workflow_occurrences",
        "drop table workflow_executions",
        "drop index runs_by_state",
        "alter table runs drop column due_at",
        "alter table runs add column job_id text",
        "alter table runs add column step integer not null default 0",
        "alter table runs add column replied_at text",
        "alter table approvals add column notified_at text",
        // The next inbox run finds their mail still pending.
        `update runs set state = 'failed', code = 'interrupted', attempt = null, ended_at = created_at
        where kind = 'inbox' and ended_at is null`,
        "create index runs_by_state on runs (state, ended_at)",
        "create index runs_by_job on runs (job_id)",
        "create index jobs_by_state on jobs (state, kind)",
        "create index jobs_by_conversation on jobs (conversation, state)",
        "create index jobs_by_start on jobs (started_at)",
        "create index jobs_by_event on jobs (event, created_at)",
        "create index jobs_by_run on jobs (run_id)",
      ];
      for (const statement of statements) await sql.raw(statement).execute(db);

      for (const job of await db.selectFrom("jobs").select(["id", "steps"]).execute()) {
        const steps: { runId: string | null }[] = JSON.parse(job.steps);
        for (const [step, { runId }] of steps.entries()) {
          await db.updateTable("runs").set({ job_id: job.id, step }).where("id", "=", runId).execute();
        }
      }

      // A flag on the case used to say that its Outlook category was still to be set.
      const flagged = db.selectFrom("inbox_cases").select(["key", "since"]);
      for (const { key, since } of await flagged.where("progress", "like", '%"isUnmarked":true%').execute()) {
        const counts = { starts: 0, delays: 0, failures: 0 };
        const job = { kind: "category", state: "queued", mailbox: "", position: "", steps: "[]", ...counts };
        const sealed = await keys.seal({ caseKey: key });
        await db
          .insertInto("jobs")
          .values({ ...job, id: randomUUID(), conversation: key, created_at: since, sealed })
          .execute();
      }
    },
  };
}
