import { refused } from "../../../domain/tool-error.ts";
import type { EndpointName } from "../../../endpoints/tool.ts";
import type { Config } from "../../config/schema.ts";
import type { Caller } from "./caller.ts";

export const INBOX_ROLE = "Inbox.Agent";
export const OPERATOR_ROLE = "Gatehouse.Operator";

/** Refuses a verified caller that may not use this endpoint at all. */
export function admit(caller: Caller, endpoint: EndpointName, config: Config): void {
  const reason = objection(caller, endpoint, config);
  if (reason !== undefined) throw refused("forbidden", reason);
}

function objection(caller: Caller, endpoint: EndpointName, config: Config): string | undefined {
  const { entra, inbox } = config;
  if (caller.run) return endpoint === "inbox-agent" ? undefined : "A run may use the inbox endpoint only.";
  if (
    config.console &&
    (caller.appId === config.console.clientId || caller.scopes.includes(config.console.scope))
  ) {
    return "This token is the console's. An agent needs its own app, without the console's scope.";
  }
  if (!entra.allowedClients.includes(caller.appId)) {
    return "This app may not call the server. An administrator can add it to entra.allowedClients.";
  }
  if (caller.kind === "user" && !caller.scopes.includes(entra.scope)) {
    return `The token lacks the scope ${entra.scope}. Sign in again and ask for it.`;
  }
  if (endpoint !== "inbox-agent") {
    return caller.kind === "user"
      ? undefined
      : "This endpoint serves signed-in people only. Use a user's token.";
  }
  if (caller.kind === "service" && !inbox?.allowServiceCallers) {
    return "App tokens are not accepted here. Use a user's token, or set inbox.allowServiceCallers.";
  }
  return caller.roles.includes(INBOX_ROLE)
    ? undefined
    : `This endpoint needs the app role ${INBOX_ROLE}. An administrator can assign it in Entra.`;
}
