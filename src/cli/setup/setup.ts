import { failed } from "../../../domain/tool-error.ts";
import { isUnfinished } from "../../microsoft/provisioning/steps.ts";
import { Problem } from "../../problem.ts";
import { runCommand } from "../../server/gate/command.ts";
import { type ReportOptions, withRuntime } from "../options.ts";
import { print, printJson } from "../output.ts";
import { withProgress } from "../progress.ts";
import { type ContractsOptions, contractsJob } from "./contracts.ts";
import { groupJob } from "./group.ts";
import { reportText } from "./report.ts";

interface SetupOptions extends ReportOptions, ContractsOptions {
  readonly dryRun?: boolean;
  readonly group?: string;
}

export function setup(options: SetupOptions): Promise<void> {
  const { dryRun = false, group, holidays, years } = options;
  return withRuntime(options, async (runtime) => {
    if (runtime.config.entra.certificateFile === undefined) {
      throw new Problem(
        "Setup needs entra.certificateFile: SharePoint refuses an app that signs in with a secret.",
      );
    }
    const job = group === undefined ? contractsJob(runtime, options) : groupJob(runtime, group);

    const command = { name: "setup", writes: !dryRun, arguments: { dryRun, group, holidays, years } };
    await runCommand(runtime, command, async (session) => {
      const report = await withProgress("Setting up", (show) => job(session, dryRun, show));
      const ready = report.steps.every(({ state }) => state === "done");
      await (options.json ? printJson({ dryRun, ready, ...report }) : print(reportText(report)));
      // Thrown, so that the audit record says so too.
      if (report.steps.some(isUnfinished)) {
        throw failed("setup_incomplete", "Setup cannot finish until the steps above are put right.");
      }
    });
  });
}
