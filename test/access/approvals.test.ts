import { decodeJwt } from "jose";
import { expect, test } from "vitest";
import { inStoreOf } from "../support/database.ts";
import { day, ONE_CONTRACT } from "../support/one-contract.ts";
import { type Agent, sharedSandbox } from "../support/sandbox.ts";

const sandbox = sharedSandbox({
  ...ONE_CONTRACT,
  config: { permissions: { connectors: { calendar: "approval_required" } } },
});

const contractor = () => sandbox.connect("calendar", "contractor");
const bookedOn = async (date: string) =>
  (await sandbox.state("entries")).entries.filter(({ EntryDate }) => EntryDate === date);
const approval = async (id: string) =>
  JSON.parse((await sandbox.cli("approvals", "show", id, "--json")).stdout);
const names = async () => (await contractor()).tools.map(({ name }) => name);

test("a write waits for an operator, survives a restart, and runs once", async () => {
  const agent = await contractor();
  const input = { ...day("2030-01-07"), note: "site visit" };
  const asked = await Promise.all([1, 2, 3].map(() => agent.call("book_days", input)));
  const { approvalId } = asked[0];
  expect(asked).toMatchObject([1, 2, 3].map(() => ({ outcome: "approval_required", approvalId })));
  expect(await agent.call("get_my_contracts")).toMatchObject({ outcome: "ok" });
  expect(await bookedOn("2030-01-07")).toEqual([]);

  await sandbox.control("POST", "/restart");
  const listed = JSON.parse((await sandbox.cli("approvals", "list", "--json")).stdout);
  expect(listed).toMatchObject([
    { id: approvalId, state: "pending", tool: "book_days", arguments: input, plan: asked[0].plan },
  ]);
  expect(JSON.stringify(await inStoreOf(sandbox, "select * from approvals"))).not.toContain("site visit");
  expect((await sandbox.cli("approvals", "approve", approvalId)).status).toBe(0);
  expect(await bookedOn("2030-01-07")).toEqual([]);

  const again = await contractor();
  expect(await again.call("book_days", input)).toMatchObject({ outcome: "ok" });
  expect(await bookedOn("2030-01-07")).toHaveLength(1);
  expect(await approval(approvalId)).toMatchObject({ state: "used", decidedBy: "host" });
  expect((await sandbox.audit("--outcome", "intent")).slice(-2)).toMatchObject([
    { tool: "approvals approve", arguments: { approvalId } },
    { tool: "book_days", mode: "ask", arguments: { approvalId } },
  ]);
});

test("an approval covers its own caller, arguments and plan, and nothing else", async () => {
  const agent = await contractor();
  const input = { from: "2030-02-04", to: "2030-02-05" };
  const { approvalId } = await agent.call("book_days", input);
  await sandbox.cli("approvals", "approve", approvalId);

  const wider = await agent.call("book_days", { ...input, to: "2030-02-06" });
  await sandbox.control("POST", "/contracts/1", { Contractor: "manager@contoso.example" });
  const another = await (await sandbox.connect("calendar", "manager")).call("book_days", input);
  await sandbox.control("POST", "/contracts/1", {
    Contractor: "contractor@contoso.example",
    LatestExecutionDate: "2030-02-04",
  });
  const replanned = await agent.call("book_days", input);
  await sandbox.control("POST", "/contracts/1", { LatestExecutionDate: "2099-12-31" });

  for (const result of [wider, another, replanned]) {
    expect(result.outcome).toBe("approval_required");
    expect(result.approvalId).not.toBe(approvalId);
  }
  expect(await approval(approvalId)).toMatchObject({ state: "expired" });
  expect(await bookedOn("2030-02-04")).toEqual([]);
});

const decided = async (verb: string, agent: Agent, input: Record<string, unknown>) => {
  const { approvalId } = await agent.call("book_days", input);
  expect((await sandbox.cli("approvals", verb, approvalId)).status).toBe(0);
  return approvalId;
};

test("approvals and a denial for separate weeks all hold while the totals move", async () => {
  const agent = await contractor();
  const weeks = [1, 8, 15, 22].map((first) => ({
    from: `2030-04-${String(first).padStart(2, "0")}`,
    to: `2030-04-${String(first + 4).padStart(2, "0")}`,
  }));
  await decided("deny", agent, day("2030-04-29"));
  for (const week of weeks) await decided("approve", agent, week);
  for (const week of weeks)
    expect(await agent.call("book_days", week)).toMatchObject({ summary: { booked: 5 } });
  expect(await agent.call("book_days", day("2030-04-29"))).toMatchObject({ code: "approval_denied" });
});

