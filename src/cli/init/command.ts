import { type Command, Option } from "commander";
import { ENDPOINTS } from "../../../endpoints/index.ts";
import { under } from "../options.ts";

export function addInit(program: Command): void {
  under(
    program,
    "init",
    "write a configuration, a state key, a certificate and the app registrations to import",
  )
    .option("--endpoints <names...>", `any of ${ENDPOINTS.map(({ name }) => name).join(", ")}`)
    .option("--public-url <url>", "the https:// address that clients will use")
    .option("--tenant-id <id>", "the directory (tenant) id")
    .option("--client-id <id>", "the id of an empty app registration for the server")
    .option("--sign-in-client-id <id>", "another, for gatehouse login and Codex")
    .option("--console-client-id <id>", "another, if you want the console")
    .option("--site-url <url>", "the SharePoint site of the contract lists")
    .option("--time-zone <zone>", "that site's time zone, such as Europe/London")
    .option("--mailbox <address>", "the working groups' mailbox")
    .addOption(
      new Option(
        "--identity <who>",
        "who works in that mailbox: its own account, a delegate, or the app",
      ).choices(["owner", "delegate", "service"]),
    )
    .option("--authority-host <url>", "Entra's address, in a national cloud")
    .option("--graph-url <url>", "Graph's address, in a national cloud")
    .option("--trusted-ca-file <file>", "an extra certificate authority")
    .addHelpText(
      "after",
      "\nOn a terminal it asks for what is missing. It sends nothing, and overwrites nothing.",
    )
    .action(async (options) => (await import("./init.ts")).init(options));
}
