import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { readScenarios } from "../../src/cli/rehearsal/scenario.ts";
import { gatehouse } from "../support/cli.ts";
import { ownSandbox } from "../support/sandbox.ts";

function folderOf(own: Record<string, object | string>, ...shipped: string[]) {
  const folder = mkdtempSync(join(tmpdir(), "scenarios-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const name of shipped) copyFileSync(`scenarios/${name}.yaml`, join(folder, `${name}.yaml`));
  for (const [name, content] of Object.entries(own))
    writeFileSync(join(folder, `${name}.yaml`), typeof content === "string" ? content : stringify(content));
  return folder;
}

/** A request that the recorded agent carries out. */
function request(name: string, expected: object, recorded?: object[]) {
  const address = `${name}@fabrikam.example`;
  const mail = { from: `${name}.asks@fabrikam.example`, subject: "Hello", text: `Please add ${address}` };
  recorded ??= [{ tool: "add_participants", participants: [address] }];
  return { about: name, mails: [{ ...mail, recorded }], expect: expected };
}

test("the project's scenarios and the manual's example are valid", async () => {
  expect((await readScenarios("scenarios")).length).toBeGreaterThanOrEqual(60);
  const [, example] = /```yaml\n(.*?)```/s.exec(readFileSync("docs/rehearsal.md", "utf8"))!;
  expect(await readScenarios(folderOf({ example: example! }))).toHaveLength(1);
});

test("the end is judged from the tenant, and a wrong one fails the command", async () => {
  const added = (name: string) => ({ added: { technology: `${name}@fabrikam.example` } });
  const folder = folderOf(
    {
      extra: request("ann", {}),
      guessed: request("bo", { ...added("bo"), questions: 1 }),
      lost: request("cy", { ...added("cy"), ending: "with_person" }),
      missing: request("di", added("di"), [{ tool: "reply_access_guidance" }]),
    },
    "confirm-subject",
  );
  const { status, stdout } = await gatehouse(["rehearse", folder, "--recorded", "--json"]);
  const report = JSON.parse(stdout);
  expect(status).toBe(1);
  expect(report).toMatchObject({
    model: null,
    wrongEndings: 4,
    finishedAlone: 1,
    mails: 6,
    callsPerMail: 1.67,
  });
  expect(Object.fromEntries(report.scenarios.map(({ name, problems }) => [name, problems[0]]))).toEqual({
    "confirm-subject": undefined,
    extra: "Not expected: ann@fabrikam.example is on the Team of technology.",
    guessed: "The requester was not asked.",
    lost: "It ended finished, not with_person.",
    missing: "Missing: di@fabrikam.example is on the Team of technology.",
  });
});

test("it runs the configured runner, leaves its tenant alone, and stops if the runner is broken", async () => {
  const sandbox = await ownSandbox({ mail: [] });
  const before = await sandbox.state();
  const folder = folderOf({}, "add-no-group-named", "thanks");
  const { status, stdout } = await sandbox.cli("rehearse", folder);
  expect(stdout).toMatch(/thanks +│ with_person.*1 of the 2.*Wrong endings: 0.*No model was used/s);
  expect(status).toBe(0);
  expect(await sandbox.state()).toEqual(before);

  writeFileSync(
    sandbox.config,
    readFileSync(sandbox.config, "utf8").replace("scripted-agent", "no-such-agent"),
  );
  expect(await sandbox.cli("rehearse", folder)).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringMatching(/The runner does not work.*no-such-agent/),
  });
});

test("every bad file is named, with the line and the cause", async () => {
  const folder = folderOf({
    broken: "about: [",
    unknown: request("ann", { added: { sales: "ann@fabrikam.example" } }),
    unsigned: { about: "No sender", mails: [{ subject: "Hello", text: "Hello" }], expect: {} },
  });
  await expect(readScenarios(folder)).rejects.toThrow(
    /broken.yaml:1: not valid YAML.*unknown.yaml:\d+: expect.added.sales.*unsigned.yaml:3: mails.0.from: is required/s,
  );
  await expect(readScenarios(folderOf({}))).rejects.toThrow("has no scenario");
});
