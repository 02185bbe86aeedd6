import { type Command, Option } from "commander";
import { APPROVAL_STATES } from "../../domain/access/approvals.ts";
import { approvalById, decide } from "../operator/access.ts";
import { listApprovals } from "../store/access/approvals.ts";
import { type ReportOptions, under, withRuntime } from "./options.ts";
import { described, print, printJson, report, table } from "./output.ts";

const DECISIONS = [
  ["approve", "let this one call run, once"],
  ["deny", "refuse this call"],
] as const;

export function addApprovals(program: Command): void {
  const approvals = program
    .command("approvals")
    .description("list, approve and deny the calls that need approval");

  under(approvals, "list", "list approvals, newest first", true)
    .addOption(new Option("--state <state>", "only in this state").choices(APPROVAL_STATES))
    .action(async (options) => {
      const found = await withRuntime(options, ({ store }) => listApprovals(store, { state: options.state }));
      if (options.json) return printJson(found);
      if (found.length === 0) return print("No approvals.");
      const rows = found.map(({ id, state, tool, agent, createdAt }) => [id, state, tool, agent, createdAt]);
      await print(await table(["Id", "State", "Tool", "Agent", "Asked"], rows));
    });
  under(approvals, "show <id>", "show exactly what a call would do").action(async (id, options) => {
    const approval = await withRuntime(options, (runtime) => approvalById(runtime, id));
    await report(options, approval, await described(approval));
  });
  for (const [decision, description] of DECISIONS) {
    under(approvals, `${decision} <id>`, description).action(async (id: string, options: ReportOptions) => {
      const approval = await withRuntime(options, (runtime) => decide(runtime, id, decision));
      await report(options, approval, `The call to ${approval.tool} is ${approval.state}.`);
    });
  }
}
