import { createServer, request } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { bind } from "../../src/bind.ts";
import { PATHS, sharedSandbox } from "../support/sandbox.ts";
import { CONFORMANCE } from "./programs.mjs";
import { run, USERS } from "./run.ts";

/** The others need the suite's own tools, or resources, prompts, logging or streams, which Gatehouse does not offer. */
const SCENARIOS = ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"];

const sandbox = sharedSandbox();

/** The suite cannot send a token. This adds one, and leaves Host and Origin as they came. */
async function signedInAs(user: string) {
  const authorization = `Bearer ${await sandbox.token(user)}`;
  const proxy = createServer((incoming, outgoing) => {
    const options = {
      path: incoming.url,
      method: incoming.method,
      headers: { ...incoming.headers, authorization },
    };
    incoming.pipe(
      request(sandbox.url, options, (answer) =>
        answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)),
      ),
    );
  });
  onTestFinished(() => proxy.close().closeAllConnections());
  return `http://127.0.0.1:${await bind(proxy, { host: "127.0.0.1", port: 0 })}`;
}

describe.each(["calendar", "oversight", "inbox"] as const)("%s", (endpoint) => {
  test.each(SCENARIOS)("passes %s", async (scenario) => {
    const url = (await signedInAs(USERS[endpoint])) + PATHS[endpoint];
    expect(await run(CONFORMANCE, "server", "--url", url, "--scenario", scenario)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/),
    });
  });
});
