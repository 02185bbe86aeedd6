import { failed, type ToolError } from "../tool-error.ts";

export const MAIL_UNCONFIRMED = "mail_unconfirmed";

export const UNCONFIRMED_ADVICE =
  "Exchange never confirmed a request to send a mail, and the mail is still in Drafts. A person must send it from there.";

/** Sending again might deliver a second copy, so a person decides. Once they have sent the draft, the same call finishes. */
export function mailUnconfirmed(): ToolError {
  return failed(MAIL_UNCONFIRMED, `${UNCONFIRMED_ADVICE} Do not send it another way.`, {
    manualReview: true,
  });
}
