import { type Command, InvalidArgumentError } from "commander";
import { countOf } from "../../domain/contracts/grouping.ts";
import { address } from "../../endpoints/settings.ts";
import type { Finding, State } from "../operator/doctor/finding.ts";
import type { Scratch } from "../operator/doctor/write-checks/trial.ts";
import { Problem } from "../problem.ts";
import { type ReportOptions, under } from "./options.ts";
import { print, printable, printJson, withProgress } from "./output.ts";

interface DoctorOptions extends ReportOptions {
  readonly write?: boolean;
  readonly scratch?: string;
  readonly group?: string;
  readonly guest?: string;
}

const LABELS: Readonly<Record<State, [mark: string, tally: string]>> = {
  ok: ["ok", "passed"],
  warning: ["warn", "with a warning"],
  needs_person: ["you", "for you to finish"],
  skipped: ["skip", "skipped"],
  failed: ["FAIL", "failed"],
};

export function addDoctor(program: Command): void {
  under(program, "doctor", "check the configuration and the tenant, and say how to fix each problem")
    .option("--write", "also try writes, on scratch items that are removed afterwards")
    .option("--scratch <name>", "the name of the scratch items, and the subject of your trial mails", name)
    .option("--group <id>", "the working group whose site and Team may be used")
    .option("--guest <address>", "an outside address of your own, to invite")
    .action(doctor);
}

/** It becomes part of a folder's name, and must not match real mail by chance. */
function name(text: string): string {
  if (/^[a-z\d][a-z\d-]{6,38}[a-z\d]$/.test(text)) return text;
  throw new InvalidArgumentError(
    "Use 8 to 40 lower-case letters, digits and hyphens, as in gatehouse-trial.",
  );
}

async function doctor(options: DoctorOptions): Promise<void> {
  const { diagnose } = await import("../operator/doctor/diagnose.ts");
  const scratch = scratchIn(options);
  const checks = await withProgress("Checking", (show) => diagnose(options.config, { scratch, show }));
  const ok = checks.every(({ state }) => state !== "failed");
  await (options.json ? printJson({ ok, checks }) : print(reportText(checks)));
  if (!ok) process.exitCode = 1;
}

function scratchIn({ write, scratch, group, guest }: DoctorOptions): Scratch | undefined {
  if (!write) {
    if ((scratch ?? group ?? guest) === undefined) return undefined;
    throw new Problem("--scratch, --group and --guest need --write.");
  }
  if (scratch === undefined)
    throw new Problem("--write needs a name for its items: --scratch gatehouse-trial.");
  if (guest !== undefined && group === undefined)
    throw new Problem("--guest needs --group, to choose the Team.");
  const parsed = address.optional().safeParse(guest);
  if (!parsed.success) throw new Problem("--guest must be a mail address.");
  return { name: scratch, groupId: group, guest: parsed.data };
}

function reportText(checks: readonly Finding[]): string {
  const lines = checks.flatMap(({ name, state, notes }) => [
    `${LABELS[state][0].padEnd(4)}  ${name}`,
    ...notes.flatMap((note) => note.split("\n")).map((note) => `      ${note}`),
  ]);
  const tallies = Object.entries(LABELS).flatMap(([state, [, tally]]) => {
    const count = countOf(checks, (check) => check.state === state);
    return count === 0 ? [] : `${count} ${tally}`;
  });
  return [...lines.map(printable), "", `${tallies.join(", ")}.`].join("\n");
}
