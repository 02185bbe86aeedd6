import { decodeJwt } from "jose";
import { refused, ToolError } from "../../../domain/tool-error.ts";
import type { Config } from "../../config/schema.ts";
import type { Network } from "../../microsoft/network.ts";
import { readSetting, replaceSetting, saveSetting } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";

/** A token is renewed this long before it expires, so that none runs out during a call. */
const RENEW_EARLY_MS = 300_000;
/** A policy change can end a refusal without a new sign-in, so a refused renewal is retried after this. */
const RETRY_REFUSAL_MS = 60_000;

/** What `gatehouse login` stores, encrypted. */
export interface SignIn {
  readonly refreshToken: string;
  /** For this server's API, as any other caller's is. */
  readonly accessToken?: string;
}

export function signInExpired(): ToolError {
  return refused(
    "sign_in_expired",
    'Entra no longer accepts the stored sign-in, so unattended work is paused. Run "gatehouse login".',
  );
}

export async function saveSignIn(store: Store, signIn: SignIn): Promise<void> {
  await saveSetting(store, "sign_in", await store.keys.seal(signIn));
  await saveSetting(store, "signed_in_at", new Date().toISOString());
}

/** Returns an access token. The store is read each time, so a new sign-in applies at once in every process. */
export function storedSignIn(
  entra: Config["entra"],
  store: Store,
  network: Network,
): (want?: "fresh") => Promise<string> {
  let renewal: { of: string; token: Promise<string>; until: number } | undefined;

  async function renew(sealed: string, { refreshToken }: SignIn): Promise<string> {
    const renewed = await (await import("./public-client.ts")).refreshed(entra, network, refreshToken);
    if (renewed === undefined) throw signInExpired();
    await replaceSetting(store, "sign_in", sealed, await store.keys.seal(renewed));
    return renewed.accessToken;
  }

  return async (want) => {
    const sealed = await readSetting(store, "sign_in");
    if (sealed === undefined) {
      throw refused("not_signed_in", 'No sign-in is stored for the mailbox. Run "gatehouse login".');
    }
    const signIn = await store.keys.unseal<SignIn>(sealed);
    if (!want && signIn.accessToken && remainingMs(signIn.accessToken) > RENEW_EARLY_MS)
      return signIn.accessToken;

    if (renewal?.of !== sealed || renewal.until < performance.now()) {
      renewal = { of: sealed, token: renew(sealed, signIn), until: performance.now() + RETRY_REFUSAL_MS };
      // An outage, unlike a refusal, is not remembered.
      renewal.token.catch((error: unknown) => {
        if (!needsLogin(error)) renewal = undefined;
      });
    }
    return renewal.token;
  };
}

/** Whether only `gatehouse login` can fix this. */
export function needsLogin(error: unknown): error is ToolError {
  return error instanceof ToolError && (error.code === "sign_in_expired" || error.code === "not_signed_in");
}

function remainingMs(token: string): number {
  return (decodeJwt(token).exp ?? 0) * 1000 - Date.now();
}
