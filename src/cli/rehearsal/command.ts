import { type Command, Option } from "commander";
import { jsonOption } from "../options.ts";

export function addRehearse(program: Command): void {
  program
    .command("rehearse")
    .description("try the inbox agent's model on scenarios in a simulated tenant")
    .argument("[dir]", "a folder of scenario files (default: the project's own)")
    .option(
      "--config <file>",
      "the configuration whose runner is tried (default: gatehouse.yaml, if there is one)",
    )
    .addOption(
      new Option("--recorded", "play each scenario's recorded calls, with no model").conflicts("config"),
    )
    .addOption(jsonOption())
    .action(async (folder, options) => (await import("./rehearse.ts")).rehearse(folder, options));
}
