import { LRUCache } from "lru-cache";
import type { Config } from "../../config/schema.ts";
import type { Network } from "../../microsoft/network.ts";
import type { TokenSource } from "../../microsoft/session.ts";
import type { Caller } from "./caller.ts";
import type { IssuedToken } from "./entra-exchange.ts";

/** A token is replaced this long before it expires, so that none runs out during a call. */
const RENEW_EARLY_MS = 120_000;

export interface Credentials {
  /** A user reaches Microsoft as themselves, and never falls back to the server's identity. */
  readonly of: (caller: Caller) => TokenSource;
  /** The server's own identity. */
  readonly service: TokenSource;
}

export function credentials(entra: Config["entra"], network: Network): Credentials {
  // Loaded on first use: the identity library is the slowest part of starting up.
  const exchange = (): Promise<typeof import("./entra-exchange.ts")> => import("./entra-exchange.ts");
  const service = cached(async (resource) => (await exchange()).asService(entra, network, resource));

  // Keyed on the whole incoming token, so nothing issued for one caller can be handed to another.
  const users = new LRUCache<string, TokenSource>({
    max: 5_000,
    memoMethod: (assertion) =>
      cached(async (resource) => (await exchange()).onBehalfOf(entra, network, assertion, resource)),
  });

  return {
    service,
    of: (caller) =>
      caller.kind === "service"
        ? service
        : users.memo(caller.assertion, { ttl: Math.max(caller.expiresAt - Date.now(), 1) }),
  };
}

/** Keeps one token per resource. Calls that need it at the same moment share one exchange. */
function cached(issue: (resource: string) => Promise<IssuedToken>): TokenSource {
  const tokens = new Map<string, { token: Promise<string>; renewAt: number }>();

  function request(resource: string): Promise<string> {
    const entry = {
      renewAt: Number.POSITIVE_INFINITY,
      token: issue(resource).then(
        ({ token, expiresOnTimestamp }) => {
          entry.renewAt = expiresOnTimestamp - RENEW_EARLY_MS;
          return token;
        },
        (error: unknown) => {
          entry.renewAt = 0;
          throw error;
        },
      ),
    };
    tokens.set(resource, entry);
    return entry.token;
  }

  return {
    tokenFor(resource) {
      const entry = tokens.get(resource);
      return entry && entry.renewAt > Date.now() ? entry.token : request(resource);
    },
    forget: () => tokens.clear(),
  };
}
