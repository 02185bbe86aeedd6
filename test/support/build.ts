import { execSync } from "node:child_process";
import type { TestProject } from "vitest/node";
import { foldersUsedBy } from "./imports.ts";

/** Builds if any of the tests about to run uses the build. Types are the type checker's business. */
export default function build({ vitest }: TestProject) {
  // Watch mode sets up once, and may be asked for any file later.
  if (vitest.config.watch || vitest.state.getPaths().some((file) => foldersUsedBy(file).has("dist")))
    execSync("npm exec --no -- tsc --noCheck", { stdio: "inherit" });
}
