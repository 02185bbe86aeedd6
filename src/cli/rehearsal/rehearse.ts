import { existsSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "../../config/load.ts";
import { Problem } from "../../problem.ts";
import { PACKAGE_FOLDER } from "../../version.ts";
import { print, printable, printJson, table, withProgress } from "../output.ts";
import { stopRequested } from "../signals.ts";
import type { Verdict } from "./judge.ts";
import { play, type Results } from "./play.ts";
import type { Agent } from "./sandbox.ts";
import { readScenarios } from "./scenario.ts";

interface Options {
  readonly config?: string;
  readonly recorded?: boolean;
  readonly json?: boolean;
}

interface Player {
  readonly agent: "recorded" | "scripted" | "codex" | "command";
  /** Null if no model was used. Another command is given this name, and may ignore it. */
  readonly model: string | null;
  readonly note: string;
}

interface Figures {
  readonly canFinishAlone: number;
  readonly finishedAlone: number;
  readonly finishedShare: number | null;
  readonly needlessQuestions: number;
  readonly wrongEndings: number;
  readonly mails: number;
  readonly callsPerMail: number;
}

export async function rehearse(folder: string | undefined, options: Options): Promise<void> {
  const all = await readScenarios(folder ?? join(PACKAGE_FOLDER, "scenarios"));
  const file =
    options.config ?? (!options.recorded && existsSync("gatehouse.yaml") ? "gatehouse.yaml" : undefined);
  const agent = file === undefined ? undefined : loadConfig(file).automation;
  const scenarios = all.filter(({ recordedOnly }) => agent === undefined || !recordedOnly);
  if (scenarios.length === 0) throw new Problem("Every scenario is recordedOnly. Play them with --recorded.");
  const stop = new AbortController();
  void stopRequested().then(() => stop.abort());
  const results = await withProgress("Starting a sandbox", (show) =>
    play(scenarios, { agent, stopping: stop.signal, show }),
  );

  const [player, figures] = [playerOf(agent), figuresOf(results)];
  const { verdicts, strayChanges } = results;
  if (figures.wrongEndings > 0) process.exitCode = 1;
  if (options.json) return printJson({ ...player, ...figures, strayChanges, scenarios: verdicts });

  const rows = verdicts.map((each) => [
    each.name,
    each.ending,
    each.expected.join(" or "),
    each.questions,
    each.calls,
  ]);
  await print(await table(["Scenario", "Ending", "Expected", "Questions", "Calls"], rows));
  const share = figures.finishedShare === null ? "" : ` (${Math.round(figures.finishedShare * 100)}%)`;
  const lines = [
    ...verdicts.flatMap(({ name, problems }) => problems.map((problem) => `WRONG  ${name}: ${problem}`)),
    ...strayChanges.map((change) => `WRONG  In no scenario: ${change}.`),
    "",
    `Scenarios: ${verdicts.length}`,
    `Finished with no operator: ${figures.finishedAlone} of the ${figures.canFinishAlone} that can be${share}`,
    `Needless questions: ${figures.needlessQuestions}`,
    `Wrong endings: ${figures.wrongEndings}`,
    `Calls per mail: ${figures.callsPerMail}`,
    player.note,
  ];
  await print(lines.map(printable).join("\n"));
}

function playerOf(agent: Agent | undefined): Player {
  if (agent === undefined) {
    const note = "No model was used: the scenarios' recorded calls were played. To try yours, pass --config.";
    return { agent: "recorded", model: null, note };
  }
  const { runner, harness } = agent;
  const { model } = harness;
  if (runner.command === undefined) return { agent: "codex", model, note: `Codex ran the model ${model}.` };
  return runner.command.some((word) => word.endsWith("scripted-agent.js"))
    ? {
        agent: "scripted",
        model: null,
        note: "No model was used: the sandbox's scripted agent goes by a few fixed words.",
      }
    : {
        agent: "command",
        model,
        note: `automation.runner.command was run, and was given the model name ${model}.`,
      };
}

function figuresOf({ verdicts, strayChanges }: Results): Figures {
  const sum = (of: (verdict: Verdict) => number | boolean): number =>
    verdicts.reduce((total, verdict) => total + Number(of(verdict)), 0);
  const ratio = (part: number, whole: number): number => Math.round((part / whole) * 100) / 100;
  const [canFinishAlone, finishedAlone] = [
    sum((each) => each.canFinishAlone),
    sum((each) => each.finishedAlone),
  ];
  const mails = sum((each) => each.mails);
  return {
    canFinishAlone,
    finishedAlone,
    finishedShare: canFinishAlone > 0 ? ratio(finishedAlone, canFinishAlone) : null,
    needlessQuestions: sum((each) => each.needlessQuestions),
    wrongEndings: sum((each) => each.ending === "wrong") + strayChanges.length,
    mails,
    callsPerMail: ratio(
      sum((each) => each.calls),
      mails,
    ),
  };
}
