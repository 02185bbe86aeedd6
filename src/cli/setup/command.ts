import { type Command, InvalidArgumentError, Option } from "commander";
import type { Years } from "../../operator/public-holidays.ts";
import { under } from "../options.ts";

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
      "a year or a range, such as 2027-2028 (default: this year and the next)",
      years,
    )
    .action(async (options) => (await import("./setup.ts")).setup(options));
}

function years(text: string): Years {
  const [, from, to = from] = /^(20\d\d)(?:[-–](20\d\d))?$/.exec(text.trim()) ?? [];
  const [first, last] = [Number(from), Number(to)];
  if (first <= last && last - first < MOST_YEARS) return { first, last };
  throw new InvalidArgumentError(
    `Use a year such as 2027, or a range such as 2027-2028 of ${MOST_YEARS} years at most.`,
  );
}
