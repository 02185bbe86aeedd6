import { LRUCache } from "lru-cache";
import type { Config } from "../../config/schema.ts";
import type { Network } from "../../microsoft/network.ts";
import type { TokenSource } from "../../microsoft/session.ts";
import type { Caller } from "./caller.ts";

/** A token is replaced this long before it expires, so that none runs out during a call. */
const RENEW_EARLY_MS = 120_000;

export interface Credentials {
  /** A user reaches Microsoft as themselves, and never falls back to the server's identity. */
  readonly of: (caller: Caller) => TokenSource;
  /** The server's own identity. */
  readonly service: TokenSource;
}

export function credentials(entra: Config["entra"], network: Network): Credentials {
  const service = tokenSource(entra, network, undefined);
  // Keyed on the whole incoming token, so nothing issued for one caller can be handed to another.
  const users = new LRUCache<string, TokenSource>({
    max: 5_000,
    memoMethod: (assertion) => tokenSource(entra, network, assertion),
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
function tokenSource(entra: Config["entra"], network: Network, assertion: string | undefined): TokenSource {
  const tokens = new Map<string, { token: Promise<string>; renewAt: number }>();
  return {
    tokenFor(resource) {
      const known = tokens.get(resource);
      if (known && known.renewAt > Date.now()) return known.token;
      // Loaded on first use: the identity library is the slowest part of starting up.
      const issuing = import("./entra-exchange.ts").then(({ requestToken }) =>
        requestToken(entra, network, resource, assertion),
      );
      const entry = { token: issuing.then(({ token }) => token), renewAt: Number.POSITIVE_INFINITY };
      issuing.then(
        ({ expiresOnTimestamp }) => (entry.renewAt = expiresOnTimestamp - RENEW_EARLY_MS),
        () => (entry.renewAt = 0),
      );
      tokens.set(resource, entry);
      return entry.token;
    },
    forget: () => tokens.clear(),
  };
}
