import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { bind } from "../../src/bind.ts";
import { sharedBrowser } from "../browser/browser.ts";
import { plusDays } from "../contracts/rows.ts";
import { PATHS, sharedSandbox } from "../support/sandbox.ts";
import { scratchFolder } from "../support/scratch.ts";
import { INSPECTOR, NODE_24 } from "./programs.mjs";
import { signedInAs } from "./run.ts";

/** Both widgets in Inspector's web client, on the sample tenant. SCREENSHOTS names a folder to save them in. */

const sandbox = sharedSandbox();
const { openUrl } = sharedBrowser(sandbox);

async function freePort() {
  const server = createServer();
  const port = await bind(server, { host: "127.0.0.1", port: 0 });
  await once(server.close(), "close");
  return String(port);
}

async function startInspector(token: string) {
  const env = {
    HOME: scratchFolder(),
    HOST: "127.0.0.1",
    CLIENT_PORT: await freePort(),
    MCP_SANDBOX_PORT: await freePort(),
    MCP_APP_ORIGIN_PORT: await freePort(),
    MCP_AUTO_OPEN_ENABLED: "false",
    MCP_INSPECTOR_API_TOKEN: token,
    MCP_INSPECTOR_SECRET_STORE: "memory",
  };
  const inspector = spawn(NODE_24, [INSPECTOR, "--web"], { env, stdio: ["ignore", "ignore", "inherit"] });
  const exited = once(inspector, "exit");
  onTestFinished(async () => {
    inspector.kill();
    await exited;
  });
  const url = `http://127.0.0.1:${env.CLIENT_PORT}`;
  await vi.waitFor(() => fetch(url), { timeout: 60_000, interval: 200 });
  return url;
}

test("Inspector draws both widgets, in light and in dark", async () => {
  const token = randomUUID();
  const inspector = await startInspector(token);
  const serverUrl = (await signedInAs(sandbox, "hr")) + PATHS.oversight;
  const { today, contracts } = await (await sandbox.connect("oversight", "hr")).call("get_contract_health");
  const { id: contractId } = contracts.find(({ attention }) => attention.join().includes("days run out"));
  const period = { from: plusDays(today, -60), to: plusDays(today, 20) };

  for (const [openApp, input, drawn] of [
    ["get_calendar", { contractId, ...period }, "table.month"],
    ["get_contract_health", { contractId }, ".chart path.used"],
  ] as const) {
    for (const colorScheme of ["light", "dark"] as const) {
      const appArgs = Buffer.from(JSON.stringify(input)).toString("base64url");
      const link = { serverUrl, transport: "http", openApp, appArgs, autoConnect: token, autoOpen: token };
      const viewport = { width: 1700, height: 900 };
      const page = await openUrl(`${inspector}/?${new URLSearchParams(link).toString()}`, {
        colorScheme,
        viewport,
      });
      await page.locator('[data-app-status="ready"]').waitFor();
      const widget = page.frames().at(-1)!;
      await widget.locator(drawn).waitFor();
      expect(await widget.evaluate("document.documentElement.dataset.theme")).toBe(colorScheme);
      const folder = process.env.SCREENSHOTS;
      if (folder) await page.screenshot({ path: join(folder, `${openApp}-${colorScheme}.png`) });
      await page.close();
    }
  }
});
