import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { connectMcp } from "../../src/server/mcp.ts";
import { ZIPS } from "../copilot/zips.ts";
import { scratchFolder } from "../support/scratch.ts";

const CHECKOUT = process.cwd();
// Both installs go to one folder, so that the second finds the SQLite driver compiled.
const project = mkdtempSync(join(tmpdir(), "gatehouse-installed-"));
const installed = join(project, "node_modules/m365-gatehouse");
const gatehouse = join(project, "node_modules/.bin/gatehouse");
afterAll(() => rmSync(project, { recursive: true, force: true }));

const run = async (cwd: string, program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { cwd, maxBuffer: 2 ** 26 })).stdout;

async function tarball() {
  await run(CHECKOUT, "npm", "pack", "--pack-destination", project);
  return `./${readdirSync(project).find((name) => name.endsWith(".tgz"))}`;
}

/** What is committed, not what is in the working tree. */
async function gitUrl() {
  const commit = (await run(CHECKOUT, "git", "rev-parse", "HEAD")).trim();
  return `git+${pathToFileURL(CHECKOUT).href}#${commit}`;
}

async function startSandbox(): Promise<{ url: string; control: string; config: string }> {
  const child = spawn(gatehouse, ["sandbox", "--port", "0", "--json"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), exited]);
  return JSON.parse(line);
}

describe.each([
  ["a tarball", tarball],
  ["a git URL", gitUrl],
])("installed from %s", (_, source) => {
  beforeAll(async () => {
    // Were the link left, npm would not make the new command executable.
    for (const path of [installed, gatehouse]) rmSync(path, { recursive: true, force: true });
    writeFileSync(
      join(project, "package.json"),
      JSON.stringify({ allowScripts: { "better-sqlite3": true } }),
    );
    await run(project, "npm", "install", "--no-audit", "--no-fund", await source());
  });

  test("it holds only what users need", () => {
    const files = readdirSync(installed, { recursive: true, encoding: "utf8" }).filter(
      (file) => !file.startsWith("node_modules"),
    );
    expect(files.filter((file) => !file.includes("/")).sort()).toEqual(
      "CHANGELOG.md LICENSE NOTICE README.md appPackage deploy dist docs m365agents.yml package.json scenarios skills".split(
        " ",
      ),
    );
    expect(
      files.filter((file) => /\.(tsx?|map|tsbuildinfo|zip)$|^dist\/(test|bench|src\/docs)/.test(file)),
    ).toEqual([]);
  });

  test("the demo runs to its end", async () => {
    expect(await run(scratchFolder(), gatehouse, "demo")).toMatch(
      /book_days.*ada@fabrikam\.example.*is intact/s,
    );
  });

  test("the console's page and all that it names are served, and its API asks for a sign-in", async () => {
    const { url } = await startSandbox();
    const page = await (await fetch(`${url}/console`)).text();
    const assets = page.match(/\/console\/assets\/[^"]+/g) ?? [];
    expect(assets).toEqual(
      expect.arrayContaining([expect.stringMatching(/\.js$/), expect.stringMatching(/\.css$/)]),
    );
    for (const asset of assets) expect([asset, (await fetch(url + asset)).status]).toEqual([asset, 200]);
    expect((await fetch(`${url}/console/api/approvals`)).status).toBe(401);
  });

  test("both widgets are served, each as one page", async () => {
    const { url, control } = await startSandbox();
    const { token } = await (
      await fetch(`${control}/token`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ user: "manager@contoso.example" }),
      })
    ).json();
    const client = await connectMcp(`${url}/mcp/oversight`, token);
    onTestFinished(() => client.close());
    const { resources } = await client.listResources();
    expect(resources).toHaveLength(2);
    for (const { uri } of resources) {
      const { contents } = await client.readResource({ uri });
      expect(contents).toMatchObject([
        { text: expect.stringMatching(/<style>.+ui\/initialize.+<\/html>$/s) },
      ]);
    }
  });

  test("the Copilot packages are built", async () => {
    const out = scratchFolder();
    await run(out, gatehouse, "package", "--config", (await startSandbox()).config, "--out", ".");
    expect(readdirSync(out)).toEqual(expect.arrayContaining(ZIPS.map((name) => `${name}.zip`)));
  });
});
