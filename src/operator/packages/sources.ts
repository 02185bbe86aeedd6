import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { PACKAGE_FOLDER } from "../../version.ts";

export function sourceFile(path: string): Buffer {
  return readFileSync(join(PACKAGE_FOLDER, path));
}

/** Git on Windows checks text out with CRLF, which must not change a package. */
export function sourceText(path: string): string {
  return sourceFile(path).toString().replaceAll("\r\n", "\n");
}

const profile = z.strictObject({
  name: z.string(),
  summary: z.string(),
  description: z.string(),
  accentColor: z.string(),
  starters: z.array(z.strictObject({ title: z.string(), text: z.string() })),
  skills: z.array(z.string()).default([]),
  /** Whether it may search `contracts.documentLibrary`. */
  searchesDocuments: z.boolean().default(false),
});

/** How an agent presents itself, and the skills it has. */
export type Profile = z.output<typeof profile>;

export function readProfile(agent: string): Profile {
  return profile.parse(parse(sourceText(`appPackage/${agent}/agent.yaml`)));
}

export interface Skill {
  readonly name: string;
  /** The same in the project and in a package. */
  readonly folder: string;
  /** When to use it. */
  readonly description: string;
  /** The section of that name: all that an agent without skills is told. */
  readonly essentials: string;
  readonly text: string;
}

const skillHeader = z.object({ description: z.string() });

export function readSkill(name: string): Skill {
  const folder = `skills/${name}`;
  const text = sourceText(`${folder}/SKILL.md`);
  const [, header = ""] = text.split("---\n");
  const [, essentials] = /^## Essentials\n(.+?)^## /ms.exec(text) ?? [];
  if (essentials === undefined) throw new Error(`${folder}/SKILL.md has no "Essentials" section.`);
  return { name, folder, ...skillHeader.parse(parse(header)), essentials: essentials.trim(), text };
}
