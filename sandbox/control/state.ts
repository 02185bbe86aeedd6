import { asHtml } from "../exchange/body.ts";
import type { Folder, Mailbox, Message, Person } from "../exchange/mailbox.ts";
import { refuse } from "../http/call.ts";
import { type FileRow, listOf, rowWriter } from "../sharepoint/contracts-site.ts";
import type { List } from "../sharepoint/list.ts";
import type { ListKey } from "../tenant-file.ts";
import type { World } from "../world.ts";
import { workspaceState } from "./workspace-state.ts";

function rowsOf({ contracts }: World, key: ListKey, which: "rows" | "recycled" = "rows"): FileRow[] {
  const list = listOf(contracts, key);
  return list ? list[which].map(rowWriter(contracts, key, list)) : [];
}

function schemaOf(list: List): unknown[] {
  return list.fields
    .filter((field) => !field.builtIn || field.name === "Title")
    .map((field) => ({
      name: field.name,
      type: field.type,
      indexed: field.indexed,
      unique: field.unique,
      required: field.required,
      showInNewForm: field.showInNewForm,
      showInEditForm: field.showInEditForm,
      ...(field.type === "DateTime" && { dateOnly: field.dateOnly ?? false }),
      ...(field.type === "Choice" && { choices: field.choices }),
      ...(field.lookupList && { lookupList: field.lookupList.title }),
    }));
}

function outgoing(message: Message): unknown {
  const { immutableId: id, subject, internetMessageId, conversationId } = message;
  const addresses = (people: Person[]): string[] => people.map(({ address }) => address.toLowerCase());
  return {
    id,
    to: addresses(message.to),
    cc: addresses(message.cc),
    bcc: addresses(message.bcc),
    subject,
    html: asHtml(message.body),
    internetMessageId,
    conversationId,
    inReplyTo: message.references.at(-1) ?? null,
    headers: message.headers,
  };
}

function incoming({
  immutableId: id,
  isRead,
  categories,
  subject,
  from,
  internetMessageId,
  conversationId,
}: Message): unknown {
  return {
    id,
    isRead,
    categories,
    subject,
    from: from?.address.toLowerCase() ?? null,
    internetMessageId,
    conversationId,
  };
}

/** The parts named, or else all of them. */
export function stateOf(world: World, mailbox: Mailbox, only: readonly string[]): Record<string, unknown> {
  const filed = (folder: Folder): Message[] =>
    [...mailbox.messages].filter((message) => message.folder === folder && !mailbox.queue.has(message));
  const parts: Record<string, () => unknown> = {
    contracts: () => rowsOf(world, "contracts"),
    entries: () => rowsOf(world, "entries"),
    holidays: () => rowsOf(world, "holidays"),
    recycledEntries: () => rowsOf(world, "entries", "recycled"),
    inbox: () => filed("inbox").map(incoming),
    sent: () => mailbox.accepted.map(outgoing),
    drafts: () => filed("drafts").map(outgoing),
    ...workspaceState(world),
    schema: () => Object.fromEntries(world.contracts.site.lists.map((list) => [list.title, schemaOf(list)])),
  };
  const names = Object.keys(parts);
  const unknown = only.find((name) => !names.includes(name));
  if (unknown !== undefined) refuse(400, `The state has no part "${unknown}". It has ${names.join(", ")}.`);
  return Object.fromEntries((only.length > 0 ? only : names).map((name) => [name, parts[name]?.()]));
}
