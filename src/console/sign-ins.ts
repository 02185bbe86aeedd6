import { randomBytes } from "node:crypto";
import { decodeJwt } from "jose";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { refused } from "../../domain/tool-error.ts";
import type { ConsoleConfig } from "../config/console.ts";
import { OPERATOR_ROLE } from "../server/auth/admission.ts";
import type { Caller } from "../server/auth/caller.ts";
import { SignInNeeded } from "../server/auth/challenge.ts";
import { byBrowser, refreshed } from "../server/auth/public-client.ts";
import { runCommand } from "../server/gate/command.ts";
import type { Runtime } from "../server/runtime.ts";
import { addSignIn, readSignIn, removeSignIn, renewSignIn } from "../store/console/sign-ins.ts";

export const ATTEMPT_MS = 600_000;
const HOUR_MS = 3_600_000;
/** A withdrawn role or a disabled account takes effect at renewal, so tokens are renewed long before expiry. */
const RENEW_AFTER_MS = 600_000;

/** A sign-in that is waiting for Entra's redirect. The browser keeps it, encrypted. */
const attempt = z.strictObject({
  state: z.string(),
  verifier: z.string(),
  page: z.string(),
  until: z.number(),
});

const profile = z.object({
  name: z.string().optional(),
  preferred_username: z.string().optional(),
  upn: z.string().optional(),
});

export interface Person {
  readonly caller: Caller;
  readonly name: string;
  readonly address: string;
  readonly isOperator: boolean;
}

/** Entra's tokens stay on the server. A browser holds only a random secret that names them. */
export interface SignIns {
  /** `claims` is what Entra asked for when it refused an earlier sign-in as too weak. */
  readonly begin: (
    page: string,
    claims: string | undefined,
  ) => Promise<{ readonly url: string; readonly sealedAttempt: string }>;
  readonly finish: (
    query: string,
    sealedAttempt: string | undefined,
  ) => Promise<{ readonly secret: string; readonly page: string }>;
  readonly personFor: (secret: string | undefined) => Promise<Person>;
  readonly end: (secret: string, person: Person) => Promise<void>;
}

const random = (): string => randomBytes(32).toString("base64url");

function signedOut(): SignInNeeded {
  return new SignInNeeded("signed_out", "Sign in to the console. It accepts no bearer token.", {});
}

export function signIns(runtime: Runtime, settings: ConsoleConfig, redirectUri: string): SignIns {
  const { config, network, store } = runtime;
  const entra = { ...config.entra, signInClientId: settings.clientId, scope: settings.scope };

  // A page's requests come together, and share one renewal. So do those that follow an outage.
  const renewals = new LRUCache<string, Promise<string | undefined>, string>({
    max: 1_000,
    ttl: 30_000,
    async memoMethod(refreshToken, _stale, { context: secret }) {
      const tokens = await refreshed(entra, network, refreshToken);
      await (tokens ? renewSignIn(store, secret, tokens) : removeSignIn(store, secret));
      return tokens?.accessToken;
    },
  });

  async function currentToken(secret: string): Promise<string | undefined> {
    const tokens = await readSignIn(store, secret);
    if (tokens === undefined) return undefined;
    const { iat = 0, exp = 0 } = decodeJwt(tokens.accessToken);
    const now = Date.now();
    if (now < Math.min(iat * 1000 + RENEW_AFTER_MS, exp * 1000)) return tokens.accessToken;
    return renewals.memo(tokens.refreshToken, { context: secret }).catch((outage: unknown) => {
      if (now < exp * 1000) return tokens.accessToken;
      throw outage;
    });
  }

  async function personOf(token: string): Promise<Person> {
    const caller = await runtime.verifyToken(token);
    if (caller.appId !== settings.clientId || !caller.scopes.includes(settings.scope)) throw signedOut();
    const { name, preferred_username, upn } = profile.parse(decodeJwt(token));
    const address = preferred_username ?? upn ?? caller.id;
    return { caller, name: name ?? address, address, isOperator: caller.roles.includes(OPERATOR_ROLE) };
  }

  return {
    async begin(page, claims) {
      const [state, verifier] = [random(), random()];
      const { url } = await byBrowser(entra, network, redirectUri, state, verifier);
      const target = new URL(
        (settings.authorityHost ?? entra.authorityHost) + url.slice(entra.authorityHost.length),
      );
      if (claims !== undefined) target.searchParams.set("claims", Buffer.from(claims, "base64").toString());
      return {
        url: target.href,
        sealedAttempt: await store.keys.seal({ state, verifier, page, until: Date.now() + ATTEMPT_MS }),
      };
    },

    async finish(query, sealedAttempt = "") {
      const started = attempt.safeParse(await store.keys.unseal(sealedAttempt).catch(() => undefined)).data;
      if (started === undefined || started.until < Date.now()) {
        throw refused("sign_in_stale", "The sign-in took too long, or began in another browser.");
      }
      const { finish } = await byBrowser(entra, network, redirectUri, started.state, started.verifier);
      const tokens = await finish(new URL(redirectUri + query));
      const { caller, isOperator } = await personOf(tokens.accessToken);

      const secret = random();
      const until = new Date(Date.now() + settings.signInHours * HOUR_MS);
      const command = { name: "sign-in", writes: false, arguments: { isOperator } };
      await runCommand({ ...runtime, operator: caller }, command, () =>
        addSignIn(store, secret, tokens, until),
      );
      return { secret, page: started.page };
    },

    async personFor(secret) {
      const token = secret === undefined ? undefined : await currentToken(secret);
      if (token === undefined) throw signedOut();
      return personOf(token);
    },

    end: (secret, { caller }) =>
      runCommand({ ...runtime, operator: caller }, { name: "sign-out", writes: false }, () =>
        removeSignIn(store, secret),
      ),
  };
}
