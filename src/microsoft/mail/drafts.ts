import type { Message as GraphMessage } from "@microsoft/microsoft-graph-types";
import { z } from "zod";
import { allOf, literal, withQuery } from "../odata.ts";
import { UpstreamFailure } from "../upstream-failure.ts";
import { type Exchange, type FolderName, messagePath } from "./exchange.ts";
import { recipientsOf } from "./messages.ts";

/** A property that no mail program shows. It finds a draft whose creation was never answered. */
export const MARKER = "String {6f1d2b0e-7c53-4a8e-9b41-52e0c3a7d915} Name GatehouseKey";
const WHEREABOUTS = withQuery("", {
  $select: "isDraft,parentFolderId,toRecipients,ccRecipients,bccRecipients",
});
const created = z.object({ id: z.string() });

type Draft = { readonly to: string; readonly html: string } & (
  | { readonly inReplyTo: string }
  | { readonly subject: string }
);

/** Where a draft's id leads now. `in_transit` also covers the moments in which it leads nowhere. */
export type Whereabouts = "drafts" | "in_transit" | "sent";

export async function createDraft(exchange: Exchange, mail: Draft, marker: string): Promise<string> {
  const mark = { singleValueExtendedProperties: [{ id: MARKER, value: marker }] };
  const written = await exchange.write(
    "inReplyTo" in mail
      ? { method: "POST", path: `${messagePath(mail.inReplyTo)}/createReply`, body: { message: mark } }
      : { method: "POST", path: "messages", body: { ...mark, subject: mail.subject } },
  );
  if (written.outcome === "applied") return created.parse(written.body).id;
  const found = written.outcome === "unknown" ? await markedDraft(exchange, marker) : undefined;
  if (found === undefined) throw new UpstreamFailure(written.cause);
  return found;
}

export function markedDraft(exchange: Exchange, marker: string): Promise<string | undefined> {
  return marked(exchange, "drafts", marker);
}

export async function marked(
  exchange: Exchange,
  folder: FolderName,
  marker: string,
): Promise<string | undefined> {
  const $filter = `singleValueExtendedProperties/Any(ep: ep/id eq ${literal(MARKER)} and ep/value eq ${literal(marker)})`;
  const path = withQuery(`mailFolders/${folder}/messages`, { $filter, $select: "id" });
  return (await allOf(exchange.pages<GraphMessage>(path)))[0]?.id;
}

/** Exchange addresses a reply to the original's `Reply-To`, so the recipient is set here and read back. */
export async function fillDraft(exchange: Exchange, id: string, mail: Draft): Promise<void> {
  const written = await exchange.write({
    method: "PATCH",
    path: messagePath(id),
    body: {
      toRecipients: [{ emailAddress: { address: mail.to } }],
      ccRecipients: [],
      bccRecipients: [],
      body: { contentType: "html", content: mail.html },
    },
  });
  if (written.outcome !== "applied") throw new UpstreamFailure(written.cause);
  const draft = await exchange.find<GraphMessage>(id, WHEREABOUTS);
  if (draft === undefined || recipientsOf(draft).join() !== mail.to.toLowerCase()) {
    throw new UpstreamFailure({ status: 409, code: "draft_has_other_recipients" });
  }
}

export async function whereabouts(exchange: Exchange, id: string): Promise<Whereabouts> {
  const [item, drafts, sent] = await Promise.all([
    exchange.find<GraphMessage>(id, WHEREABOUTS),
    exchange.folderId("drafts"),
    exchange.folderId("sentitems"),
  ]);
  if (item?.isDraft === false && item.parentFolderId === sent) return "sent";
  return item?.isDraft === true && item.parentFolderId === drafts ? "drafts" : "in_transit";
}
