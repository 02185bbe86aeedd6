import { createRemoteJWKSet, customFetch, type JWTVerifyGetKey } from "jose";
import { z } from "zod";
import type { Network } from "../../microsoft/network.ts";

const discovery = z.object({ issuer: z.string(), jwks_uri: z.url({ protocol: /^https$/ }) });

export interface Issuer {
  readonly name: string;
  readonly keys: JWTVerifyGetKey;
}

/** The issuer behind an OpenID discovery document, looked up on first use and again after a failure. */
export function discoveredIssuer(network: Network, documentUrl: string): () => Promise<Issuer> {
  let known: Promise<Issuer> | undefined;

  async function discover(): Promise<Issuer> {
    const response = await network.fetch(documentUrl, {});
    const { issuer, jwks_uri } = discovery.parse(await response.json());
    const keys = createRemoteJWKSet(new URL(jwks_uri), {
      [customFetch]: (url, { signal }) => network.fetch(url, { signal }),
    });
    return { name: issuer, keys };
  }

  return () => {
    known ??= discover().catch((error: unknown) => {
      known = undefined;
      throw error;
    });
    return known;
  };
}
