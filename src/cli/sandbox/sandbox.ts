import { dirname, join } from "node:path";
import { print, printJson } from "../output.ts";
import { stopRequested } from "../signals.ts";
import { SAMPLE_WORKFLOW_FILE } from "./configuration.ts";
import { type LaunchOptions, launchSandbox, type Sandbox } from "./launch.ts";

export const WAYS_IN = [
  { name: "calendar", path: "/mcp", user: "contractor@contoso.example" },
  { name: "oversight", path: "/mcp/oversight", user: "manager@contoso.example" },
  { name: "inbox", path: "/mcp/inbox", user: "inbox@contoso.example" },
] as const;

export async function sandbox(options: LaunchOptions & { readonly json?: boolean }): Promise<void> {
  const stopping = stopRequested();
  const running = await launchSandbox(options);
  const { url, tenant, config, serverPid } = running;
  await (options.json
    ? printJson({ url, control: tenant.control, config, serverPid })
    : print(await welcome(running)));
  await stopping;
  await running.close();
  process.exit();
}

async function welcome({ url, tenant, config, log }: Sandbox): Promise<string> {
  const ways = await Promise.all(
    WAYS_IN.map(async (way) => ({
      ...way,
      url: url + way.path,
      variable: `GATEHOUSE_${way.name.toUpperCase()}_TOKEN`,
      token: await tenant.token(way.user),
    })),
  );
  return [
    "Gatehouse is running against a simulated tenant. Press Ctrl+C to stop.",
    "",
    `  console       ${url}/console (sign in as operator or manager)`,
    ...ways.map((way) => `  ${way.name.padEnd(13)} ${way.url}`),
    `  control API   ${tenant.control}`,
    `  configuration ${config}`,
    `  log           ${log}`,
    "",
    "Tokens, good for about an hour. POST /token on the control API issues more.",
    "",
    ...ways.map((way) => `# ${way.user}\nexport ${way.variable}=${way.token}`),
    "",
    "Turn on the sample mail workflow. A scripted agent, not a model, does its steps:",
    "",
    `node "${process.argv[1]}" automations apply "${join(dirname(config), SAMPLE_WORKFLOW_FILE)}" --config "${config}"`,
    "",
    "MCP Inspector (needs Node 22):",
    "",
    ...ways.map(
      (way) =>
        `npx @modelcontextprotocol/inspector@2 --cli ${way.url} --transport http --method tools/list ` +
        `--header "Authorization: Bearer $${way.variable}"`,
    ),
    "",
    "Codex, in ~/.codex/config.toml:",
    ...ways.map(
      (way) => `\n[mcp_servers.${way.name}]\nurl = "${way.url}"\nbearer_token_env_var = "${way.variable}"`,
    ),
  ].join("\n");
}
