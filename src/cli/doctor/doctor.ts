import { countOf } from "../../../domain/contracts/grouping.ts";
import { address } from "../../../endpoints/settings.ts";
import { diagnose } from "../../operator/doctor/diagnose.ts";
import type { Finding, State } from "../../operator/doctor/finding.ts";
import type { Scratch } from "../../operator/doctor/first-checks/trial.ts";
import { Problem } from "../../problem.ts";
import type { ReportOptions } from "../options.ts";
import { print, printable, printJson } from "../output.ts";
import { withProgress } from "../progress.ts";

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

export async function doctor(options: DoctorOptions): Promise<void> {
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
    throw new Problem("--guest needs --group, to say whose Team.");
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
