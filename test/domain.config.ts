import { readdirSync } from "node:fs";
import { join } from "node:path";
import { defineConfig } from "vitest/config";
import suite from "../vitest.config.ts";
import { foldersUsedBy } from "./support/imports.ts";

function isDomainTest(file: string) {
  const folders = foldersUsedBy(file);
  return folders.has("domain") && !folders.has("dist") && !folders.has("sandbox");
}

/** The test files that import `domain/` and need neither a build nor a tenant. */
const include = readdirSync("test", { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".test.ts") && !file.includes("node_modules"))
  .map((file) => join("test", file))
  .filter(isDomainTest);

export default defineConfig({ test: { ...suite.test, include, maxWorkers: 2 } });
