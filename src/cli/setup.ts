import { type Command, InvalidArgumentError, Option } from "commander";
import { countOf } from "../../domain/contracts/grouping.ts";
import { counted } from "../../domain/contracts/typed-text.ts";
import { isUnfinished } from "../microsoft/provisioning/steps.ts";
import type { Years } from "../operator/public-holidays.ts";
import type { SetupOptions, SetupReport } from "../operator/setup.ts";
import { type ReportOptions, under, withRuntime } from "./options.ts";
import { print, printable, printJson, withProgress } from "./output.ts";

const MOST_YEARS = 10;

export function addSetup(program: Command): void {
  under(program, "setup", "prepare the contract lists and public holidays, or a working group's site")
    .option("--dry-run", "show what is missing, and change nothing")
    .addOption(
      new Option("--group <id>", "prepare this working group's site instead").conflicts([
        "holidays",
        "years",
      ]),
    )
    .option("--holidays <places...>", "countries or regions, such as GB-ENG BE")
    .option(
      "--years <years>",
      "a year or a range, such as 2027-2028 (default: this year, the next, and those that contracts span)",
      years,
    )
    .action(setup);
}

async function setup(options: ReportOptions & SetupOptions): Promise<void> {
  const { setUp } = await import("../operator/setup.ts");
  await withRuntime(options, (runtime) =>
    setUp(runtime, options, async (work) => {
      const report = await withProgress("Setting up", work);
      const summary = {
        dryRun: options.dryRun ?? false,
        ready: report.steps.every(({ state }) => state === "done"),
      };
      await (options.json ? printJson({ ...summary, ...report }) : print(reportText(report)));
      return report;
    }),
  );
}

function years(text: string): Years {
  const [, from, to = from] = /^(20\d\d)(?:[-–](20\d\d))?$/.exec(text.trim()) ?? [];
  const [first, last] = [Number(from), Number(to)];
  if (first <= last && last - first < MOST_YEARS) return { first, last };
  throw new InvalidArgumentError(
    `Use a year such as 2027, or a range such as 2027-2028 of ${MOST_YEARS} years at most.`,
  );
}

function reportText({ siteUrl, steps, notes }: SetupReport): string {
  const lines = steps.flatMap(({ state, action, reason }) => [
    `${state.padEnd(8)} ${action}`,
    ...(reason === undefined ? [] : [`${"".padEnd(8)} ${reason}`]),
  ]);
  return [lines, notes, [conclusion(siteUrl, steps)]]
    .filter((paragraph) => paragraph.length > 0)
    .map((paragraph) => paragraph.map(printable).join("\n"))
    .join("\n\n");
}

function conclusion(siteUrl: string, steps: SetupReport["steps"]): string {
  const done = countOf(steps, ({ state }) => state === "done");
  const planned = countOf(steps, ({ state }) => state === "planned");
  const unfinished = countOf(steps, isUnfinished);
  if (steps.length === 0) return `${siteUrl} is set up. Nothing to do.`;
  const progress =
    planned > 0
      ? `Would make ${counted(planned, "change")} to ${siteUrl}. Run without --dry-run to go ahead.`
      : `Made ${counted(done, "change")} to ${siteUrl}.`;
  return unfinished === 0
    ? progress
    : `${progress} ${counted(unfinished, "step needs", "steps need")} your attention.`;
}
