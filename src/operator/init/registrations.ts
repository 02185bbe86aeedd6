import { randomUUID, type X509Certificate } from "node:crypto";
import type { Application, AppRole, PermissionScope } from "@microsoft/microsoft-graph-types";
import { groupBy } from "../../../domain/contracts/grouping.ts";
import { API_IDS, type Grant, grantsFor, permissionsIn, SIGN_IN } from "../../microsoft/grants.ts";
import { OPERATOR_ROLE } from "../../server/auth/caller.ts";
import type { Answers } from "./answers.ts";

const COPILOT_REDIRECT = "https://teams.microsoft.com/api/platform/v1.0/oAuthConsentRedirect";
const OWN_TENANT = { signInAudience: "AzureADMyOrg" };

export interface Registration {
  readonly name: string;
  readonly clientId: string;
  /** In Microsoft Graph's format. It holds nothing secret. */
  readonly manifest: Application;
}

type Asked = Pick<Grant, "kind" | "permission">;

const delegated = (permission: Asked["permission"]): Asked => ({ kind: "delegated", permission });

/** The server's comes first, since the others name its scopes. */
export function registrationsFor(answers: Answers, certificate: X509Certificate): Registration[] {
  const { clientId, signInClientId, consoleClientId, publicUrl } = answers;
  const agents = scope("access_as_user", "Use Gatehouse's tools as the signed-in person");
  const operators = scope("console", "Operate Gatehouse from its console");

  // Both clients redeem their codes with no secret, which Entra allows only for a public client's redirect.
  const client = (displayName: string, { id }: PermissionScope, redirectUri: string): Application => ({
    displayName,
    ...OWN_TENANT,
    publicClient: { redirectUris: [redirectUri] },
    requiredResourceAccess: [
      { resourceAppId: clientId, resourceAccess: [{ id, type: "Scope" }] },
      ...accessTo(permissionsIn({ permissions: ["offline_access"] }).map(delegated)),
    ],
  });

  const scopes = consoleClientId ? [agents, operators] : [agents];
  const registrations = [{ name: "server", clientId, manifest: server(answers, certificate, scopes) }];
  if (signInClientId) {
    // The device-code flow has no redirect to show that its client is public.
    const manifest = {
      ...client("Gatehouse sign-in", agents, "http://localhost"),
      isFallbackPublicClient: true,
    };
    registrations.push({ name: "sign-in", clientId: signInClientId, manifest });
  }
  if (consoleClientId) {
    const manifest = client("Gatehouse console", operators, `${publicUrl}/console/callback`);
    registrations.push({ name: "console", clientId: consoleClientId, manifest });
  }
  return registrations;
}

function server(answers: Answers, certificate: X509Certificate, scopes: PermissionScope[]): Application {
  const { clientId, consoleClientId, endpoints, identity } = answers;
  const grants = grantsFor({
    endpoints,
    kindsOn: ({ admits }) => [admits?.runs && identity === "service" ? "application" : "delegated"],
    hasSharedMailbox: identity === "delegate",
    hasEntraGroups: false,
  });
  return {
    displayName: "Gatehouse",
    ...OWN_TENANT,
    identifierUris: [`api://${clientId}`],
    api: { requestedAccessTokenVersion: 2, oauth2PermissionScopes: scopes },
    appRoles: [
      ...[...groupBy(endpoints, ({ admits }) => admits?.role)].flatMap(([name, opened]) =>
        name
          ? role(name, `Use ${opened.map((each) => each.name).join(" and ")}`, ["User", "Application"])
          : [],
      ),
      ...(consoleClientId ? [role(OPERATOR_ROLE, "Approve calls and change permissions", ["User"])] : []),
    ],
    // Without it, an app's token cannot be told from an ID token, and is refused.
    optionalClaims: { accessToken: [{ name: "idtyp", essential: false }] },
    keyCredentials: [
      {
        keyId: randomUUID(),
        displayName: "Gatehouse",
        type: "AsymmetricX509Cert",
        usage: "Verify",
        key: certificate.raw.toString("base64"),
      },
    ],
    web: { redirectUris: endpoints.some(({ copilot }) => copilot) ? [COPILOT_REDIRECT] : [] },
    requiredResourceAccess: accessTo([...SIGN_IN.map(delegated), ...grants]),
  };
}

function scope(value: string, description: string): PermissionScope {
  const words = { adminConsentDisplayName: description, adminConsentDescription: `${description}.` };
  return { id: randomUUID(), value, type: "Admin", isEnabled: true, ...words };
}

function role(value: string, description: string, allowedMemberTypes: string[]): AppRole {
  return { id: randomUUID(), value, displayName: value, description, allowedMemberTypes, isEnabled: true };
}

function accessTo(asked: readonly Asked[]): NonNullable<Application["requiredResourceAccess"]> {
  return Object.entries(API_IDS).flatMap(([api, resourceAppId]) => {
    const types = new Map(
      asked
        .filter(({ permission }) => permission.api === api)
        .map(({ kind, permission }) => [permission[kind], kind === "delegated" ? "Scope" : "Role"]),
    );
    const resourceAccess = [...types].map(([id, type]) => ({ id, type }));
    return resourceAccess.length === 0 ? [] : { resourceAppId, resourceAccess };
  });
}
