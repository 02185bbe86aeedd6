import { Argument, type Command } from "commander";
import { isDailyLimit } from "../../domain/inbox/daily-limits.ts";
import type { ReviewItem } from "../operator/review.ts";
import { isRestoreUnconfirmed, RESTORE_UNCONFIRMED } from "../store/restored.ts";
import { instant, type ReportOptions, under, withRuntime } from "./options.ts";
import { print, printable, printJson } from "./output.ts";

const NEXT_RUN = "The next run will handle it.";

/** Each with its help, and what is printed once it is done. */
const CASE_ACTIONS = [
  [
    "retry",
    "give a message back to the agent, to pass every gate again",
    `The message is pending again. ${NEXT_RUN}`,
  ],
  [
    "approve",
    "lift the daily limit that holds a message, and retry it",
    `The daily limit is lifted, for this message only. ${NEXT_RUN}`,
  ],
  [
    "vouch",
    "confirm the sender of a message that lacks authentication, and retry it",
    `The sender is confirmed, for this message only. ${NEXT_RUN}`,
  ],
  ["handled", "mark a message as handled by a person", "The message is marked as handled."],
  ["reopen", "make a closed message pending again", `The message is pending again. ${NEXT_RUN}`],
] as const;

const operator = (): Promise<typeof import("../operator/inbox.ts")> => import("../operator/inbox.ts");

export function addInbox(program: Command): Command {
  const inbox = program.command("inbox").description("activate, check and review the working-group mailbox");

  under(inbox, "activate", "set the checkpoint from which mail is handled")
    .option("--since <time>", "also handle mail received since this date or time", instant)
    .action(async (options) => {
      const { activate } = await operator();
      const result = await withRuntime(options, (runtime) => activate(runtime, options.since));
      const state = result.isNew ? "is active" : "was already active, and its checkpoint is unchanged";
      await report(options, result, [`The inbox ${state}. Mail from ${result.activatedAt} on is handled.`]);
    });
  under(inbox, "preflight", "check the harness, activation, mailbox and workspaces, without writing").action(
    checkInbox,
  );

  const review = inbox
    .command("review")
    .description("list what needs a person, and act on it")
    .addHelpText("after", "\nWith no command, it lists. Each takes --config <file> and --json.");
  under(review, "list", "list what needs a person, oldest first", true)
    .option("--closed", "list what was closed instead")
    .action(list);
  for (const [action, description, done] of CASE_ACTIONS) {
    under(review, `${action} <id>`, description).action(async (id, options) => {
      const { actOnCase } = await operator();
      await withRuntime(options, (runtime) => actOnCase(runtime, action, id));
      await report(options, { id, action }, [done]);
    });
  }
  under(review, "domain <domain>", "say whether a new domain is one company's or a public mail provider's")
    .addArgument(new Argument("<kind>").choices(["company", "generic"]))
    .action(async (written, kind, options) => {
      const { decideOnDomain } = await operator();
      const isCompany = kind === "company";
      const domain = await withRuntime(options, (runtime) => decideOnDomain(runtime, written, isCompany));
      const effect = isCompany
        ? "is a company. The next run makes its folder and sends the link"
        : "gets Teams only";
      await report(options, { domain, isCompany }, [`${domain} ${effect}.`]);
    });
  under(review, "resend <group> <address>", "send a member their invitation again").action(
    async (groupId, address, options) => {
      const { resend } = await operator();
      await withRuntime(options, (runtime) => resend(runtime, groupId, address));
      await report(options, { groupId, sent: true }, ["The invitation is in Sent Items."]);
    },
  );
  return inbox;
}

function report({ json }: ReportOptions, value: unknown, lines: readonly string[]): Promise<void> {
  return json ? printJson(value) : print(lines.map(printable).join("\n"));
}

async function checkInbox(options: ReportOptions): Promise<void> {
  const { preflight } = await import("../operator/preflight.ts");
  const { checks, model, reasoning } = await withRuntime(options, async (runtime) => ({
    ...runtime.config.automation.harness,
    checks: await preflight(runtime),
  }));
  const ok = checks.every(({ problems }) => problems.length === 0);
  const lines = checks.flatMap(({ name, problems }) => [
    `${problems.length === 0 ? "ok  " : "FAIL"}  ${name}`,
    ...problems.map((problem) => `      ${problem}`),
  ]);
  await report(options, { ok, model, reasoning, checks }, [
    ...lines,
    `The model is ${model}, with ${reasoning} reasoning.`,
  ]);
  if (!ok) process.exitCode = 1;
}

async function list(options: ReportOptions & { readonly closed?: boolean }): Promise<void> {
  const { listReviews } = await operator();
  const [items, isIncomplete] = await withRuntime(options, (runtime) =>
    Promise.all([listReviews(runtime, options), isRestoreUnconfirmed(runtime.store)]),
  );
  const nothing = options.closed ? "Nothing has been closed lately." : "Nothing needs a person.";
  const lines = [...items.flatMap(described), ...(isIncomplete ? [RESTORE_UNCONFIRMED] : [])];
  await report(options, items, lines.length === 0 ? [nothing] : lines);
}

/** Not a table, which would break a link across lines. */
function described({ id, since, from, subject, reason, explanation, domains, link }: ReviewItem): string[] {
  const details = [
    explanation,
    ...(isDailyLimit(reason) ? [`Let it through with: gatehouse inbox review approve ${id}`] : []),
    ...domains.map((each) => `Decide with: gatehouse inbox review domain ${each} company|generic`),
    link ?? "The message is no longer in the mailbox.",
  ];
  return [
    `${id}  ${since.slice(0, 16)}Z  ${from ?? ""}  ${subject ?? ""}`,
    ...details.map((line) => `    ${line}`),
  ];
}
