import { type Command, Option } from "commander";
import { RUN_STATES } from "../../../domain/runs/run.ts";
import { count, under } from "../options.ts";

const work = (): Promise<typeof import("./runs.ts")> => import("./runs.ts");

export function addRuns(program: Command): void {
  const runs = program.command("runs").description("see and cancel the runs that the server starts");
  under(runs, "list", "list runs, newest first", true)
    .addOption(new Option("--state <state>", "only in this state").choices(RUN_STATES))
    .option("--agent <name>", "only this agent's")
    .option("--limit <number>", "at most this many", count, 50)
    .action(async (options) => (await work()).list(options));
  under(runs, "show <id>", "show a run with its calls, in order").action(async (id, options) =>
    (await work()).show(id, options),
  );
  under(runs, "cancel <id>", "end a run, its token and its approvals").action(async (id, options) =>
    (await work()).cancel(id, options),
  );
}

export function addJobs(program: Command): void {
  const jobs = program.command("jobs").description("see why work waits, and run failed work again");
  under(jobs, "status", "show the queue and its faults; exits 1 if there is a fault", true).action(
    async (options) => (await work()).status(options),
  );
  under(jobs, "retry [id]", "run a failed job again, by the id of its execution or its run")
    .option("--all", "every failed job, except those that an operator denied")
    .action(async (id, options) => (await work()).retry(id, options));
}

export function addInboxRun(inbox: Command): void {
  under(inbox, "run", "handle the pending mail now, as the schedule would").action(async (options) =>
    (await import("./inbox-run.ts")).inboxRun(options),
  );
}
