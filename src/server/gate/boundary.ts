import { failed, Interruption, ToolError } from "../../../domain/tool-error.ts";
import { SignInNeeded } from "../auth/challenge.ts";

/** The one place where an error becomes something an agent may read. */
export function toToolError(error: unknown, hasSentWrite: boolean): ToolError {
  const isToolsOwn =
    error instanceof ToolError && !(error instanceof Interruption || error instanceof SignInNeeded);
  if (isToolsOwn) return error;
  if (hasSentWrite) {
    return failed(
      "outcome_unknown",
      "The call broke off after it had begun to write, so some changes may have been made. " +
        "Repeating it is safe: it does only what is still missing.",
      error instanceof ToolError ? error.details : {},
    );
  }
  return error instanceof ToolError
    ? error
    : failed(
        "internal_error",
        "The server failed, and nothing was changed. Give an administrator the correlation id.",
      );
}
