import { failed, Interruption, ToolError, withDetails } from "../../../domain/tool-error.ts";
import { couldNot, isRefusal, UpstreamFailure } from "../../microsoft/upstream-failure.ts";
import { SignInNeeded } from "../auth/challenge.ts";

const PARTLY_DONE =
  "Some changes may have been made. Repeating the call is safe: it does only what is still missing.";

/** Turns any error into one that an agent may read. After a write, it never says that nothing was changed. */
export function toToolError(error: unknown, hasSentWrite: boolean): ToolError {
  if (!(error instanceof ToolError)) {
    return hasSentWrite
      ? failed("outcome_unknown", `The server failed after it had begun to write. ${PARTLY_DONE}`)
      : failed(
          "internal_error",
          "The server failed, and nothing was changed. Give an administrator the correlation id.",
        );
  }
  if (!hasSentWrite) return error;

  // A definite refusal keeps its code and its remedy, since repeating the call will not get past it.
  if (error instanceof UpstreamFailure && isRefusal(error.upstream)) {
    return withDetails(
      couldNot("finish, and some changes may have been made", error.upstream),
      error.details,
    );
  }
  if (error instanceof SignInNeeded)
    return failed(error.code, `${error.message} ${PARTLY_DONE}`, error.details);
  return error instanceof Interruption
    ? failed(
        "outcome_unknown",
        `The call was interrupted after it had begun to write. ${PARTLY_DONE}`,
        error.details,
      )
    : error;
}
