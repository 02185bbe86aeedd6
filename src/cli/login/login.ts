import { decodeJwt } from "jose";
import open from "open";
import { agentToken, keepSignIn } from "../../operator/sign-in.ts";
import { byDeviceCode } from "../../server/auth/public-client.ts";
import { type ConfigOptions, type ReportOptions, withRuntime } from "../options.ts";
import { print, printable, printJson } from "../output.ts";
import { signInByBrowser } from "./browser.ts";

interface LoginOptions extends ConfigOptions {
  readonly deviceCode?: boolean;
  readonly open: boolean;
}

export async function login(options: LoginOptions): Promise<void> {
  async function showAddress(url: string): Promise<void> {
    await print(`Sign in at ${url}`);
    // The address is on the screen, so a host with no browser loses nothing.
    if (options.open) (await open(url).catch(() => undefined))?.on("error", () => {});
  }
  const showCode = (url: string, code: string): Promise<void> =>
    print(printable(`Open ${url} and enter the code ${code}`));

  const { accessToken } = await withRuntime(options, async (runtime) => {
    const signIn = await (options.deviceCode
      ? byDeviceCode(runtime.config.entra, runtime.network, showCode)
      : signInByBrowser(runtime, showAddress));
    await keepSignIn(runtime, signIn);
    return signIn;
  });
  const { preferred_username, upn, oid } = decodeJwt(accessToken);
  await print(
    printable(`Signed in as ${String(preferred_username ?? upn ?? oid)}. The sign-in is stored, encrypted.`),
  );
}

export async function token(options: ReportOptions & { readonly header?: boolean }): Promise<void> {
  const { assertion, expiresAt } = await withRuntime(options, agentToken);
  if (options.header) return printJson({ Authorization: `Bearer ${assertion}` });
  await (options.json ? printJson({ token: assertion, expiresAt: new Date(expiresAt) }) : print(assertion));
}
