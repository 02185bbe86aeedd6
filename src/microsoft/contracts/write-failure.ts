import type { WriteFailure } from "../../../endpoints/contract-reads/ports.ts";
import type { Written } from "../requests.ts";

/** No answer, or only a gateway's: SharePoint itself may still be working on the request. */
const UNANSWERED = new Set([0, 502, 504]);
const DENIED = new Set([401, 403]);
const STALE_VERSION = 412;
const THROTTLED = 429;

/** Why a write failed, should reading back not show it. `undefined` is a write that was never sent. */
export function failureOf(written: Written | undefined): WriteFailure {
  if (written === undefined || written.outcome === "applied") return "failed";
  const { status } = written.cause;
  if (UNANSWERED.has(status)) return "unknown";
  if (status === STALE_VERSION) return "conflict";
  if (DENIED.has(status)) return "refused";
  return written.outcome === "refused" && status !== THROTTLED ? "rejected" : "failed";
}
