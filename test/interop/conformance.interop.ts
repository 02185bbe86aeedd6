import { describe, expect, test } from "vitest";
import { PATHS, sharedSandbox } from "../support/sandbox.ts";
import { CONFORMANCE } from "./programs.mjs";
import { run, signedInAs, USERS } from "./run.ts";

/** The others need the suite's own tools or resources, or prompts, logging or streams, which Gatehouse does not offer. */
const SCENARIOS = ["server-initialize", "ping", "tools-list", "resources-list", "dns-rebinding-protection"];

const sandbox = sharedSandbox();

describe.each(["calendar", "oversight", "inbox"] as const)("%s", (endpoint) => {
  test.each(SCENARIOS)("passes %s", async (scenario) => {
    const url = (await signedInAs(sandbox, USERS[endpoint])) + PATHS[endpoint];
    expect(await run(CONFORMANCE, "server", "--url", url, "--scenario", scenario)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/),
    });
  });
});
