import { expect, test } from "vitest";
import { configSchema } from "../../src/config/schema.ts";

const CLIENT = "33333333-3333-3333-3333-333333333333";

function parsed({ entra, ...more }: any) {
  const env = { SECRET: "secret", KEY: Buffer.alloc(32, 1).toString("base64") };
  return configSchema({ directory: "/etc/gatehouse", env }).safeParse({
    entra: {
      tenantId: CLIENT,
      clientId: CLIENT,
      allowedClients: [CLIENT],
      clientSecret: { env: "SECRET" },
      ...entra,
    },
    store: { stateKey: { env: "KEY" } },
    inbox: {
      mailbox: "inbox@contoso.example",
      organisation: "Contoso",
      groups: [{ id: "finance", name: "Finance", status: "planned" }],
    },
    ...more,
  });
}

test.each([
  [undefined, undefined],
  [false, undefined],
  ["on_arrival", "on_arrival"],
  [true, { cron: "0 10,17 * * 1-5", timeZone: "Europe/London" }],
  [{ timeZone: "Europe/Paris" }, { cron: "0 10,17 * * 1-5", timeZone: "Europe/Paris" }],
])("the schedule %j is %j", (schedule, expected) => {
  expect(parsed({ automation: { schedule } }).data!.automation.schedule).toEqual(expected);
});

test("a command's relative paths start from the configuration", () => {
  const { data } = parsed({ automation: { runner: { command: ["node", "./agent.js", "--turns", 5] } } });
  expect(data?.automation.runner.command).toEqual(["node", "/etc/gatehouse/agent.js", "--turns", "5"]);
});

test("permissions can name a client, a configured agent or the schedule's", () => {
  const agents = { [CLIENT]: {}, analyst: {}, "scheduled-inbox": {} };
  expect(parsed({ automation: { agents: { analyst: {} } }, permissions: { agents } }).error).toBeUndefined();
});

test.each([
  [
    "permissions.agents.analist",
    { automation: { agents: { analyst: {} } }, permissions: { agents: { analist: {} } } },
  ],
  ["automation.agents.scheduled-inbox", { automation: { agents: { "scheduled-inbox": {} } } }],
  ["automation.schedule", { automation: { schedule: { cron: "at ten" } } }],
  ["automation.schedule", { automation: { schedule: { cron: "0 10 31 2 *" } } }],
  ["automation.schedule", { automation: { schedule: { timeZone: "London" } } }],
  ["automation.runner.command", { automation: { runner: { command: "node agent.js" } } }],
  ["automation.identity", { automation: { identity: "service" } }],
  ["entra.signInClientId", { entra: { signInClientId: CLIENT.replace("3", "4") } }],
])("%s is refused by name in %j", (key, config) => {
  expect(parsed(config).error?.issues.map(({ path }) => path.join("."))).toEqual([key]);
});
