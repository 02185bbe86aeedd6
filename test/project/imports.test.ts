import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/scratch.ts";

/** Highest first. */
const LAYERS = ["cli", "console", "operator", "jobs", "server", "monitoring", "microsoft", "store", "config"];

const CASES: [file: string, imported: string, allowed: boolean][] = [
  ["src/server/a.ts", "../../endpoints/tool.ts", true],
  ["endpoints/calendar/a.ts", "../../domain/tool-error.ts", true],
  ["src/cli/sandbox/a.ts", "../../../sandbox/index.ts", true],
  ["src/store/a.ts", "../problem.ts", true],
  ["src/a.ts", "./store/store.ts", false],
  ["src/store/inbox/a.ts", "../../server/runtime.ts", false],
  ["domain/inbox/a.ts", "../../endpoints/tool.ts", false],
  ["domain/inbox/a.ts", "node:fs", false],
  ["endpoints/calendar/a.ts", "../../src/server/runtime.ts", false],
  ["src/cli/demo/a.ts", "../../../sandbox/index.ts", false],
  ["sandbox/a.ts", "../domain/tool-error.ts", false],
  ...LAYERS.flatMap((from, level): typeof CASES => [
    [`src/${from}/a.ts`, "../../sandbox/index.ts", false],
    ...LAYERS.map((to): (typeof CASES)[number] => [
      `src/${from}/a.ts`,
      `../${to}/b.ts`,
      LAYERS.indexOf(to) >= level,
    ]),
  ]),
];

test("the linter allows imports only of lower folders", () => {
  const cwd = scratchFolder();
  copyFileSync(".oxlintrc.json", join(cwd, ".oxlintrc.json"));
  const files = CASES.map(([file, imported], index) => {
    const numbered = file.replace(/a\.ts$/, `a${index}.ts`);
    mkdirSync(join(cwd, dirname(file)), { recursive: true });
    writeFileSync(join(cwd, numbered), `export { thing } from "${imported}";\n`);
    return numbered;
  });
  const { stdout } = spawnSync(resolve("node_modules/.bin/oxlint"), ["--format", "json"], {
    cwd,
    encoding: "utf8",
  });
  const refused = JSON.parse(stdout).diagnostics.map(({ filename }: any) => filename);
  expect(CASES.map(([file, imported], index) => [file, imported, !refused.includes(files[index])])).toEqual(
    CASES,
  );
});

test("every folder of src/ has a place in the order", () => {
  const folders = readdirSync("src", { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(folders.map(({ name }) => name).toSorted()).toEqual(LAYERS.toSorted());
});

test("one source file imports the MCP SDK", () => {
  const importers = ["domain", "endpoints", "src", "sandbox"]
    .flatMap((folder) =>
      readdirSync(folder, { recursive: true, encoding: "utf8" }).map((file) => join(folder, file)),
    )
    .filter(
      (file) => file.endsWith(".ts") && readFileSync(file, "utf8").includes('"@modelcontextprotocol/sdk'),
    );
  expect(importers).toEqual([join("src", "server", "mcp.ts")]);
});
