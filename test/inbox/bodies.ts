import type { Screenable } from "../../domain/inbox/firewall/screen.ts";

/** A mail for the content firewall. It starts a thread unless its subject or headers say otherwise. */
export const mailOf = (
  kind: "html" | "text",
  content: string,
  subject = "A request",
  headers: Record<string, string> = {},
): Screenable => ({
  body: { kind, content },
  from: { address: "sam@a.example", name: "Sam Roe" },
  subject,
  headers: new Map(Object.entries(headers).map(([name, value]) => [name, [value]])),
});
