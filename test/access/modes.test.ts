import fc from "fast-check";
import { expect, test } from "vitest";
import { effectiveMode, MODES, POLICIES } from "../../domain/access/modes.ts";
import { CONNECTORS } from "../../endpoints/index.ts";

const NOTHING_SET = { connectors: {}, tools: {} };
const named = (name: string) => CONNECTORS.find((connector) => connector.name === name)!;
const looseness = { no_access: 0, ask: 1, allow: 2 };

test.each([
  ["calendar", true, "allow"],
  ["contracts", true, "allow"],
  ["workspace", true, "allow"],
  ["mail", true, "no_access"],
  ["mail", false, "no_access"],
] as const)("by default, %s (writes: %s) is %s", (connector, writes, mode) => {
  expect(effectiveMode({ name: "tool", connector: named(connector), writes }, NOTHING_SET).mode).toBe(mode);
});

test("granting a mail tool still leaves its sends to an operator", () => {
  const grants = { connectors: {}, tools: { tool: "allow" } } as const;
  expect(effectiveMode({ name: "tool", connector: named("mail"), writes: true }, grants)).toEqual({
    mode: "ask",
    decidedBy: "connector",
  });
  expect(effectiveMode({ name: "tool", connector: named("mail"), writes: false }, grants).mode).toBe("allow");
});

const mode = fc.constantFrom(...MODES);
const policy = fc.constantFrom(...POLICIES);
const action = fc.record({
  name: fc.constant("tool"),
  connector: fc.constantFrom(...CONNECTORS),
  writes: fc.boolean(),
});
const grants = (connector: string, settings: any) => ({
  connectors: { [connector]: settings.policy },
  tools: { tool: settings.mode },
});
const settings = fc.record({ mode, policy });

test("the effective mode is the strictest of the agent's, the connector's and the run's", () => {
  fc.assert(
    fc.property(action, settings, fc.option(mode, { nil: undefined }), (tool, set, limit) => {
      const live = grants(tool.connector.name, set);
      const ceiling = { disabled: 0, approval_required: tool.writes ? 1 : 2, autonomous: 2 }[set.policy];
      const run = limit && { snapshot: live, limits: { tool: limit } };
      expect(looseness[effectiveMode(tool, live, run).mode]).toBe(
        Math.min(looseness[set.mode], ceiling, looseness[limit ?? "allow"]),
      );
    }),
    { seed: 1, numRuns: 1_000 },
  );
});

test("a run keeps its snapshot through every later edit but the disabling of a connector", () => {
  fc.assert(
    fc.property(action, settings, settings, (tool, atStart, later) => {
      const snapshot = grants(tool.connector.name, atStart);
      const during = effectiveMode(tool, grants(tool.connector.name, later), {
        snapshot,
        limits: { tool: "allow" },
      });
      expect(during.mode).toBe(
        later.policy === "disabled" ? "no_access" : effectiveMode(tool, snapshot).mode,
      );
    }),
    { seed: 2, numRuns: 1_000 },
  );
});

test("a tool that a run's limits leave out is out of reach", () => {
  const run = { snapshot: NOTHING_SET, limits: {} };
  expect(
    effectiveMode({ name: "tool", connector: named("workspace"), writes: false }, NOTHING_SET, run),
  ).toEqual({
    mode: "no_access",
    decidedBy: "run",
  });
});
