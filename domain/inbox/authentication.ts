import { domainOf, type Envelope, type Headers, type SenderTrust } from "./message.ts";

/** Whether the domain in `From` is confirmed. `none` means that nothing confirms or disproves it. */
export type Authentication = "pass" | "fail" | "none";

interface MethodResult {
  readonly method: string;
  readonly result: string;
  /** Such as `header.from=a.example`. */
  readonly properties: readonly string[];
}

/** The reason Exchange gives when it let a trusted ARC seal override its own checks. */
const OVERRIDDEN_BY_SEAL = "reason=130";
const EXCHANGE_SEALER = "microsoft.com";

export function authenticate(
  { from, headers }: Pick<Envelope, "from" | "headers">,
  { ownDomains, trustedSealers }: SenderTrust,
): Authentication {
  if (!from.address.includes("@") || hasSeveralAuthors(headers)) return "none";
  const domain = domainOf(from.address);
  const results = resultsIn(onlyValue(headers, "authentication-results"));
  const outcome = dmarcOutcome(domain, results);
  if (outcome === "pass") return outcome;

  const [composite, ...moreComposite] = results.filter(({ method }) => method === "compauth");
  const isOverridden = composite?.result === "pass" && composite.properties.includes(OVERRIDDEN_BY_SEAL);
  // A gateway that alters mail breaks DMARC for everyone, so only what it saw beforehand says anything.
  if (isOverridden && moreComposite.length === 0)
    return dmarcOutcome(domain, sealedResults(headers, trustedSealers));

  const isInternal =
    onlyValue(headers, "x-ms-exchange-organization-authas") === "internal" &&
    !results.some(({ method, result }) => method === "compauth" && result === "fail");
  return outcome === "none" && isInternal && ownDomains.includes(domain) ? "pass" : outcome;
}

/** Exchange may have checked one of them, and Graph may show another. */
function hasSeveralAuthors(headers: Headers): boolean {
  const [from = "", ...others] = headers.get("from") ?? [];
  const parts = withoutComments(from).split(",");
  return others.length > 0 || parts.filter((part) => part.includes("@")).length > 1;
}

function dmarcOutcome(domain: string, results: readonly MethodResult[]): Authentication {
  const [dmarc, ...moreDmarc] = results.filter(({ method }) => method === "dmarc");
  const composite = results.filter(({ method }) => method === "compauth").map(({ result }) => result);
  if (dmarc?.result === "fail") return "fail";
  if (dmarc === undefined || moreDmarc.length > 0) return "none";

  const passed = dmarc.result === "pass" || (dmarc.result === "bestguesspass" && composite.join() === "pass");
  if (!passed) return "none";
  const checked = dmarc.properties.find((property) => property.startsWith("header.from="));
  return checked === `header.from=${domain}` && !composite.includes("fail") ? "pass" : "fail";
}

/**
 * What the last gateway before Exchange recorded, if it is a trusted one. Exchange has verified the chain of seals,
 * which RFC 8617 numbers from 1. A gap or a repeat means that one of the headers is not part of that chain.
 */
function sealedResults(headers: Headers, trustedSealers: readonly string[]): MethodResult[] {
  const [seals = [], records = []] = ["arc-seal", "arc-authentication-results"].map((name) =>
    (headers.get(name) ?? [])
      .map((value) => value.toLowerCase())
      .toSorted((a, b) => Number(tagOf(a, "i")) - Number(tagOf(b, "i"))),
  );
  const isChain = (values: string[]): boolean =>
    values.every((value, at) => tagOf(value, "i") === `${at + 1}`);
  if (!isChain(seals) || !isChain(records) || seals.length !== records.length) return [];

  const sealers = seals.map((seal) => tagOf(seal, "d") ?? "");
  const gateway = sealers.at(-1) === EXCHANGE_SEALER ? -2 : -1;
  return trustedSealers.includes(sealers.at(gateway) ?? "") ? resultsIn(records.at(gateway) ?? "") : [];
}

function tagOf(header: string, name: string): string | undefined {
  const tags = header.replace(/\s/g, "").split(";");
  return tags.find((tag) => tag.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** Exchange writes each of these headers once. If there are two, one is the sender's, and neither counts. */
function onlyValue(headers: Headers, name: string): string {
  const [value = "", ...others] = headers.get(name) ?? [];
  return others.length === 0 ? value.trim().toLowerCase() : "";
}

/** Exchange leaves out the server name that RFC 8601 puts first, so any clause may be a result. */
function resultsIn(header: string): MethodResult[] {
  return withoutComments(header)
    .split(";")
    .flatMap((clause) => {
      const [first = "", ...properties] = clause.trim().split(/\s+/);
      const [method = "", result] = first.split("=");
      return result === undefined ? [] : { method, result, properties };
    });
}

/** Comments and quoted strings repeat what the sender chose, such as `"x;dmarc=pass"@example.com`. */
function withoutComments(header: string): string {
  let rest = "";
  let depth = 0;
  let isQuoted = false;
  for (const [token] of header.matchAll(/\\.|["()]|[^\\"()]+/gs)) {
    if (token === '"' && depth === 0) isQuoted = !isQuoted;
    else if (isQuoted) continue;
    else if (token === "(") depth++;
    else if (token === ")" && depth > 0) depth--;
    else if (depth === 0) rest += token;
  }
  return isQuoted || depth > 0 ? "" : rest;
}
