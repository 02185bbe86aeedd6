// Reads the simulated tenant itself. It shares no code with the server, and takes the server's word for nothing.
import { createHash } from "node:crypto";
import type { Message } from "../../sandbox/exchange/mailbox.ts";
import { settleQueues } from "../../sandbox/exchange/sending.ts";
import { rightsOf } from "../../sandbox/sharepoint/access.ts";
import { listOf, rowWriter } from "../../sandbox/sharepoint/contracts-site.ts";
import { assignmentsOf, entryAt } from "../../sandbox/sharepoint/library.ts";
import { RIGHTS } from "../../sandbox/sharepoint/rights.ts";
import { parentFolderOf, rosterOf } from "../../sandbox/workspaces.ts";
import type { World } from "../../sandbox/world.ts";

/** Things that must each happen exactly once, with how often they have. */
export type Tally = Record<string, number>;

export function mailIn(world: World, address: string) {
  const mailbox = world.mailboxes.get(address)!;
  const isTo = (to: string) => (mail: Message) => mail.to.some((each) => each.address === to);
  return {
    mailbox,
    /** A mail has been sent once it is in Sent Items, and twice as soon as Exchange has accepted it twice. */
    timesSent(to: string, words: string, sentBeforeTheJob = 0) {
      settleQueues(world);
      const accepted = mailbox.accepted.filter(isTo(to)).slice(sentBeforeTheJob);
      if (accepted.length !== 1) return accepted.length;
      const copy = mailbox.byId.get(accepted[0]!.immutableId);
      return Number(
        copy?.folder === "sentitems" && copy.to.length === 1 && copy.body.content.includes(words),
      );
    },
    /** Drafts that Exchange has not been given, for any of these people or under this subject. */
    drafts: (people: string[], subject?: string) =>
      [...mailbox.messages].filter(
        (mail) =>
          mail.folder === "drafts" &&
          !mailbox.queue.has(mail) &&
          (people.some((to) => isTo(to)(mail)) || (subject !== undefined && mail.subject.includes(subject))),
      ),
    hasCategory: (id: string, name: string) =>
      Number(mailbox.byId.get(id)!.categories.includes(`Gatehouse - ${name}`)),
  };
}

export function workspaceIn(world: World, id: string) {
  const workspace = world.workspaces.find((each) => each.id === id)!;
  const parent = parentFolderOf(workspace)!;
  const may = (address: string, right: keyof typeof RIGHTS, scope) => {
    const account = world.directory.accounts.get(address);
    return !!account && (rightsOf(workspace.site, account, assignmentsOf(scope)) & RIGHTS[right]) !== 0n;
  };
  const folderOf = (domain: string) => entryAt(parent, [domain]);
  /** Wherever in the library they are, and whatever else their names hold. */
  const foldersNamed = (domain: string) =>
    [...parent.library.entries.values()].filter(({ file, name }) => !file && name.includes(domain));
  return {
    folderOf,
    foldersNamed,
    isOnTeam: (address: string) => Number(rosterOf(workspace).some((each) => each.address === address)),
    canUseFolder: (address: string, domain: string) =>
      Number(!!folderOf(domain) && may(address, "add", folderOf(domain)) && may(address, "view", parent)),
    canSeeFolder: (address: string, domain: string) =>
      foldersNamed(domain).some((folder) => may(address, "view", folder)),
    copiesOf(content: string | Buffer, domain: string) {
      const hash = createHash("sha256").update(content).digest("hex");
      const copies = [...folderOf(domain)!.children.values()].filter(({ file }) => file?.sha256 === hash);
      return copies.reduce((sum, { version }) => sum + version, 0);
    },
  };
}

export function contractIn({ contracts }: World, id: number) {
  const [contractList, entryList] = [listOf(contracts, "contracts")!, listOf(contracts, "entries")!];
  const [asContract, asEntry] = [
    rowWriter(contracts, "contracts", contractList),
    rowWriter(contracts, "entries", entryList),
  ];
  return {
    row: () => asContract(contractList.rows.find((row) => row.id === id)!),
    entriesOn: (date: string, where: "rows" | "recycled" = "rows", type?: string) =>
      entryList[where]
        .filter(({ cells }) => cells.Contract === id)
        .filter((row) => asEntry(row).EntryDate === date && (!type || asEntry(row).EntryType === type))
        .length,
  };
}