test("going over target needs its own approval, and does not lift a denial", async () => {
  const agent = await contractor();
  const offSite = (date: string) => ({ ...day(date), type: "OffSiteFull" });
  await sandbox.control("POST", "/contracts/1", { OffSiteTargetDays: 1 });
  await decided("deny", agent, offSite("2030-05-09"));
  for (const input of [offSite("2030-05-06"), offSite("2030-05-07"), day("2030-05-08")])
    await decided("approve", agent, input);

  expect(await agent.call("book_days", offSite("2030-05-06"))).toMatchObject({ outcome: "ok" });
  expect(await agent.call("book_days", offSite("2030-05-09"))).toMatchObject({ code: "approval_denied" });
  const over = await agent.call("book_days", offSite("2030-05-07"));
  expect(over).toMatchObject({
    outcome: "approval_required",
    plan: {
      warnings: [expect.stringContaining("2 of 1"), expect.stringContaining("Holidays were not checked")],
    },
  });
  await sandbox.cli("approvals", "approve", over.approvalId);
  expect(await agent.call("book_days", offSite("2030-05-07"))).toMatchObject({ outcome: "ok" });
  // This one adds nothing to the target that is exceeded.
  expect(await agent.call("book_days", day("2030-05-08"))).toMatchObject({ outcome: "ok" });
  await sandbox.control("POST", "/contracts/1", { OffSiteTargetDays: 20 });
});

test("an approval does not cover a plan copied into it from another", async () => {
  const agent = await contractor();
  const input = { from: "2030-06-03", to: "2030-06-04" };
  const whole = (await agent.call("book_days", input)).approvalId;
  await sandbox.control("POST", "/contracts/1", { LatestExecutionDate: input.from });
  const part = await decided("approve", agent, input);
  await sandbox.control("POST", "/contracts/1", { LatestExecutionDate: "2099-12-31" });
  await inStoreOf(
    sandbox,
    `update approvals set sealed = (select sealed from approvals where id = '${whole}') where id = '${part}'`,
  );
  expect(await agent.call("book_days", input)).toMatchObject({ outcome: "approval_required" });
});

test("of two operators deciding at once, one gets a conflict", async () => {
  const { approvalId } = await (await contractor()).call("book_days", day("2030-03-04"));
  const decisions = await Promise.all(
    ["approve", "deny"].map((verb) => sandbox.cli("approvals", verb, approvalId)),
  );
  expect(decisions.filter(({ status }) => status !== 0)).toMatchObject([
    { stderr: expect.stringContaining("no longer pending") },
  ]);
});

test("a denied call stays refused", async () => {
  const agent = await contractor();
  const { approvalId } = await agent.call("book_days", day("2030-03-05"));
  await sandbox.cli("approvals", "deny", approvalId);
  expect(await agent.call("book_days", day("2030-03-05"))).toMatchObject({
    outcome: "refused",
    code: "approval_denied",
  });
});

test.each([
  ["marked approved without the state key", "2030-03-06", "state = 'approved'"],
  ["past its expiry", "2030-03-07", "expires_at = '2020-01-01'"],
])("an approval %s lets nothing through", async (_name, date, edit) => {
  const agent = await contractor();
  const { approvalId } = await agent.call("book_days", day(date));
  await inStoreOf(sandbox, `update approvals set ${edit} where id = '${approvalId}'`);
  expect((await sandbox.cli("approvals", "approve", approvalId)).status).toBe(1);
  expect(await agent.call("book_days", day(date))).toMatchObject({ outcome: "approval_required" });
  expect(await bookedOn(date)).toEqual([]);
});

test("a mode changes tools/list and calls at once, and Ask holds a read too", async () => {
  const app = String(decodeJwt(await sandbox.token("contractor")).azp);
  const agent = await contractor();
  const input = { country: "GB", ...day("2030-01-01") };

  await sandbox.cli("permissions", "set", app, "get_holidays", "no_access");
  expect(await names()).not.toContain("get_holidays");
  const { code, correlationId } = await agent.call("get_holidays", input);
  expect(code).toBe("forbidden");
  expect(await sandbox.audit("--correlation-id", correlationId)).toMatchObject([{ mode: "no_access" }]);

  await sandbox.cli("permissions", "set", app, "get_holidays", "ask");
  await sandbox.cli("approvals", "approve", (await agent.call("get_holidays", input)).approvalId);
  const twice = await Promise.all([1, 2].map(async () => (await agent.call("get_holidays", input)).outcome));
  expect(new Set(twice)).toEqual(new Set(["ok", "approval_required"]));

  await sandbox.cli("permissions", "set", app, "get_holidays", "default");
  expect(await agent.call("get_holidays", input)).toMatchObject({ outcome: "ok" });
});

test("disabling a connector removes its tools, and no others", async () => {
  await sandbox.cli("permissions", "connector", "calendar", "disabled");
  expect(await names()).toEqual([]);
  expect((await sandbox.connect("oversight", "manager")).tools).not.toEqual([]);
  const { tools } = JSON.parse((await sandbox.cli("permissions", "list", "--json")).stdout);
  expect(tools.find(({ tool }) => tool === "book_days")).toMatchObject({
    agentMode: "allow",
    mode: "no_access",
    decidedBy: "connector",
  });

  await sandbox.cli("permissions", "connector", "calendar", "default");
  expect(await names()).toContain("book_days");
});

test.each([
  [["permissions", "set", "nobody", "book_days", "ask"], /no such agent/],
  [["permissions", "set", "analyst", "book_days", "ask"], /no such tool for analyst/],
  [["permissions", "connector", "calendar", "off"], /disabled, approval_required, autonomous/],
  [["approvals", "approve", "nothing"], /no approval with that id/],
])("%j names what is wrong", async (command, message) => {
  expect(await sandbox.cli(...command)).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
});
