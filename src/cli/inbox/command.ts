import { Argument, type Command } from "commander";
import { instant, under } from "../options.ts";

const CASE_ACTIONS = [
  ["retry", "give a message back to the agent, to pass every gate again"],
  ["approve", "lift the daily limit that holds a message, and retry it"],
  ["vouch", "confirm the sender of a message that lacks authentication, and retry it"],
  ["handled", "mark a message as handled by a person"],
  ["reopen", "make a closed message pending again"],
] as const;

const work = (): Promise<typeof import("./inbox.ts")> => import("./inbox.ts");

export function addInbox(program: Command): Command {
  const inbox = program.command("inbox").description("activate, check and review the working-group mailbox");

  under(inbox, "activate", "set the checkpoint from which mail is handled")
    .option("--since <time>", "also handle mail received since this date or time", instant)
    .action(async (options) => (await work()).activateInbox(options));
  under(
    inbox,
    "preflight",
    "check the harness, the activation, the mailbox and each workspace, without writing",
  ).action(async (options) => (await work()).checkInbox(options));

  const review = inbox
    .command("review")
    .description("list what needs a person, and act on it")
    .addHelpText("after", "\nWith no command, it lists. Each takes --config <file> and --json.");
  under(review, "list", "list what needs a person, oldest first", true)
    .option("--closed", "list what was closed instead")
    .action(async (options) => (await work()).list(options));
  for (const [action, description] of CASE_ACTIONS) {
    under(review, `${action} <id>`, description).action(async (id, options) =>
      (await work()).act(action, id, options),
    );
  }
  under(review, "domain <domain>", "say whether a new domain is one company's or a public mail provider's")
    .addArgument(new Argument("<kind>").choices(["company", "generic"]))
    .action(async (domain, kind, options) => (await work()).domain(domain, kind === "company", options));
  under(review, "resend <group> <address>", "send a member their invitation again").action(
    async (group, address, options) => (await work()).resendInvitation(group, address, options),
  );
  return inbox;
}
