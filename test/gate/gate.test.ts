import { decodeJwt } from "jose";
import { expect, test } from "vitest";
import { inStoreOf } from "../support/database.ts";
import { STACK_TRACE, send, toolCall } from "../support/http.ts";
import { day, ONE_CONTRACT } from "../support/one-contract.ts";
import { ownSandbox, PATHS, sharedSandbox } from "../support/sandbox.ts";

const sandbox = sharedSandbox(ONE_CONTRACT);

async function recordsDuring(work: () => Promise<unknown>) {
  const before = (await sandbox.audit()).length;
  await work();
  return (await sandbox.audit()).slice(before);
}

test("book_days does not exist on the oversight endpoint", async () => {
  const agent = await sandbox.connect("oversight", "contractor");
  expect(agent.tools.map(({ name }) => name)).not.toContain("book_days");
  expect(await agent.call("book_days", day("2030-01-07"))).toMatchObject({
    outcome: "refused",
    code: "unknown_tool",
  });
  expect(JSON.stringify((await sandbox.state()).entries)).not.toContain("2030-01-07");
});

test.each([
  [{ contractId: 1, ...day("2030-01-07"), colour: "red" }, /Unknown argument "colour"/],
  [{ contractId: 1, ...day("2030-01-07"), colour: null }, /Unknown argument "colour"/],
  [{ contractId: 1, from: "2030-01-07" }, /to: is required/],
  [{ contractId: 1, from: null, to: "2030-01-07" }, /from: is required/],
  [{ contractId: true, ...day("2030-01-07") }, /contractId: must be the id/],
  [{ contractId: 1, ...day("2030-02-30") }, /from: /],
])("bad arguments are named: %j", async (input, message) => {
  const result = await (await sandbox.connect("calendar", "contractor")).call("get_calendar", input);
  expect(result).toMatchObject({
    outcome: "refused",
    code: "invalid_input",
    message: expect.stringMatching(message),
  });
  expect(JSON.stringify(result)).not.toMatch(STACK_TRACE);
});

test("null counts as absent, and an id may come as a string", async () => {
  const agent = await sandbox.connect("calendar", "contractor");
  const input = { ...day("2030-01-08"), contractId: "1", type: null, note: null, dryRun: null };
  expect(await agent.call("book_days", input)).toMatchObject({ outcome: "ok" });
});

test("a dry run sends no write and records no intent", async () => {
  const agent = await sandbox.connect("calendar", "contractor");
  const before = await sandbox.state();
  const records = await recordsDuring(async () => {
    const result = await agent.call("book_days", { ...day("2030-01-09"), dryRun: true });
    expect(result).toMatchObject({ outcome: "ok", dryRun: true });
  });
  expect(records).toMatchObject([{ outcome: "ok", items: [], arguments: { dryRun: true } }]);
  expect(await sandbox.state()).toEqual(before);
});

test("a write has an intent and an outcome record, which join Microsoft's own", async () => {
  const token = await sandbox.token("contractor");
  const { oid, azp, uti } = decodeJwt(token);
  await sandbox.control("DELETE", "/requests");
  const body = toolCall("book_days", { ...day("2030-01-10"), note: "dentist first" });
  const [intent, outcome, ...rest] = await recordsDuring(() =>
    send(sandbox.url + PATHS.calendar, { token, body }),
  );

  const call = {
    endpoint: "calendar",
    tool: "book_days",
    callerId: oid,
    appId: azp,
    tokenId: uti,
    mode: "allow",
  };
  expect(intent).toMatchObject({ ...call, outcome: "intent", arguments: day("2030-01-10") });
  expect(outcome).toMatchObject({ ...call, outcome: "ok", correlationId: intent.correlationId });
  expect(outcome.items).toContainEqual(expect.stringMatching(/^CalendarEntries\/\d+$/));
  expect(rest).toEqual([]);

  const sent = (await sandbox.requests()).filter(({ url }) => url.includes("/_api/"));
  expect(new Set(sent.map(({ clientRequestId }) => clientRequestId))).toEqual(
    new Set([intent.correlationId]),
  );
  const kept = JSON.stringify([intent, outcome]) + (await sandbox.log());
  for (const secret of ["dentist", "contoso.example", token.slice(-40)]) expect(kept).not.toContain(secret);
  expect(await sandbox.log()).toContain(`"auditHead":"${outcome.seq}:${outcome.hash}"`);
});

