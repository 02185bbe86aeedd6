import { refused } from "../../../domain/tool-error.ts";
import type { Endpoint } from "../../../endpoints/endpoint.ts";
import { admitsApps, type Config, servedEndpoints } from "../../config/schema.ts";
import type { Caller } from "./caller.ts";

export const OPERATOR_ROLE = "Gatehouse.Operator";

/** Refuses a verified caller that the endpoint's declaration does not admit. */
export function admit(caller: Caller, endpoint: Endpoint, config: Config): void {
  const reason = reasonToRefuse(caller, endpoint, config);
  if (reason !== undefined) throw refused("forbidden", reason);
}

/** The stored sign-in must be admitted where runs will use it or, with no such endpoint, as an ordinary caller. */
export function admitStoredSignIn(caller: Caller, config: Config): void {
  const served = servedEndpoints(config);
  const endpoint = served.find(({ admits }) => admits?.runs) ?? served[0];
  if (endpoint === undefined) throw refused("forbidden", "No endpoint is switched on in the configuration.");
  admit(caller, endpoint, config);
}

export function missingRole(role: string): string {
  return `This needs the app role ${role}. An administrator can assign it in Entra.`;
}

function reasonToRefuse(caller: Caller, endpoint: Endpoint, config: Config): string | undefined {
  const { entra, console } = config;
  const { users, appsIf, role, runs } = endpoint.admits ?? {};
  if (caller.run) return runs ? undefined : "A run's token cannot be used on this endpoint.";
  if (console && (caller.appId === console.clientId || caller.scopes.includes(console.scope))) {
    return "This token is the console's. An agent needs its own app, without the console's scope.";
  }
  if (!entra.allowedClients.includes(caller.appId)) {
    return "This app may not call the server. An administrator can add it to entra.allowedClients.";
  }
  if (caller.kind === "user" && !caller.scopes.includes(entra.scope)) {
    return `The token lacks the scope ${entra.scope}. Sign in again and ask for it.`;
  }
  if (caller.kind === "user" && !users) return "This endpoint's declaration does not admit signed-in people.";
  if (caller.kind === "service" && !admitsApps(config, endpoint)) {
    const setting = appsIf ? `, or set ${endpoint.settings.key}.${appsIf}` : "";
    return `This endpoint does not accept app tokens. Use a user's token${setting}.`;
  }
  return role === undefined || caller.roles.includes(role) ? undefined : missingRole(role);
}
