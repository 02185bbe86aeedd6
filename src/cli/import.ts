import { Argument, type Command, Option } from "commander";
import { DATE_ORDERS } from "../../domain/contracts/import/cells.ts";
import { counted } from "../../domain/contracts/typed-text.ts";
import type { ImportOptions, ImportReport } from "../operator/import/import.ts";
import { type ReportOptions, under, withRuntime } from "./options.ts";
import { print, printable, printJson, withProgress } from "./output.ts";

const BAR_WIDTH = 24;
/** SharePoint's allowance for one caller in five minutes. */
const REQUESTS_BEFORE_PAUSE = 3_000;

export function addImport(program: Command): void {
  under(program, "import", "add contracts or calendar entries from a CSV or xlsx file")
    .addArgument(new Argument("<list>", "what the file holds").choices(["contracts", "entries"]))
    .argument("<file>", "a CSV or xlsx file, headed by the list's column names")
    .option("--dry-run", "list every problem, and change nothing")
    .option("--sheet <name>", "the sheet to read, if several have the columns")
    .addOption(
      new Option("--date-order <order>", "how to read a date such as 01/02/2027").choices(DATE_ORDERS),
    )
    .option("--encoding <name>", "the code page of a CSV file that is not Unicode, such as windows-1250")
    .action((list, file, options) => runImport({ ...options, list, file }));
}

async function runImport(options: ReportOptions & ImportOptions): Promise<void> {
  const { importFile } = await import("../operator/import/import.ts");
  const dryRun = options.dryRun ?? false;
  await withRuntime(options, (runtime) =>
    importFile(runtime, options, async (work) => {
      const report = await withProgress("Checking the file against the list", (show) =>
        work((done, total) => show(progressBar(done, total))),
      );
      await (options.json ? printJson({ dryRun, ...report }) : print(reportText(report, dryRun)));
      return report;
    }),
  );
}

function progressBar(done: number, total: number): string {
  const bar = "█".repeat(Math.floor((done / total) * BAR_WIDTH)).padEnd(BAR_WIDTH, "░");
  const pauses = total > REQUESTS_BEFORE_PAUSE ? " (pauses while SharePoint throttles)" : "";
  return `${bar} ${done}/${total}${done === total ? " Reading back" : pauses}`;
}

function reportText(report: ImportReport, dryRun: boolean): string {
  const { rows, present, added, toAdd, problems, warnings, failures, notes } = report;
  const lines = Object.entries({ warning: warnings, problem: problems, failed: failures }).flatMap(
    ([kind, remarks]) =>
      remarks.map(
        (remark) =>
          `${kind.padEnd(8)} row ${remark.row}${"column" in remark ? `, ${remark.column}` : ""}: ${remark.message}`,
      ),
  );
  const outcome =
    problems.length > 0
      ? `${counted(problems.length, "problem")}. ${added === 0 ? "Nothing was written" : `Added ${added}`}.`
      : dryRun
        ? `Would add ${toAdd}.`
        : `Added ${added}.${toAdd > 0 ? ` Still missing: ${toAdd}.` : ""}`;
  const summary = `Read ${counted(rows, "row")}, of which the list already had ${present}. ${outcome}`;
  return [...notes, ...lines, summary].map(printable).join("\n");
}
