import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AppManifestUtils } from "@microsoft/app-manifest";
import { strFromU8 } from "fflate";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { ENDPOINTS } from "../../endpoints/index.ts";
import { PATHS, sharedSandbox } from "../support/sandbox.ts";
import { build, PROJECT, projectFile, SKILLS, ZIPS } from "./zips.ts";

const LIBRARY = "https://contoso.example/sites/contracts/Contract%20Documents";

const SERVER_WORDS = new Set(
  ["endpoints", "domain/contracts", "src/server/gate"]
    .flatMap((folder) => readdirSync(join(PROJECT, folder), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .flatMap((file) => readFileSync(join(file.parentPath, file.name), "utf8").split(/\W+/)),
);

const sandbox = sharedSandbox({ config: { contracts: { documentLibrary: LIBRARY } } });
let zips: Record<string, any>;

beforeAll(async () => void ({ zips } = await build(sandbox)));

describe("against Microsoft's schemas", () => {
  // The validator downloads any schema that it does not ship with.
  const download = vi.fn<typeof fetch>(() => Promise.reject(new Error("No network in tests")));
  beforeAll(() => void vi.stubGlobal("fetch", download));
  afterAll(() => void vi.unstubAllGlobals());

  /** Microsoft's package has no schema 1.9, so such an agent is checked as 1.8 and its skills are checked apart. */
  const as18 = ({ agent_skills: _skills, ...agent }) => ({
    ...agent,
    $schema: agent.$schema.replace("v1.9", "v1.8"),
    version: "v1.8",
  });

  test.each(ZIPS)("%s is valid, with no network", async (name) => {
    const { app, agent, plugin } = zips[name];
    for (const manifest of [app, name.endsWith("skills") ? as18(agent) : agent, plugin]) {
      expect(await AppManifestUtils.validateAgainstSchema(manifest)).toEqual([]);
      expect(await AppManifestUtils.validateAgainstSchema({ ...manifest, stray: 1 })).not.toEqual([]);
    }
    expect(download).not.toHaveBeenCalled();
  });
});

describe.each(ZIPS)("%s", (name) => {
  const [endpoint, user, other] =
    name === "contract-calendar"
      ? (["calendar", "contractor", "Contract Oversight"] as const)
      : (["oversight", "manager", "Contract Calendar"] as const);

  test("pins exactly the tools that the server lists", async () => {
    const { tools } = await sandbox.connect(endpoint, user);
    const names = tools.map((tool) => tool.name);
    const { functions, runtimes } = zips[name].plugin;
    expect(runtimes).toHaveLength(1);
    expect(runtimes[0].spec).toEqual({ url: sandbox.url + PATHS[endpoint], mcp_tool_description: { tools } });
    expect(runtimes[0].run_for_functions).toEqual(names);
    expect(functions.map((each) => each.name)).toEqual(names);
    expect(names.length).toBeLessThanOrEqual(10);
  });

  test("asks before each write, in the tool's own words", () => {
    const { tools } = ENDPOINTS.find(({ path }) => path === PATHS[endpoint])!;
    const asked = zips[name].plugin.functions.map((each) => each.capabilities.confirmation?.body);
    expect(asked).toEqual(tools.map((tool) => tool.write?.confirmation));
    expect(asked.filter(Boolean)).toHaveLength(endpoint === "calendar" ? 2 : 1);
  });

  test("makes each contract a citation with a link", () => {
    const { capabilities } = zips[name].plugin.functions.find((each) => each.name === "list_contracts");
    expect(capabilities.response_semantics).toEqual({
      data_path: "$.contracts",
      properties: { title: "$.contractCode", url: "$.url" },
    });
  });

  test("keeps within Copilot's limits", () => {
    const { agent, plugin, bytes } = zips[name];
    expect(agent.instructions.length).toBeLessThanOrEqual(8_000);
    expect(plugin.name_for_human.length).toBeLessThanOrEqual(20);
    expect(plugin.description_for_human.length).toBeLessThanOrEqual(100);
    expect(plugin.description_for_model.length).toBeLessThanOrEqual(2_048);
    expect(bytes.length).toBeLessThan(10_000_000);
  });

  test("says what it cannot do, and names the other agent", () => {
    for (const text of [zips[name].agent.instructions, zips[name].agent.description]) {
      expect(text).toContain("cannot");
      expect(text).toContain(other);
    }
  });

  function termsTold() {
    const { agent, files } = zips[name];
    const skills = Object.keys(files).filter((file) => file.endsWith(".md"));
    const told = [agent.instructions, ...skills.map((file) => strFromU8(files[file]))].join("\n");
    return [...told.matchAll(/`(\w+)`/g)].map(([, term]) => term!);
  }

  test("uses no field or code that the server's source lacks", () => {
    expect(termsTold().length).toBeGreaterThan(20);
    expect(termsTold().filter((term) => !SERVER_WORDS.has(term))).toEqual([]);
  });

  test("tells the model of all its tools, and of no other agent's", () => {
    const { plugin } = zips[name];
    const everyTool = new Set(ENDPOINTS.flatMap(({ tools }) => tools.map((tool) => tool.name)));
    const named = [...everyTool].filter((tool) => termsTold().includes(tool));
    expect(named.sort()).toEqual(plugin.functions.map((each) => each.name).sort());
  });

  test("has icons of the right sizes", () => {
    const { app, files } = zips[name];
    const size = (file) => [16, 20].map((offset) => Buffer.from(files[file]).readUInt32BE(offset));
    expect([size(app.icons.color), size(app.icons.outline)]).toEqual([
      [192, 192],
      [32, 32],
    ]);
  });

  test("may search the configured library only if it is the oversight agent", () => {
    const { capabilities, instructions } = zips[name].agent;
    const knowledge = [{ name: "OneDriveAndSharePoint", items_by_url: [{ url: LIBRARY }] }];
    expect(capabilities).toEqual(endpoint === "oversight" ? knowledge : undefined);
    expect(instructions.includes("SharePoint library")).toBe(endpoint === "oversight");
  });
});

describe("skills", () => {
  test("only the skills flavour declares and holds them", () => {
    const [calendar, skills, plain] = ZIPS.map((name) => zips[name]);
    const base = ["manifest.json", "declarativeAgent.json", "ai-plugin.json", "color.png", "outline.png"];
    expect(skills.agent).toMatchObject({ version: "v1.9", $schema: expect.stringContaining("/v1.9/") });
    expect(skills.agent.agent_skills).toEqual(SKILLS.map((skill) => ({ folder: `skills/${skill}` })));
    expect(Object.keys(skills.files)).toEqual([
      ...base,
      ...SKILLS.map((skill) => `skills/${skill}/SKILL.md`),
    ]);
    for (const { files } of [calendar, plain]) expect(Object.keys(files)).toEqual(base);
    expect(plain.app).toEqual(skills.app);
    expect(calendar.app.id).not.toBe(skills.app.id);
  });

  test.each(SKILLS)("%s travels whole, credited and within its limits", async (skill) => {
    const text = strFromU8(zips["contract-oversight-skills"].files[`skills/${skill}/SKILL.md`]);
    expect(text).toBe((await projectFile("skills", skill, "SKILL.md")).replaceAll("\r\n", "\n"));
    expect(text.length).toBeLessThan(20_000);

    const { name, description, license } = parse(text.split("---\n")[1]!);
    expect(name).toBe(skill);
    expect(description.length).toBeLessThanOrEqual(1_024);
    const [, ...credits] = /Adapted from (.+), in (\S+) \(MIT, (.+)\)/.exec(license)!;
    for (const credit of credits) expect(await projectFile("NOTICE")).toContain(credit);

    const essentials = text.split("## Essentials")[1]!.split("\n## ")[0]!.trim();
    expect(essentials).toMatch(/^1\. Call/);
    expect(zips["contract-oversight-plain"].agent.instructions).toContain(essentials);
  });
});
