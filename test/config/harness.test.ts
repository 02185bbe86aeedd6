import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { automationSection } from "../../src/config/automation.ts";
import { readHarness, SKILL_FOLDER } from "../../src/config/harness.ts";
import { harnessProblems } from "../../src/operator/preflight.ts";
import { scratchFolder } from "../support/scratch.ts";

const SKILL = readFileSync(join(SKILL_FOLDER, "SKILL.md"), "utf8");

function withManifest(text: string | undefined, automation: object = {}) {
  const directory = scratchFolder();
  if (text !== undefined) writeFileSync(join(directory, "own.yaml"), text);
  return automationSection({ directory, env: {} }).safeParse({ harness: "own.yaml", ...automation });
}

test("the shipped manifest is the default, and agrees with the gates and the skill", () => {
  const { harness } = automationSection({ directory: ".", env: {} }).parse({});
  expect(harness).toMatchObject({ model: "gpt-5.6-sol", reasoning: "high" });
  expect(harnessProblems(harness, SKILL)).toEqual([]);
});

test("a deployment's manifest replaces only the keys that it gives", () => {
  const { data } = withManifest("model: successor\nschedule: { cron: 0 9 * * *, timeZone: UTC }", {
    schedule: { timeZone: "Europe/Paris" },
  });
  expect(data?.harness).toMatchObject({ model: "successor", reasoning: "high" });
  expect(data?.schedule).toEqual({ cron: "0 9 * * *", timeZone: "Europe/Paris" });
});

test.each([
  [undefined, /no such file.*own\.yaml/],
  ["reasoning: low", /own\.yaml:1: model: is required/],
  ["model: a\nreasoning: hihg", /own\.yaml:2: reasoning: must be one of none, /],
  ["model: a\nmodle: b", /own\.yaml:2: modle: is not a known key/],
  ["model: a\nschedule: { cron: often, timeZone: UTC }", /own\.yaml:2: schedule: must be a cron pattern/],
  ["model: [", /own\.yaml:1: not valid YAML/],
])("the manifest %j is refused", (text, message) => {
  expect(withManifest(text, { schedule: true }).error?.issues).toMatchObject([
    { path: ["harness"], message: expect.stringMatching(message) },
  ]);
});

test("preflight names a missing gate, and a role that the skill lacks", () => {
  const shipped = readHarness(undefined);
  expect(harnessProblems({ ...shipped, gates: shipped.gates.slice(1), roles: ["editor"] }, SKILL)).toEqual([
    expect.stringContaining("must list them: content_firewall, "),
    expect.stringContaining("The skill has no section for the editor."),
  ]);
});
