import { ToolError } from "../../../domain/tool-error.ts";

/** A refusal that a new sign-in can fix. It is sent as HTTP 401, since clients sign in again only on that. */
export class SignInNeeded extends ToolError {
  /** The parameters of the `WWW-Authenticate: Bearer` challenge. */
  readonly challenge: Readonly<Record<string, string>>;

  constructor(code: string, message: string, challenge: Readonly<Record<string, string>>) {
    super("refused", code, message);
    this.challenge = challenge;
  }
}

export function invalidToken(code: string, message: string): SignInNeeded {
  return new SignInNeeded(code, message, { error: "invalid_token", error_description: message });
}

export function expiredToken(): SignInNeeded {
  return invalidToken("token_expired", "The token has expired. Sign in again.");
}

export function bearerChallenge(parameters: Readonly<Record<string, string>>): string {
  const quoted = Object.entries(parameters).map(
    ([name, value]) => `${name}="${value.replace(/["\\]/g, "\\$&")}"`,
  );
  return `Bearer ${quoted.join(", ")}`;
}

export function fullScope({ clientId, scope }: { clientId: string; scope: string }): string {
  return `api://${clientId}/${scope}`;
}
