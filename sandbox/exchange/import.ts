import PostalMime, { type Address, type Attachment as Part } from "postal-mime";
import { DOMAIN } from "../entra/directory.ts";
import { refuse } from "../http/call.ts";
import { stamp } from "../time.ts";
import { type Attachment, blankContent, type Content, exchangeId, type Person } from "./mailbox.ts";

export const AUTH_OUTCOMES = ["pass", "fail", "none", "bestguesspass", "gateway", "unstamped"] as const;
type AuthOutcome = (typeof AUTH_OUTCOMES)[number];

const RESULTS = {
  pass: { spf: "pass", dkim: "pass (signature was verified)", compauth: "pass reason=100" },
  bestguesspass: { spf: "pass", dkim: "none (message not signed)", compauth: "pass reason=109" },
  // SPF can pass for the forger's own envelope domain.
  fail: { spf: "pass", dkim: "none (message not signed)", compauth: "fail reason=000" },
  none: { spf: "none", dkim: "none (message not signed)", compauth: "fail reason=001" },
  gateway: { spf: "fail", dkim: "fail (body hash did not verify)", compauth: "pass reason=130" },
};

/** A gateway's ARC set, which records a pass, under the one that Exchange adds after it. */
function arcHeaders(domain: string): Content["headers"] {
  return [
    { at: 2, sealer: "microsoft.com", chain: "pass", dmarc: "fail" },
    { at: 1, sealer: "gateway.example", chain: "none", dmarc: "pass" },
  ].flatMap(({ at, sealer, chain, dmarc }) => [
    { name: "ARC-Seal", value: `i=${at}; a=rsa-sha256; s=arc; d=${sealer}; cv=${chain}; b=c2VhbA==` },
    {
      name: "ARC-Authentication-Results",
      value: `i=${at}; mx.${sealer}; dmarc=${dmarc} header.from=${domain}`,
    },
  ]);
}

/** The headers that Exchange Online adds at the tenant's edge. */
export function edgeHeaders(from: Person | undefined, auth: AuthOutcome): Content["headers"] {
  if (auth === "unstamped") return [];
  const domain = (from?.address.split("@").at(-1) ?? "").toLowerCase().replace(/[^\p{L}\p{N}._-]/gu, "");
  const isInternal = auth === "pass" && domain === DOMAIN;
  const { spf, dkim, compauth } = RESULTS[auth];
  const envelope = auth === "fail" ? "elsewhere.example" : domain;
  const value = isInternal
    ? `dkim=none (message not signed) header.d=none;dmarc=none action=none header.from=${domain};`
    : `spf=${spf} (sender IP is 192.0.2.1) smtp.mailfrom=${envelope}; dkim=${dkim} header.d=${auth === "pass" ? domain : "none"};dmarc=${auth === "gateway" ? "fail" : auth} action=none header.from=${domain};compauth=${compauth}`;
  return [
    ...(auth === "gateway" ? arcHeaders(domain) : []),
    { name: "Authentication-Results", value },
    { name: "X-MS-Exchange-Organization-AuthAs", value: isInternal ? "Internal" : "Anonymous" },
  ];
}

function people(addresses: Address | Address[] | undefined): Person[] {
  return [addresses ?? []]
    .flat()
    .flatMap((address) => address.group ?? [address])
    .map(({ name, address }) => ({ name: name || address, address }));
}

function attachmentOf(part: Part, index: number, html: string): Attachment {
  const isMessage = part.mimeType === "message/rfc822";
  const contentId = part.contentId?.replace(/^<|>$/g, "") ?? null;
  const isShown =
    contentId !== null && (part.mimeType.startsWith("image/") || html.includes(`cid:${contentId}`));
  return {
    id: exchangeId("AAMkAG", 120),
    kind: isMessage ? "item" : "file",
    name: part.filename ?? (isMessage ? "Attached message" : `ATT${String(index + 1).padStart(5, "0")}`),
    contentType: isMessage ? null : part.mimeType,
    contentId,
    isInline: isShown && part.disposition !== "attachment",
    bytes: part.content instanceof ArrayBuffer ? Buffer.from(part.content) : Buffer.from(part.content),
  };
}

/** Exchange keeps clear-signed mail whole, as one attachment, so that its signature can still be checked. */
function signedWhole(raw: Buffer, contentType: string): Attachment {
  const body = raw.subarray(/\r?\n\r?\n/.exec(raw.toString("latin1"))?.index);
  return {
    id: exchangeId("AAMkAG", 120),
    kind: "file",
    name: "smime.p7m",
    contentType: "multipart/signed",
    contentId: null,
    isInline: false,
    bytes: Buffer.concat([Buffer.from(`Content-Type: ${contentType}`), body]),
  };
}

/** Reads one RFC 822 message as Exchange would on receiving it. */
export async function importMessage(raw: Buffer, auth: AuthOutcome): Promise<Content> {
  const isMbox = /^From (?!\s*:)/.test(raw.subarray(0, 20).toString());
  const email = await PostalMime.parse(isMbox ? raw.subarray(raw.indexOf("\n") + 1) : raw, {
    forceRfc822Attachments: true,
  }).catch((error: unknown) => refuse(400, `The message cannot be read: ${String(error)}`));
  if (email.headers.length === 0) refuse(400, "The message has no headers. Send one raw RFC 822 message.");
  const blank = blankContent();
  const [from] = people(email.from);
  const sentAt = Date.parse(email.date ?? "");
  const contentType = email.headers.find(({ key }) => key === "content-type")?.value ?? "";
  const ownHeaders = email.headers
    .filter(({ key }) => !key.startsWith("x-ms-exchange-organization-"))
    .map(({ key, originalKey, value }) => ({
      name: key === "authentication-results" ? "Authentication-Results-Original" : originalKey,
      value,
    }));
  return {
    ...blank,
    subject: email.subject ?? "",
    body: email.html ? { type: "html", content: email.html } : { type: "text", content: email.text ?? "" },
    from,
    sender: people(email.sender)[0] ?? from,
    to: people(email.to),
    cc: people(email.cc),
    replyTo: people(email.replyTo),
    internetMessageId: email.messageId || blank.internetMessageId,
    references: `${email.references ?? ""} ${email.inReplyTo ?? ""}`.match(/<[^<>]+>/g) ?? [],
    headers: [...edgeHeaders(from, auth), ...ownHeaders],
    attachments: /^multipart\/signed\b/i.test(contentType)
      ? [signedWhole(raw, contentType)]
      : email.attachments.map((part, index) => attachmentOf(part, index, email.html ?? "")),
    sentAt: Number.isNaN(sentAt) ? blank.sentAt : stamp(sentAt),
  };
}
