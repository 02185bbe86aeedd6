import type { RunTerms } from "../../../domain/access/modes.ts";
import type { MailScope, RunKind } from "../../../domain/runs/run.ts";
import { refused } from "../../../domain/tool-error.ts";
import type { Endpoint } from "../../../endpoints/endpoint.ts";
import { admitsApps, type Config, servedEndpoints } from "../../config/schema.ts";

/** The user or app that a verified token identifies. */
export interface Caller {
  readonly kind: "user" | "service";
  /** The Entra object id. */
  readonly id: string;
  /** The client id of the calling app. */
  readonly appId: string;
  readonly tokenId: string | null;
  readonly scopes: readonly string[];
  readonly roles: readonly string[];
  /** The token itself, which the on-behalf-of exchange needs. */
  readonly assertion: string;
  /** Epoch milliseconds. */
  readonly expiresAt: number;
  /** Present when the caller is a run that this server started. */
  readonly run?: RunGrant;
}

export interface RunGrant extends RunTerms {
  readonly id: string;
  readonly kind: RunKind;
  readonly agent: string;
  /** The start that is under way. */
  readonly attempt: string | null;
  /** The work that the run's approvals belong to. It can outlast the run, as a message does. */
  readonly approvalOwner: string;
  readonly scope: MailScope;
}

/** The name that this caller's permissions are stored under. */
export function agentOf(caller: Caller): string {
  return caller.run?.agent ?? caller.appId;
}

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
