import { cpSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const PROJECT = fileURLToPath(new URL("../..", import.meta.url));

/** The campaign runs a copy of the build, so it can damage one, and a rebuild meanwhile changes nothing. */
export function copyOfBuild() {
  const folder = mkdtempSync(join(tmpdir(), "gatehouse-build-"));
  for (const name of ["dist", "skills", "package.json"])
    cpSync(join(PROJECT, name), join(folder, name), { recursive: true });
  symlinkSync(join(PROJECT, "node_modules"), join(folder, "node_modules"));
  return folder;
}

/** Makes the outbox believe that every mail is in Sent Items, without looking. */
export function withoutReadBack(build: string) {
  const file = join(build, "dist/src/microsoft/mail/drafts.js");
  const intact = readFileSync(file, "utf8");
  const damaged = intact.replace(/function draftStatus\(.*\) \{/, '$& return "sent";');
  if (damaged === intact) throw new Error("The read-back is no longer where the campaign looks for it.");
  writeFileSync(file, damaged);
  return build;
}
