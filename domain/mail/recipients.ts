import { domainOf } from "../inbox/message.ts";

/** The address in `Name <address>` or `mailto:address`, in lower case. Anything else is left as it is. */
export function bareAddress(written: string): string {
  const text = written.trim().toLowerCase();
  // An @ before the bracket may be a second recipient, who must not be dropped silently.
  return (/^[^<>@]*<([^<>]*)>$/.exec(text)?.[1]?.trim() ?? text).replace(/^mailto:/, "");
}

/** An entry is an address or a domain. A domain does not cover its subdomains. */
export function isAllowedRecipient(address: string, allowList: readonly string[]): boolean {
  return allowList.includes(address) || allowList.includes(domainOf(address));
}
