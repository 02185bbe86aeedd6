import type { ImplementedGroup } from "../../domain/inbox/register.ts";
import { Interruption } from "../../domain/tool-error.ts";
import { allFinished, oncePerKey } from "./concurrency.ts";
import { isRecent, type Member } from "./membership.ts";
import type { InboxPorts } from "./ports.ts";
import type { CompanyFolder } from "./workspace-ports.ts";

/** Creating company folders, and cleaning up after a creation that SharePoint applies late. The caller holds each group's lease. */

export async function createFolders(
  members: readonly Member[],
  { notes, workspace, now }: InboxPorts,
): Promise<Member[]> {
  const folderOf = oncePerKey<CompanyFolder>();
  for (const { group, domain, folder, entitlement } of members) {
    if (folder || entitlement !== "folder" || !(await notes.get("folderBegun", [group.id, domain]))) continue;
    const retried = await notes.get("foldersRetried", [group.id]);
    await notes.set("foldersRetried", [group.id], { ...retried, [domain]: now() }, "lasting");
  }

  async function create({ group, domain }: Member): Promise<CompanyFolder> {
    // Without this note, a half-made folder looks like one that someone has tampered with.
    await notes.set("folderBegun", [group.id, domain], true, "lasting");
    const folder = await workspace.folders.ensure(group, domain);
    await notes.remove("folderBegun", [group.id, domain]);
    return folder;
  }

  return allFinished(
    members.map(async (member) => {
      const { entitlement, folder, group, domain } = member;
      if (entitlement !== "folder") return { ...member, folder: undefined };
      return { ...member, folder: folder ?? (await folderOf(`${group.id} ${domain}`, () => create(member))) };
    }),
  );
}

/** Looks for each retried folder's staging folder for a day, and once more after that. A failure is left to the next call. */
export async function removeLateFolders(
  groups: readonly ImplementedGroup[],
  ports: InboxPorts,
): Promise<void> {
  const { notes, workspace } = ports;
  try {
    for (const group of groups) {
      const retried = Object.entries((await notes.get("foldersRetried", [group.id])) ?? {});
      for (const [domain] of retried) await workspace.folders.removeStaging(group, domain);
      const recent = retried.filter(([, time]) => isRecent(time, ports));
      if (recent.length < retried.length)
        await notes.set("foldersRetried", [group.id], Object.fromEntries(recent), "lasting");
    }
  } catch (error) {
    if (!(error instanceof Interruption)) throw error;
  }
}
