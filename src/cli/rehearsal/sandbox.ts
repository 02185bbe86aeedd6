import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { startTenant, type TenantFile } from "../../../sandbox/index.ts";
import type { AutomationConfig } from "../../config/automation.ts";
import { loadConfig } from "../../config/load.ts";
import { openLog } from "../../monitoring/log.ts";
import { Problem } from "../../problem.ts";
import { openRuntime, type Runtime } from "../../server/runtime.ts";
import { writeConfiguration } from "../sandbox/configuration.ts";
import { prepareInbox } from "../sandbox/prepare-inbox.ts";
import { GROUPS, type Scenario } from "./scenario.ts";

const COMPANIES = ["fabrikam.example", "northwind.example"];

/** A rehearsal is weeks of mail in minutes, so the limits that count a whole mailbox's traffic are raised. */
const MANY = 100_000;
const SETTINGS = {
  contracts: null,
  console: null,
  limits: { callsPerMinute: MANY },
  mail: { sendsPerHour: MANY },
  inbox: { peoplePerGroupPerDay: MANY, repliesPerDomainPerDay: MANY, nonMemberRepliesPerDay: MANY },
  automation: { strangers: { startsPerDay: MANY, pendingApprovals: MANY } },
};

const names = z.array(z.string());
const filed = { id: z.string(), conversationId: z.string(), internetMessageId: z.string() };
const tenantState = z.object({
  inbox: z.array(z.object(filed)),
  sent: z.array(z.object({ ...filed, to: names, cc: names, bcc: names, html: z.string() })),
  teams: z.record(z.string(), names),
  guests: z.array(z.object({ address: z.string() })),
  folders: z.array(
    z.object({
      group: z.string(),
      domain: z.string(),
      members: names,
      files: z.array(z.object({ name: z.string() })),
    }),
  ),
});
export type TenantState = z.output<typeof tenantState>;

/** The part of an organisation's configuration that a rehearsal tries out. */
export type Agent = Pick<AutomationConfig, "runner" | "harness">;

export interface RehearsalSandbox {
  readonly runtime: Runtime;
  readonly mailbox: string;
  /** Where the recorded agent finds the calls for a message, in a file named by the message's id. */
  readonly recordings: string;
  readonly control: (method: string, path: string, body?: string | object) => Promise<unknown>;
  readonly state: () => Promise<TenantState>;
}

/** Starts a simulated tenant with the scenarios' members. Without an agent, the recorded one plays. */
export async function withSandbox<T>(
  scenarios: readonly Scenario[],
  agent: Agent | undefined,
  work: (sandbox: RehearsalSandbox) => Promise<T>,
): Promise<T> {
  const tenant = await startTenant({ file: tenantFile(scenarios) });
  const directory = await mkdtemp(join(tmpdir(), "gatehouse-rehearsal-"));
  const recordings = join(directory, "recordings");

  async function control(method: string, path: string, body?: string | object): Promise<unknown> {
    const response = await fetch(tenant.control + path, {
      method,
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    if (!response.ok) throw new Problem(`The sandbox refused a step of a scenario: ${await response.text()}`);
    return response.json();
  }

  try {
    await mkdir(recordings);
    const file = writeConfiguration({ tenant, directory, port: 0, overrides: SETTINGS });
    await prepareInbox(file, tenant);
    const config = loadConfig(file);
    const program = fileURLToPath(new URL("recorded-agent.js", import.meta.url));
    const command: [string, ...string[]] = [process.execPath, program, recordings];
    const { runner, harness } = agent ?? {
      ...config.automation,
      runner: { ...config.automation.runner, command },
    };
    // The runner's keys stay in memory: the sandbox's configuration file never holds them.
    const automation = { ...config.automation, runner, harness };
    const runtime = await openRuntime({ ...config, automation }, openLog("silent"));
    const state = async (): Promise<TenantState> => tenantState.parse(await control("GET", "/state"));
    return await work({ runtime, mailbox: tenant.mailbox, recordings, control, state }).finally(
      runtime.close,
    );
  } finally {
    await tenant.close();
    await rm(directory, { recursive: true, force: true });
  }
}

/** Microsoft's delays and throttling are turned off, because they say nothing about a model. */
function tenantFile(scenarios: readonly Scenario[]): TenantFile {
  const people = scenarios.flatMap(({ members }) => Object.entries(members));
  const workspaces = GROUPS.map((group) => {
    const members = people.flatMap(([address, groups]) => (groups.includes(group) ? address : []));
    const folders = COMPANIES.map((domain) => [
      domain,
      members.filter((each) => each.endsWith(`@${domain}`)),
    ]);
    return [group, { members, folders: Object.fromEntries(folders) }];
  });
  return {
    mail: [],
    throttling: false,
    lagMs: { directory: 0, sharePoint: 0, team: 0, groupToTeam: 0, send: 0 },
    workspaces: Object.fromEntries(workspaces),
  };
}
