import { catalogueEntry } from "../../../endpoints/catalogue.ts";
import type { Endpoint } from "../../../endpoints/endpoint.ts";
import type { ToolFacts } from "../../../endpoints/tool.ts";
import type { Deployment } from "./deployment.ts";
import type { Profile, Skill } from "./sources.ts";

const SCHEMAS = "https://developer.microsoft.com/json-schemas";
const APP_MANIFEST_VERSION = "1.25";

export const FILES = {
  app: "manifest.json",
  agent: "declarativeAgent.json",
  plugin: "ai-plugin.json",
  color: "color.png",
  outline: "outline.png",
} as const;

export interface Agent extends Omit<Profile, "skills"> {
  readonly key: string;
  readonly endpoint: Endpoint;
  readonly instructions: string;
  /** Those that travel in the package. */
  readonly skills: readonly Skill[];
  readonly documentLibrary: string | undefined;
}

export function appManifest(agent: Agent, deployment: Deployment): object {
  return {
    $schema: `${SCHEMAS}/teams/v${APP_MANIFEST_VERSION}/MicrosoftTeams.schema.json`,
    manifestVersion: APP_MANIFEST_VERSION,
    version: deployment.appVersion,
    id: deployment.appIdOf(agent.key),
    developer: deployment.developer,
    name: { short: agent.name },
    description: { short: agent.summary, full: agent.description },
    icons: { color: FILES.color, outline: FILES.outline },
    accentColor: agent.accentColor,
    copilotAgents: { declarativeAgents: [{ id: agent.key, file: FILES.agent }] },
    validDomains: [new URL(deployment.serverUrl).hostname],
  };
}

export function agentManifest(agent: Agent): object {
  const hasSkills = agent.skills.length > 0;
  const version = hasSkills ? "v1.9" : "v1.8";
  return {
    $schema: `${SCHEMAS}/copilot/declarative-agent/${version}/schema.json`,
    version,
    name: agent.name,
    description: agent.description,
    instructions: agent.instructions,
    conversation_starters: agent.starters,
    behavior_overrides: { special_instructions: { discourage_model_knowledge: true } },
    actions: [{ id: agent.key, file: FILES.plugin }],
    // Without a URL, this capability would open everything the user can read in SharePoint and OneDrive.
    ...(agent.documentLibrary !== undefined && {
      capabilities: [{ name: "OneDriveAndSharePoint", items_by_url: [{ url: agent.documentLibrary }] }],
    }),
    ...(hasSkills && { agent_skills: agent.skills.map(({ folder }) => ({ folder })) }),
  };
}

export function pluginManifest({ key, name, summary, endpoint }: Agent, deployment: Deployment): object {
  return {
    $schema: `${SCHEMAS}/copilot/plugin/v2.4/schema.json`,
    schema_version: "v2.4",
    namespace: key,
    name_for_human: name,
    description_for_human: summary,
    description_for_model: endpoint.instructions,
    functions: endpoint.tools.map(pluginFunction),
    runtimes: [
      {
        type: "RemoteMCPServer",
        auth: { type: "OAuthPluginVault", reference_id: deployment.authId },
        run_for_functions: endpoint.tools.map((tool) => tool.name),
        spec: {
          url: deployment.serverUrl + endpoint.path,
          // Inline, because the schema rejects a file or discovery, and only pinned tools have confirmation text.
          mcp_tool_description: { tools: endpoint.tools.map(catalogueEntry) },
        },
      },
    ],
  };
}

function pluginFunction({ name, title, description, write, citation }: ToolFacts): object {
  return {
    name,
    description,
    capabilities: write
      ? {
          confirmation: { type: "AdaptiveCard", title, body: write.confirmation },
          security_info: { data_handling: ["GetPrivateData", "ResourceStateUpdate"] },
        }
      : {
          security_info: { data_handling: ["GetPrivateData"] },
          response_semantics: citation && {
            data_path: citation.items,
            properties: { title: citation.title, url: "$.url" },
          },
        },
  };
}
