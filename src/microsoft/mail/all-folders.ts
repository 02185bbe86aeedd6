import type { Message as GraphMessage } from "@microsoft/microsoft-graph-types";
import type { Summary } from "../../../domain/inbox/message.ts";
import type { Arrival } from "../../../domain/workflows/trigger.ts";
import { literal, withQuery } from "../odata.ts";
import type { Exchange } from "./exchange.ts";
import { ENVELOPE_FIELDS, envelopeFrom, recipientsOf, SUMMARY_FIELDS, summaryFrom } from "./messages.ts";

/** Received mail in every folder, for an operator. The agent's own listing reads only the inbox. */

const PAGE_WITH_HEADERS = 250;
const LARGEST_PAGE = 1_000;

export type Place = "inbox" | "junk" | "other";
export type Placed<Mail> = Mail & { readonly place: Place };

export interface MailQuery {
  readonly since: string;
  readonly before?: string;
  /** Part of the sender's address or name, or of the subject. */
  readonly text?: string;
  readonly limit: number;
}

/** Newest first. Exchange does the matching, so the cost follows the matches and not the mailbox. */
export async function findMail(
  exchange: Exchange,
  { since, before, text, limit }: MailQuery,
): Promise<Placed<Arrival>[]> {
  const fields = ["from/emailAddress/address", "from/emailAddress/name", "subject"];
  const matches = text && `(${fields.map((field) => `contains(${field},${literal(text)})`).join(" or ")})`;
  const path = withQuery("messages", {
    $filter: [`receivedDateTime ge ${since}`, before && `receivedDateTime lt ${before}`, matches]
      .filter(Boolean)
      .join(" and "),
    $orderby: "receivedDateTime desc",
    $select: `${ENVELOPE_FIELDS},toRecipients,ccRecipients,bccRecipients,parentFolderId,isDraft`,
    $top: PAGE_WITH_HEADERS,
  });
  const placeOf = await places(exchange);
  const found: Placed<Arrival>[] = [];
  for await (const page of exchange.pages<GraphMessage>(path)) {
    for (const item of page) {
      const place = placeOf(item);
      if (place) found.push({ ...envelopeFrom(item), recipients: recipientsOf(item), place });
    }
    if (found.length >= limit) break;
  }
  return found.slice(0, limit);
}

export async function mailOutsideInbox(exchange: Exchange, since: string): Promise<Placed<Summary>[]> {
  const placeOf = await places(exchange);
  const skipped = await Promise.all([exchange.folderId("inbox"), exchange.folderId("sentitems")]);
  const path = withQuery("messages", {
    $filter: [
      `receivedDateTime ge ${since}`,
      ...skipped.map((id) => `parentFolderId ne ${literal(id)}`),
    ].join(" and "),
    $select: `${SUMMARY_FIELDS},parentFolderId,isDraft`,
    $top: LARGEST_PAGE,
  });
  return (await exchange.list<GraphMessage>(path)).flatMap((item) => {
    const place = placeOf(item);
    return place ? { ...summaryFrom(item), place } : [];
  });
}

/** Drafts and sent mail have no place. */
async function places(exchange: Exchange): Promise<(item: GraphMessage) => Place | undefined> {
  const [inbox, junk, sent] = await Promise.all(
    (["inbox", "junkemail", "sentitems"] as const).map((name) => exchange.folderId(name)),
  );
  return ({ parentFolderId, isDraft }) => {
    if (isDraft || parentFolderId === sent) return undefined;
    return parentFolderId === inbox ? "inbox" : parentFolderId === junk ? "junk" : "other";
  };
}
