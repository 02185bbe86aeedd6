import { ToolError } from "../../../domain/tool-error.ts";
import type { Config } from "../../config/schema.ts";
import type { Network } from "../../microsoft/network.ts";
import type { Session, TokenSource } from "../../microsoft/session.ts";
import type { Store } from "../../store/store.ts";
import { admitStoredSignIn } from "./admission.ts";
import type { Caller } from "./caller.ts";
import { SignInNeeded } from "./challenge.ts";
import type { Credentials } from "./credentials.ts";
import { needsLogin, signInExpired, storedSignIn } from "./sign-in.ts";
import { tokenVerifier } from "./verify.ts";

/** Keeps a queue of paused runs from each asking Entra the same question. */
const REMEMBER_REFUSAL_MS = 10_000;

/** Who acts on the mailbox when nobody is present. A lapsed sign-in never falls back to the server's identity. */
export interface Unattended extends Pick<Session, "identity" | "tokens"> {
  readonly caller: () => Promise<Caller>;
  /** The caller, once Entra has shown that it will let them reach Graph. */
  readonly prove: () => Promise<Caller>;
}

export function unattended(
  config: Config,
  store: Store,
  network: Network,
  credentials: Credentials,
): Unattended {
  const actor =
    config.automation.identity === "service"
      ? service(config, credentials.service)
      : mailboxOperator(config, store, network, credentials);
  return { ...actor, prove: () => actor.tokens.tokenFor(config.microsoft.graphUrl).then(actor.caller) };
}

function service({ entra: { clientId } }: Config, tokens: TokenSource): Omit<Unattended, "prove"> {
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

function mailboxOperator(
  config: Config,
  store: Store,
  network: Network,
  credentials: Credentials,
): Omit<Unattended, "prove"> {
  const accessToken = storedSignIn(config.entra, store, network);
  const verify = tokenVerifier(config.entra, network);
  let latest: Caller | undefined;
  let refusal: { assertion: string; error: ToolError; until: number } | undefined;

  // The stored token passes the checks that any caller's does, so taking the role away stops the work.
  async function caller(): Promise<Caller> {
    try {
      const operator = await verify(await accessToken());
      admitStoredSignIn(operator, config);
      latest = operator;
      return operator;
    } catch (error) {
      throw asLapse(error);
    }
  }

  async function tokenFor(resource: string): Promise<string> {
    const operator = await caller();
    if (refusal?.assertion === operator.assertion && refusal.until > Date.now()) throw refusal.error;
    try {
      return await credentials.of(operator).tokenFor(resource);
    } catch (cause) {
      const error = asLapse(cause);
      if (needsLogin(error))
        refusal = { assertion: operator.assertion, error, until: Date.now() + REMEMBER_REFUSAL_MS };
      throw error;
    }
  }

  return {
    identity: "user",
    caller,
    tokens: { tokenFor, forget: () => latest && credentials.of(latest).forget() },
  };
}

/** There is no client to send a challenge to, so whatever stops the sign-in is the operator's to cure. */
function asLapse(error: unknown): unknown {
  const isLapse = error instanceof SignInNeeded || (error instanceof ToolError && error.code === "forbidden");
  return isLapse ? Object.assign(signInExpired(), { cause: error }) : error;
}
