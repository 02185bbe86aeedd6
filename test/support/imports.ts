import { existsSync, readFileSync } from "node:fs";
import { dirname, relative, resolve, sep } from "node:path";

const PROJECT = resolve(import.meta.dirname, "../..");

/** The project's top-level folders that a test file names in a path, itself or through its helpers. */
export function foldersUsedBy(testFile: string) {
  const folders = new Set<string>();
  const files = new Set([testFile]);
  for (const file of files) {
    const source = readFileSync(file, "utf8").replace(/^import type [^;]*;/gm, "");
    if (/["`]dist\b/.test(source)) folders.add("dist");
    for (const [, path] of source.matchAll(/["`](\.\.?\/[^"`]+)/g)) {
      const target = resolve(dirname(file), path!);
      const folder = relative(PROJECT, target).split(sep)[0]!;
      folders.add(folder);
      if (folder === "test" && /\.(ts|mjs)$/.test(target) && existsSync(target)) files.add(target);
    }
  }
  return folders;
}
