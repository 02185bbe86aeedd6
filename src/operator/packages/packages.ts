import { strToU8, zipSync } from "fflate";
import type { Endpoint } from "../../../endpoints/endpoint.ts";
import type { Deployment } from "./deployment.ts";
import { type Agent, agentManifest, appManifest, FILES, pluginManifest } from "./manifests.ts";
import { readProfile, readSkill, type Skill, sourceFile, sourceText } from "./sources.ts";

export interface Package {
  readonly file: string;
  readonly agent: string;
  readonly endpoint: Endpoint;
  /** `plain` is for tenants whose Copilot has no skills: their essentials go into the instructions. */
  readonly flavour: "skills" | "plain";
}

/** An agent that has skills gets two packages, one of each flavour. */
export function packagesOf(endpoint: Endpoint): Package[] {
  if (endpoint.copilot === undefined) return [];
  const { folder: agent, zip } = endpoint.copilot;
  return readProfile(agent).skills.length === 0
    ? [{ file: `${zip}.zip`, agent, endpoint, flavour: "plain" }]
    : (["skills", "plain"] as const).map((flavour) => ({
        file: `${zip}-${flavour}.zip`,
        agent,
        endpoint,
        flavour,
      }));
}

/** Fixed, so that the same input gives the same bytes. A zip holds local time. */
const FILE_TIME = new Date(2000, 0, 1);

export function buildPackage(wanted: Package, deployment: Deployment): Uint8Array {
  const agent = agentOf(wanted, deployment);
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

function agentOf({ agent: key, endpoint, flavour }: Package, deployment: Deployment): Agent {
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
