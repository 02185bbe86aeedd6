import { z } from "zod";
import { INBOX_AGENT } from "../../domain/runs/run.ts";
import { address, text } from "../../endpoints/settings.ts";
import { messageOf } from "../problem.ts";
import { cronSchedule, readHarness } from "./harness.ts";
import { type ConfigContext, path, secret } from "./sources.ts";

const LONGEST_INSTRUCTIONS = 20_000;

const agent = z.strictObject({
  instructions: text.max(LONGEST_INSTRUCTIONS).optional(),
  /** Without one, the runner's own default. */
  model: text.optional(),
  mailboxes: z.array(address).default([]),
  enabled: z.boolean().default(true),
});

const agents = z.record(z.string(), agent).superRefine((named, context) => {
  for (const name of Object.keys(named)) {
    if (/^[a-z][a-z\d_-]{0,31}$/.test(name) && name !== INBOX_AGENT) continue;
    const message = `must be a name of up to 32 lower-case letters, digits and hyphens, other than ${INBOX_AGENT}`;
    context.addIssue({ code: "custom", path: [name], message });
  }
});

const workflows = z.strictObject({
  /** How often the inbox of a mailbox with an enabled workflow is read. */
  pollSeconds: z.number().min(0.01).max(3_600).default(30),
  /** The most workflow steps at once, if that is to be fewer than the runner allows. */
  concurrency: z.int().min(1).max(64).optional(),
});

/** What mail from people outside the Teams and the organisation may cost: in all, and for each sender. */
const strangers = z.strictObject({
  startsPerDay: z.int().min(0).default(100),
  startsPerSender: z.int().min(1).default(20),
  /** A job under way counts as one, since it may ask for an approval. */
  pendingApprovals: z.int().min(1).default(25),
  pendingApprovalsPerSender: z.int().min(1).default(5),
});

/** `true` takes the harness manifest's times. */
const schedule = z.preprocess(
  (value) => (value === true ? {} : value === false ? undefined : value),
  z
    .union(
      [z.strictObject({ cron: text, timeZone: text }).partial(), z.literal("on_arrival")],
      "must be true, false, on_arrival, or a section with cron and timeZone",
    )
    .optional(),
);

// oxlint-disable-next-line typescript/explicit-function-return-type -- the schema is the source of the type
export function automationSection(lookup: ConfigContext) {
  // A run starts in an empty folder, where a relative path would find nothing.
  const word = z
    .union([z.string(), z.number().transform(String)])
    .transform((value) => (/^\.\.?\//.test(value) ? path(lookup).parse(value) : value));
  const command = z.tuple([word], word, { error: "must be a list: the program, then its arguments" });

  const runner = z.strictObject({
    /** Runs in place of Codex. */
    command: command.optional(),
    codex: z
      .strictObject({
        command: command.default(["codex"]),
        /** The `auth.json` of `codex login`, for those with no API key. */
        authFile: path(lookup).optional(),
        /** A `model_providers` entry of Codex's own configuration, such as Azure OpenAI's. */
        provider: z.record(z.string(), z.json()).optional(),
      })
      .prefault({}),
    /** Variables for the command, such as the model's key. It gets only these and the run's own. */
    environment: z.record(text, secret(lookup)).default({}),
    minutes: z.number().positive().max(240).default(15),
    concurrency: z.int().min(1).max(64).default(8),
  });

  const harness = path(lookup)
    .optional()
    .transform((file, context) => {
      try {
        return readHarness(file);
      } catch (error) {
        context.addIssue(messageOf(error));
        return z.NEVER;
      }
    });

  const section = z.strictObject({
    /** The identity of unattended work: the account from `gatehouse login`, or the server's certificate. */
    identity: z.enum(["sign_in", "service"]).default("sign_in"),
    agents: agents.default({}).transform((named) => new Map(Object.entries(named))),
    harness: harness,
    schedule: schedule.optional(),
    /** With `on_arrival`: how long a conversation must have had no new mail. Exchange dates mail to the second. */
    quietSeconds: z.number().min(1).max(3_600).default(120),
    runner: runner.prefault({}),
    workflows: workflows.prefault({}),
    strangers: strangers.prefault({}),
    /** How long the encrypted part of an ended job, run or approval is kept. */
    keepDays: z.number().positive().max(3_650).default(30),
  });

  return section.transform((automation, context) => {
    if (automation.schedule === "on_arrival") return { ...automation, schedule: "on_arrival" as const };
    const times = automation.schedule && { ...automation.harness.schedule, ...automation.schedule };
    for (const { message } of cronSchedule.optional().safeParse(times).error?.issues ?? []) {
      context.addIssue({ code: "custom", path: ["schedule"], message });
    }
    return { ...automation, schedule: times };
  });
}

export type AutomationConfig = z.output<ReturnType<typeof automationSection>>;
