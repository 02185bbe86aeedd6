import { ToolError } from "../../../domain/tool-error.ts";
import type { Config } from "../../config/schema.ts";
import type { Identity, TokenSource } from "../../microsoft/session.ts";
import type { Runtime } from "../runtime.ts";
import type { Caller } from "./caller.ts";
import { admitStoredSignIn } from "./caller.ts";
import { SignInNeeded } from "./challenge.ts";
import { needsLogin, signInExpired, storedSignIn } from "./sign-in.ts";

/** Keeps a queue of paused runs from each asking Entra the same question. */
const REMEMBER_REFUSAL_MS = 10_000;

/** The identity of unattended work in the mailbox. An expired sign-in never falls back to the server's identity. */
export interface Unattended extends Identity {
  readonly caller: () => Promise<Caller>;
  /** Like `caller`, but first checks that Entra issues a Graph token. */
  readonly prove: () => Promise<Caller>;
}

type Account = Omit<Unattended, "prove">;
type Parts = Pick<Runtime, "config" | "store" | "network" | "credentials" | "verifyToken">;

export function unattended(parts: Parts): Unattended {
  const { config, credentials } = parts;
  const actor =
    config.automation.identity === "service" ? service(config, credentials.service) : mailboxOperator(parts);
  return { ...actor, prove: () => actor.tokens.tokenFor(config.microsoft.graphUrl).then(actor.caller) };
}

function service({ entra: { clientId } }: Config, tokens: TokenSource): Account {
  const caller: Caller = {
    kind: "service",
    id: clientId,
    appId: clientId,
    tokenId: null,
    scopes: [],
    roles: [],
    assertion: "",
    expiresAt: Number.POSITIVE_INFINITY,
  };
  return { identity: "service", tokens, caller: async () => caller };
}

function mailboxOperator(parts: Parts): Account {
  const { config, store, network, credentials, verifyToken } = parts;
  const accessToken = storedSignIn(config.entra, store, network);
  let latest: Caller | undefined;
  let refusal: { assertion: string; error: ToolError; until: number } | undefined;

  // The stored token is checked like any caller's, so removing the role stops the work.
  async function caller(): Promise<Caller> {
    try {
      const operator = await verifyToken(await accessToken());
      admitStoredSignIn(operator, config);
      latest = operator;
      return operator;
    } catch (error) {
      throw asSignInExpired(error);
    }
  }

  async function tokenFor(resource: string): Promise<string> {
    const operator = await caller();
    if (refusal?.assertion === operator.assertion && refusal.until > performance.now()) throw refusal.error;
    try {
      return await credentials.of(operator).tokenFor(resource);
    } catch (cause) {
      const error = asSignInExpired(cause);
      if (needsLogin(error))
        refusal = { assertion: operator.assertion, error, until: performance.now() + REMEMBER_REFUSAL_MS };
      throw error;
    }
  }

  return {
    identity: "user",
    caller,
    tokens: { tokenFor, forget: () => latest && credentials.of(latest).forget() },
  };
}

/** Unattended work has no client to send a challenge to, so the operator is told to sign in again. */
function asSignInExpired(error: unknown): unknown {
  const needsSignIn =
    error instanceof SignInNeeded || (error instanceof ToolError && error.code === "forbidden");
  return needsSignIn ? Object.assign(signInExpired(), { cause: error }) : error;
}
