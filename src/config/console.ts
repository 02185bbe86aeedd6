import { z } from "zod";
import { baseUrl, guid, LOOPBACK_NAMES, scopeName } from "../../endpoints/settings.ts";

/** Whether a cookie or a sign-in sent to this address is hidden from the network. */
export function isPrivate(url: string): boolean {
  const { protocol, hostname } = new URL(url);
  return protocol === "https:" || LOOPBACK_NAMES.includes(hostname);
}

export const consoleSection = z.strictObject({
  /** An app registration that no agent uses. */
  clientId: guid,
  /** A scope of the server's API that only the console may ask for. */
  scope: scopeName.default("console"),
  /** A sign-in ends this long after it began, however busy it is. */
  signInHours: z.number().positive().max(168).default(12),
  /** Where browsers reach Entra, if not where the server does. */
  authorityHost: baseUrl(/^https?$/, "an https:// URL")
    .refine(isPrivate, "must be an https:// URL")
    .optional(),
});

export type ConsoleConfig = z.output<typeof consoleSection>;