test.each([
  ["an unknown tool", { body: toolCall("drop_tables") }, [["drop_tables", "unknown_tool"]]],
  ["a name that is free text", { body: toolCall("ann@fabrikam.example") }, [[null, "unknown_tool"]]],
  ["no name", { body: { jsonrpc: "2.0", id: 1, method: "tools/call" } }, [[null, "unknown_tool"]]],
  ["arguments that are a list", { body: toolCall("get_holidays", [1]) }, [["get_holidays", "invalid_input"]]],
  ["no id", { body: { ...toolCall("book_days"), id: undefined } }, [["book_days", "invalid_request"]]],
  [
    "an unknown protocol revision",
    { headers: { "mcp-protocol-version": "1" } },
    [["book_days", "invalid_request"]],
  ],
  ["a bad token", { token: "nonsense" }, [["book_days", "invalid_token"]]],
  ["malformed JSON", { body: "{" }, [[null, "malformed_json"]]],
  [
    "a batch",
    { body: [toolCall("first", {}, 1), toolCall("second", {}, 2)] },
    [
      ["first", "unknown_tool"],
      ["second", "unknown_tool"],
    ],
  ],
])("a call with %s is audited", async (_name, options, expected) => {
  const token = await sandbox.token("contractor");
  const records = await recordsDuring(() =>
    send(sandbox.url + PATHS.calendar, { token, body: toolCall("book_days"), ...options }),
  );
  expect(records).toMatchObject(expected.map(([tool, code]) => ({ tool, code, outcome: "refused" })));
});

test("Microsoft's words never reach the agent", async () => {
  const agent = await sandbox.connect("calendar", "contractor");
  await sandbox.fault({ method: "GET", path: "/_api/", effect: "403", times: 100 });
  const result = await agent.call("get_my_contracts");
  await sandbox.control("DELETE", "/faults");
  expect(result).toMatchObject({ outcome: "failed", code: "upstream_denied" });
  expect(JSON.stringify(result)).not.toMatch(/Exception|odata|_api/);
  expect(await sandbox.audit("--correlation-id", result.correlationId)).toMatchObject([
    { outcome: "failed" },
  ]);
});

test.each(["429", "503", "reset"])("a read gets past a %s", async (effect) => {
  const agent = await sandbox.connect("calendar", "contractor");
  await sandbox.fault({ method: "GET", path: "/_api/", effect, times: 1 });
  expect(await agent.call("get_my_contracts")).toMatchObject({ outcome: "ok", contracts: [{ id: 1 }] });
});

test("a call ends at its deadline when Microsoft hangs", async () => {
  const hasty = await ownSandbox({ config: { limits: { callSeconds: 2 } } });
  await hasty.fault({ method: "GET", path: "/_api/", effect: "hang", times: 100 });
  const result = await (await hasty.connect("calendar", "contractor")).call("get_my_contracts");
  expect(result).toMatchObject({ outcome: "failed", code: "upstream_unavailable" });
});

test("the rate limit is per caller, spans endpoints, and counts each call of a batch", async () => {
  const limited = await ownSandbox({ config: { limits: { callsPerMinute: 3 } } });
  const body = [1, 2, 3, 4].map((id) => toolCall("get_my_contracts", {}, id));
  const { json } = await send(limited.url + PATHS.calendar, { token: await limited.token("manager"), body });
  // The calls of a batch run side by side, so any of them may be the one too many.
  const codes: string[] = json.map(({ result }) => result.structuredContent.code ?? "ok");
  expect(codes.toSorted()).toEqual(["ok", "ok", "ok", "rate_limited"]);
  expect(await (await limited.connect("oversight", "manager")).call("get_my_contracts")).toMatchObject({
    code: "rate_limited",
    retryAfterSeconds: expect.any(Number),
  });
  expect(await (await limited.connect("oversight", "hr")).call("get_my_contracts")).toMatchObject({
    outcome: "ok",
  });
});

test("with no audit there is no answer and no write, until it is back", async () => {
  const agent = await sandbox.connect("calendar", "contractor");
  const before = await sandbox.state();
  await inStoreOf(sandbox, "alter table audit rename to out_of_reach");
  const results = [await agent.call("get_my_contracts"), await agent.call("book_days", day("2030-01-11"))];
  await inStoreOf(sandbox, "alter table out_of_reach rename to audit");

  expect(results).toMatchObject([{ code: "audit_unavailable" }, { code: "audit_unavailable" }]);
  expect(results[0]).not.toHaveProperty("contracts");
  expect(await sandbox.state()).toEqual(before);
  expect(await agent.call("book_days", day("2030-01-11"))).toMatchObject({ outcome: "ok" });
});

test("an answered call survives SIGKILL, and audit verify finds a changed record", async () => {
  const own = await ownSandbox(ONE_CONTRACT);
  const agent = await own.connect("calendar", "contractor");
  await Promise.all(Array.from({ length: 20 }, () => agent.call("get_my_contracts")));
  await own.control("POST", "/restart");
  expect(await own.audit("--tool", "get_my_contracts")).toHaveLength(20);
  expect(await own.cli("audit", "verify")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("intact"),
  });

  await inStoreOf(own, "update audit set outcome = 'refused' where seq = 7");
  expect(await own.cli("audit", "verify")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("record 7 "),
  });
});
