import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import type { Sandbox } from "../support/sandbox.ts";

const OFFLINE = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

function chromiumPath() {
  const onPath = process.env.PATH?.split(delimiter).map((folder) => join(folder, "chromium"));
  const path = process.env.CHROMIUM ?? onPath?.find((file) => existsSync(file));
  if (path === undefined) throw new Error("Install Chromium, or name its program in CHROMIUM.");
  return path;
}

/** One Chromium for the file. Each visit fails its test on a script error, a policy violation or a remote request. */
export function sharedBrowser(sandbox: Sandbox) {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: chromiumPath(), args: OFFLINE });
  });
  afterAll(() => browser.close());

  async function openUrl(url: string, options: BrowserContextOptions = {}) {
    const context = await browser.newContext({
      viewport: { width: 1280, height: 800 },
      locale: "en-GB",
      ...options,
    });
    const faults: string[] = [];
    await context.route(
      ({ hostname }) => !["127.0.0.1", "localhost"].includes(hostname),
      (route) => {
        faults.push(`requested ${route.request().url()}`);
        return route.abort();
      },
    );
    const page = await context.newPage();
    page.on("pageerror", (error) => faults.push(error.message));
    page.on(
      "console",
      (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()),
    );
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  }

  const open = (path: string, options?: BrowserContextOptions) =>
    openUrl(`${sandbox.url}/console${path}`, options);

  async function visit(user: string, path: string, options?: BrowserContextOptions) {
    const page = await open(path, options);
    await page.getByRole("link", { name: "Sign in with Microsoft" }).click();
    await page.getByRole("button", { name: `${user}@contoso.example` }).click();
    await page.getByRole("navigation").waitFor();
    return page;
  }

  return { open, openUrl, visit };
}

export const button = (within: Pick<Page, "getByRole">, name: string) =>
  within.getByRole("button", { name, exact: true });

export const goTo = (page: Page, name: string) =>
  page.getByRole("navigation").getByRole("link", { name }).click();

export const textOf = (locator: Locator) => () => locator.innerText();
