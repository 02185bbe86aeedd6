import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/scratch.ts";

function isAllowed(file: string, imported: string) {
  const cwd = scratchFolder();
  copyFileSync(".oxlintrc.json", join(cwd, ".oxlintrc.json"));
  mkdirSync(join(cwd, dirname(file)), { recursive: true });
  writeFileSync(join(cwd, file), `export { thing } from "${imported}";\n`);
  return spawnSync(resolve("node_modules/.bin/oxlint"), [file], { cwd }).status === 0;
}

test.each([
  ["src/gate/a.ts", "../../endpoints/tool.ts", true],
  ["endpoints/calendar/a.ts", "../../domain/tool-error.ts", true],
  ["src/cli/sandbox/a.ts", "../../../sandbox/index.ts", true],
  ["domain/inbox/a.ts", "../../endpoints/tool.ts", false],
  ["domain/inbox/a.ts", "node:fs", false],
  ["endpoints/calendar/a.ts", "../../src/server/runtime.ts", false],
  ["src/gate/a.ts", "../../sandbox/index.ts", false],
  ["src/cli/demo/a.ts", "../../../sandbox/index.ts", false],
  ["sandbox/a.ts", "../domain/tool-error.ts", false],
])("the linter on %s importing %s", (file, imported, allowed) => {
  expect(isAllowed(file, imported)).toBe(allowed);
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
