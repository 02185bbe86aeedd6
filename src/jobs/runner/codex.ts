import { mkdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "smol-toml";
import type { AutomationConfig } from "../../config/automation.ts";

export interface Agent {
  readonly instructions?: string | undefined;
  readonly model?: string | undefined;
  readonly reasoning?: string | undefined;
}

/** Every way in which Codex could run a command, read a file, or reach anything but its model and this server. */
const FEATURES_OFF = [
  "shell_tool",
  "unified_exec",
  "shell_snapshot",
  "view_image",
  "image_generation",
  "browser_use",
  "browser_use_external",
  "computer_use",
  "apps",
  "plugins",
  "remote_plugin",
  "tool_suggest",
  "skill_mcp_dependency_install",
  "workspace_dependencies",
  "hooks",
  "goals",
  "memories",
  "sleep_tool",
  "model_catalog_lookup",
  "daemon_auto_start",
  "daemon_updates",
  "api_key_model_discovery",
  "unbounded_connection_retries",
];

export interface CodexOptions {
  readonly codex: AutomationConfig["runner"]["codex"];
  readonly agent: Agent;
  readonly url: string;
  readonly callSeconds: number;
}

/** Writes Codex's whole configuration into the throwaway home, and gives the command line. */
export async function prepareCodex(home: string, options: CodexOptions): Promise<string[]> {
  const { command, authFile } = options.codex;
  const codexHome = join(home, ".codex");
  await mkdir(codexHome);
  await writeFile(join(codexHome, "config.toml"), stringify(settingsOf(options)));
  // With no environment to work in, even a file tool that no switch covers, such as apply_patch, has no files.
  await writeFile(join(codexHome, "environments.toml"), stringify({ default: "none", include_local: false }));
  // A link and not a copy, because Codex renews the sign-in in place.
  if (authFile !== undefined) await symlink(authFile, join(codexHome, "auth.json"));
  // Strict, so that a Codex that no longer knows one of these settings stops instead of ignoring it.
  return [
    ...command,
    "exec",
    "--strict-config",
    "--ephemeral",
    "--skip-git-repo-check",
    "--color",
    "never",
    "-",
  ];
}

function settingsOf({ codex: { provider }, agent, url, callSeconds }: CodexOptions): object {
  return {
    model: agent.model,
    model_reasoning_effort: agent.reasoning,
    ...(provider && {
      model_provider: "configured",
      model_providers: { configured: { name: "configured", ...provider } },
    }),
    approval_policy: "never",
    sandbox_mode: "read-only",
    web_search: "disabled",
    agents: { enabled: false },
    tools: { experimental_request_user_input: { enabled: false } },
    skills: { include_instructions: false, bundled: { enabled: false } },
    check_for_update_on_startup: false,
    analytics: { enabled: false },
    feedback: { enabled: false },
    otel: { exporter: "none", metrics_exporter: "none" },
    features: {
      ...Object.fromEntries(FEATURES_OFF.map((feature) => [feature, false])),
      // Codex's own tools, which a model's scripts could otherwise call beside this server's.
      code_mode: { excluded_tool_namespaces: ["functions"] },
    },
    mcp_servers: {
      gatehouse: {
        url,
        bearer_token_env_var: "GATEHOUSE_MCP_TOKEN",
        required: true,
        // The gate decides. A call that Codex held back itself would leave no record.
        default_tools_approval_mode: "approve",
        tool_timeout_sec: Math.ceil(callSeconds) + 10,
      },
    },
  };
}
