import { expect, test } from "vitest";
import { actionOf } from "../../endpoints/endpoint.ts";
import { CONNECTORS, ENDPOINTS } from "../../endpoints/index.ts";
import { configSchema } from "../../src/config/schema.ts";

test.each([
  ["endpoint name", ENDPOINTS.map(({ name }) => name)],
  ["path", ENDPOINTS.map(({ path }) => path)],
  ["connector name", CONNECTORS.map(({ name }) => name)],
  // Modes are stored by a tool's name, so only a tool that endpoints share may repeat one.
  ["tool name", [...new Set(ENDPOINTS.flatMap(({ tools }) => tools))].map(({ name }) => name)],
])("no %s is declared twice", (_what, names) => {
  expect(names).toEqual([...new Set(names)]);
});

test.each(ENDPOINTS)("$name has its own settings, and a connector for each tool", (endpoint) => {
  const sections: any = configSchema({ directory: ".", env: {} }).shape;
  expect(sections[endpoint.settings.key].unwrap()).toBe(endpoint.settings.schema);
  for (const tool of endpoint.tools) expect(CONNECTORS).toContain(actionOf(endpoint, tool).connector);
});
