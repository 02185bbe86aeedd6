import { z } from "zod";
import { baseUrl, guid, LOOPBACK_NAMES, scopeName } from "../../endpoints/settings.ts";

/** Whether traffic to this address is encrypted, or stays on this machine. */
export function isPrivate(url: string): boolean {
  const { protocol, hostname } = new URL(url);
  return protocol === "https:" || LOOPBACK_NAMES.includes(hostname);
}

export const consoleSection = z.strictObject({
  /** An app registration that no agent uses. */
  clientId: guid,
  /** A scope of the server's API that only the console may ask for. */
  scope: scopeName.default("console"),
  /** A sign-in ends this long after it began, even if it is in use. */
  signInHours: z.number().positive().max(168).default(12),
  /** Where browsers reach Entra, if not where the server does. */
  authorityHost: baseUrl(/^https?$/, "an https:// URL")
    .refine(isPrivate, "must be an https:// URL")
    .optional(),
});

export type ConsoleConfig = z.output<typeof consoleSection>;
