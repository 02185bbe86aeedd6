import { mkdir, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { strToU8, zipSync } from "fflate";
import type { Endpoint } from "../../../endpoints/endpoint.ts";
import { type Config, servedEndpoints } from "../../config/schema.ts";
import { Problem } from "../../problem.ts";
import {
  type Choices,
  COPILOT_CLIENT_ID,
  type Deployment,
  deploymentOf,
  type MissingValue,
  missingFrom,
} from "./deployment.ts";
import { type Agent, agentManifest, appManifest, FILES, pluginManifest } from "./manifests.ts";
import { readProfile, readSkill, type Skill, sourceFile, sourceText } from "./sources.ts";

/** `plain` is for tenants whose Copilot has no skills: their essentials go into the instructions. */
type Flavour = "skills" | "plain";

interface Package extends Readonly<Record<"file" | "agent" | "appId" | "version", string>> {
  readonly flavour: Flavour;
}

export interface PackageReport {
  readonly packages: readonly Package[];
  readonly ready: boolean;
  readonly missing: readonly MissingValue[];
  readonly warnings: readonly string[];
}

export async function writePackages(
  config: Config,
  options: Choices & { readonly out: string; readonly strict?: boolean },
): Promise<PackageReport> {
  if (config.contracts === undefined) {
    throw new Problem(
      'The Copilot agents work on contracts, and the configuration has no "contracts" section.',
    );
  }
  const deployment = deploymentOf(config, config.contracts, options);
  const missing = missingFrom(deployment);
  if (options.strict && missing.length > 0) {
    throw new Problem(missing.map(({ name, fix }) => `${name} is missing. ${fix}`).join("\n"));
  }
  await mkdir(options.out, { recursive: true });
  const packages: Package[] = [];
  for (const endpoint of servedEndpoints(config)) {
    if (endpoint.copilot === undefined) continue;
    const { folder: agent, zip } = endpoint.copilot;
    const hasSkills = readProfile(agent).skills.length > 0;
    for (const flavour of hasSkills ? (["skills", "plain"] as const) : (["plain"] as const)) {
      const file = resolve(options.out, hasSkills ? `${zip}-${flavour}.zip` : `${zip}.zip`);
      await writeFile(file, zipOf(agentOf(agent, endpoint, flavour, deployment), deployment));
      packages.push({
        file,
        agent,
        flavour,
        appId: deployment.appIdOf(agent),
        version: deployment.appVersion,
      });
    }
  }
  const warnings = config.entra.allowedClients.includes(COPILOT_CLIENT_ID)
    ? []
    : [`The server will refuse Copilot until entra.allowedClients has ${COPILOT_CLIENT_ID}.`];
  return { packages, ready: missing.length === 0, missing, warnings };
}

/** Fixed, so that the same input gives the same bytes. A zip holds local time. */
const FILE_TIME = new Date(2000, 0, 1);

function zipOf(agent: Agent, deployment: Deployment): Uint8Array {
  const json = (manifest: object): Uint8Array => strToU8(`${JSON.stringify(manifest, null, 2)}\n`);
  return zipSync(
    {
      [FILES.app]: json(appManifest(agent, deployment)),
      [FILES.agent]: json(agentManifest(agent)),
      [FILES.plugin]: json(pluginManifest(agent, deployment)),
      [FILES.color]: sourceFile(`appPackage/${agent.key}/${FILES.color}`),
      [FILES.outline]: sourceFile(`appPackage/${agent.key}/${FILES.outline}`),
      ...Object.fromEntries(agent.skills.map(({ folder, text }) => [`${folder}/SKILL.md`, strToU8(text)])),
    },
    { mtime: FILE_TIME },
  );
}

function agentOf(key: string, endpoint: Endpoint, flavour: Flavour, deployment: Deployment): Agent {
  const profile = readProfile(key);
  const skills = profile.skills.map(readSkill);
  const documentLibrary = profile.searchesDocuments ? deployment.documentLibrary : undefined;
  const sections = [
    sourceText(`appPackage/${key}/instructions.md`),
    ...skills.map(flavour === "skills" ? pointerTo : essentialsOf),
    ...(documentLibrary === undefined ? [] : [sourceText(`appPackage/${key}/documents.md`)]),
    sourceText("appPackage/ground-rules.md"),
  ];
  return {
    ...profile,
    key,
    endpoint,
    documentLibrary,
    instructions: sections.map((section) => section.trim()).join("\n\n"),
    skills: flavour === "skills" ? skills : [],
  };
}

function pointerTo({ name, description }: Skill): string {
  return `## ${name}\n\n${description} Load the skill of this name and follow it.`;
}

function essentialsOf({ name, description, essentials }: Skill): string {
  return `## ${name}\n\n${description}\n\n${essentials}`;
}
