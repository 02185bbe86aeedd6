import { Argument, type Command } from "commander";
import { MODES, POLICIES } from "../../../domain/access/modes.ts";
import { CONNECTORS } from "../../../endpoints/index.ts";
import { configOption, under } from "../options.ts";

const BACK = '"default" goes back to the configuration';

export function addPermissions(program: Command): void {
  const permissions = program
    .command("permissions")
    .description("decide what each agent may run, must ask for, or cannot see");
  const work = (): Promise<typeof import("./permissions.ts")> => import("./permissions.ts");

  under(permissions, "list", "show each agent's effective mode for each tool, and why", true).action(
    async (options) => (await work()).list(options),
  );
  permissions
    .command("set")
    .description("set one agent's mode for one tool")
    .argument("<agent>", "an Entra client id, or the name of an agent that the server runs")
    .argument("<tool>")
    .addArgument(new Argument("<mode>", BACK).choices([...MODES, "default"]))
    .addOption(configOption())
    .action(async (agent, tool, mode, options) => (await work()).set(agent, tool, mode, options));
  permissions
    .command("connector")
    .description("set a connector's policy, for every agent")
    .addArgument(new Argument("<connector>").choices(CONNECTORS.map(({ name }) => name)))
    .addArgument(new Argument("<policy>", BACK).choices([...POLICIES, "default"]))
    .addOption(configOption())
    .action(async (connector, policy, options) => (await work()).connector(connector, policy, options));
}
