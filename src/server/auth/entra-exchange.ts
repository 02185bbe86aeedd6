import { createHttpHeaders } from "@azure/core-rest-pipeline";
import {
  ClientCertificateCredential,
  OnBehalfOfCredential,
  type OnBehalfOfCredentialOptions,
  type TokenCredential,
} from "@azure/identity";
import { z } from "zod";
import { failed, type ToolError } from "../../../domain/tool-error.ts";
import type { Config } from "../../config/schema.ts";
import type { Network } from "../../microsoft/network.ts";
import { UpstreamFailure } from "../../microsoft/upstream-failure.ts";
import { expiredToken, invalidToken, SignInNeeded } from "./challenge.ts";

type Entra = Config["entra"];
type Options = Pick<
  OnBehalfOfCredentialOptions,
  "authorityHost" | "disableInstanceDiscovery" | "retryOptions" | "httpClient"
>;

export interface IssuedToken {
  readonly token: string;
  readonly expiresOnTimestamp: number;
}

const NO_CONSENT = 65_001;
const ASSERTION_EXPIRED = 500_133;
const BLOCKED_BY_POLICY = 53_003;

const entraError = z.object({
  error: z.string(),
  error_codes: z.array(z.number()).default([]),
  claims: z.string().optional(),
});

export function onBehalfOf(
  entra: Entra,
  network: Network,
  assertion: string,
  resource: string,
): Promise<IssuedToken> {
  const { tenantId, clientId, certificateFile, clientSecret = "" } = entra;
  const exchange = { tenantId, clientId, userAssertionToken: assertion };
  return requestToken(entra, network, resource, userSignInError, (options) =>
    certificateFile === undefined
      ? new OnBehalfOfCredential({ ...options, ...exchange, clientSecret })
      : new OnBehalfOfCredential({ ...options, ...exchange, certificatePath: certificateFile }),
  );
}

export async function asService(entra: Entra, network: Network, resource: string): Promise<IssuedToken> {
  const { tenantId, clientId, certificateFile } = entra;
  if (certificateFile === undefined) {
    throw failed("misconfigured", "This needs the server's own identity. Set entra.certificateFile.");
  }
  return requestToken(
    entra,
    network,
    resource,
    () => undefined,
    (options) => new ClientCertificateCredential(tenantId, clientId, certificateFile, options),
  );
}

type EntraError = z.output<typeof entraError>;

async function requestToken(
  entra: Entra,
  network: Network,
  resource: string,
  explain: (error: EntraError, entra: Entra) => ToolError | undefined,
  credential: (options: Options) => TokenCredential,
): Promise<IssuedToken> {
  // The library's errors drop the claims challenge and make an outage look like a refusal, so keep the answer.
  let refusal: { status: number; error: EntraError } | undefined;
  const options: Options = {
    authorityHost: entra.authorityHost,
    disableInstanceDiscovery: true,
    retryOptions: { maxRetries: 1, maxRetryDelayInMs: 2_000 },
    httpClient: {
      async sendRequest(request) {
        const { url, method, headers, body } = request;
        const response = await network.fetch(url, {
          method,
          headers: [...headers],
          body: typeof body === "string" ? body : undefined,
        });
        const bodyAsText = await response.text();
        if (response.status === 400 || response.status === 401) {
          refusal = { status: response.status, error: entraError.parse(JSON.parse(bodyAsText)) };
        }
        return {
          request,
          status: response.status,
          bodyAsText,
          headers: createHttpHeaders(Object.fromEntries(response.headers)),
        };
      },
    },
  };

  const token = await credential(options)
    .getToken(`${resource}/.default`)
    .catch(() => null);
  if (token !== null) return token;
  if (refusal === undefined) throw new UpstreamFailure({ status: 0, code: "entra_unreachable" });
  const { status, error } = refusal;
  throw (
    explain(error, entra) ??
    new UpstreamFailure({ status, code: `${error.error} AADSTS${error.error_codes[0]}` })
  );
}

function userSignInError(
  { error, error_codes: codes, claims }: EntraError,
  entra: Entra,
): ToolError | undefined {
  const authorization_uri = `${entra.authorityHost}/${entra.tenantId}/oauth2/v2.0/authorize`;
  // Under Conditional Access, missing consent can come with claims too, and a stronger sign-in does not fix it.
  if (claims !== undefined && !codes.includes(NO_CONSENT)) {
    return new SignInNeeded(
      "interaction_required",
      "Entra needs a stronger sign-in, such as MFA. Sign in again.",
      {
        error: "insufficient_claims",
        authorization_uri,
        claims: Buffer.from(claims).toString("base64"),
      },
    );
  }
  if (codes.includes(ASSERTION_EXPIRED)) return expiredToken();
  if (codes.includes(NO_CONSENT)) {
    return invalidToken(
      "consent_required",
      "This server lacks consent to act for you. Sign in again to give it, or ask an administrator.",
    );
  }
  if (codes.includes(BLOCKED_BY_POLICY)) {
    return invalidToken(
      "sign_in_blocked",
      "A Conditional Access policy blocks this sign-in. Ask an administrator.",
    );
  }
  return error === "invalid_grant" || error === "interaction_required"
    ? invalidToken("interaction_required", "Entra did not accept this sign-in. Sign in again.")
    : undefined;
}
