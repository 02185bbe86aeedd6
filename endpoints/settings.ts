import { z } from "zod";

/** Values that several sections of the configuration take. */

export const text = z.string().trim().min(1);

export const guid = text.toLowerCase().pipe(z.guid("must be a GUID"));

export const scopeName = text.regex(/^[\w.-]+$/, "must be one scope name, such as access_as_user");

export const address = text.toLowerCase().pipe(z.email("must be a mail address"));

/** Without a trailing slash, query or fragment, so that paths can be appended. */
export function baseUrl(protocol: RegExp, expected: string): z.ZodType<string, string> {
  return text.pipe(z.url({ protocol, error: `must be ${expected}` })).transform((value) => {
    const { origin, pathname } = new URL(value);
    return origin + pathname.replace(/\/$/, "");
  });
}

export const httpsUrl = baseUrl(/^https$/, "an https:// URL");

export const webUrl = baseUrl(/^https?$/, "an http:// or https:// URL");

export const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];

export const port = z.int().min(0).max(65_535);

export const timeZone = text.refine(isTimeZone, "must be an IANA time zone, such as Europe/London");

function isTimeZone(name: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone: name }));
  } catch {
    return false;
  }
}
