import type { Endpoint } from "../../../endpoints/endpoint.ts";
import type { Config } from "../../config/schema.ts";

/** RFC 9728: how a client learns where to sign in, and which scope to ask for. */
export function metadataPath(endpoint: Endpoint): string {
  return `/.well-known/oauth-protected-resource${endpoint.path}`;
}

export function fullScope({ clientId, scope }: Config["entra"]): string {
  return `api://${clientId}/${scope}`;
}

export function resourceMetadata(endpoint: Endpoint, entra: Config["entra"], publicUrl: string): object {
  return {
    resource: publicUrl + endpoint.path,
    resource_name: `Gatehouse ${endpoint.name}`,
    authorization_servers: [`${entra.authorityHost}/${entra.tenantId}/v2.0`],
    scopes_supported: [fullScope(entra)],
    bearer_methods_supported: ["header"],
  };
}
