import { z } from "zod";
import { guid, httpsUrl, text } from "../../../endpoints/settings.ts";
import type { Choices } from "../../operator/packages/deployment.ts";
import { flagFor, Problem } from "../../problem.ts";

/** Unlike a base URL, a link keeps its query. */
const link = text.pipe(z.url({ protocol: /^https$/, error: "must be an https:// URL" }));

const choices = z
  .object({
    url: httpsUrl.refine((url) => !/\/mcp(\/|$)/.test(new URL(url).pathname), "must end before /mcp"),
    authId: text,
    calendarAppId: guid,
    oversightAppId: guid,
    appVersion: text.regex(/^[1-9]\d*\.\d+\.\d+$/, "must be three numbers, from 1.0.0 up"),
    publisher: text.max(32, "must be at most 32 characters"),
    websiteUrl: link,
    privacyUrl: link,
    termsUrl: link,
  })
  .partial()
  .refine((given) => given.calendarAppId === undefined || given.calendarAppId !== given.oversightAppId, {
    path: ["oversightAppId"],
    error: "must differ from --calendar-app-id, because an app holds one agent",
  });

export function parseChoices(options: Choices): Choices {
  // The toolkit's environment files leave a value empty until it is known.
  const parsed = choices.safeParse(
    Object.fromEntries(Object.entries(options).filter(([, value]) => value !== "")),
  );
  if (parsed.success) return parsed.data;
  throw new Problem(
    parsed.error.issues.map(({ path, message }) => `${flagFor(path[0])} ${message}.`).join("\n"),
  );
}
