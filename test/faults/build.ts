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

function damage(build: string, path: string, intact: RegExp, damaged: string) {
  const file = join(build, "dist", path);
  const code = readFileSync(file, "utf8");
  if (!intact.test(code)) throw new Error(`${path} no longer holds ${intact}, which the campaign damages.`);
  writeFileSync(file, code.replace(intact, damaged));
}

/** A build with two planted faults, which show that the oracle can fail a run. */
export function damagedBuild() {
  const build = copyOfBuild();
  // The outbox believes that every mail is in Sent Items, without looking.
  damage(build, "src/microsoft/mail/drafts.js", /function draftStatus\(.*\) \{/, '$& return "sent";');
  // Removing a late duplicate also removes the entry that should stay.
  damage(build, "domain/contracts/entry-writes.js", /!kept\.includes\(entry\)/, "(late.length > 0 || $&)");
  return build;
}
