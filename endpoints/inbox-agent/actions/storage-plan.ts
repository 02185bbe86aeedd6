import { type Verdict, verdictOf } from "../../../domain/inbox/attachments/verdict.ts";
import { isFinished, type Step } from "../../../domain/inbox/case.ts";
import { entitlementOf, standingOf } from "../../../domain/inbox/company-domains.ts";
import { NeedsPerson } from "../../../domain/inbox/gates.ts";
import type { ImplementedGroup } from "../../../domain/inbox/register.ts";
import type { InboxPorts } from "../ports.ts";
import type { Account, CompanyFolder, StoredFile } from "../workspace-ports.ts";
import { type Material, stepKey } from "./material.ts";
import type { Request } from "./request.ts";

/** What becomes of one piece of material. */
export type Filing = { readonly key: string; readonly name: string } & (
  | { readonly kind: "earlier"; readonly step: Step }
  | { readonly kind: "objected"; readonly verdict: Exclude<Verdict, { verdict: "accept" }> }
  | { readonly kind: "new"; readonly hash: string; readonly bytes: Uint8Array }
  /** `isOurs`: this very step stored it, in a call that did not get as far as the reply. */
  | { readonly kind: "present"; readonly hash: string; readonly file: StoredFile; readonly isOurs: boolean }
);

export interface StoragePlan {
  readonly folder: CompanyFolder;
  /** The names in the folder. */
  readonly taken: readonly string[];
  readonly filings: readonly Filing[];
}

/** The organisation comes from the sender's domain and their live membership of its folder, and never from prose. */
export async function sendersFolder(
  { message }: Request,
  group: ImplementedGroup,
  accounts: readonly Account[],
  { settings, workspace, notes }: InboxPorts,
): Promise<CompanyFolder> {
  const standing = standingOf(message.from.address, settings);
  const found = await workspace.folders.inspect(group, standing.domain);
  if ("problems" in found)
    throw new NeedsPerson("precondition_readback", "folder_unsafe", { problems: found.problems });

  const isCompany = await notes.get("isCompany", [standing.domain]);
  if (
    found.state === "ready" &&
    entitlementOf(standing, { hasFolder: true, isCompany }, settings) === "folder"
  ) {
    const memberships = await Promise.all(
      accounts.map((account) => workspace.folders.hasMember(found.folder, account)),
    );
    if (memberships.includes(true)) return found.folder;
  }
  throw new NeedsPerson("precondition_readback", "no_folder_access");
}

/** Fetches and inspects what is new. The bytes go from the mailbox to the folder, and never to the model. */
export async function planStorage(
  material: readonly Material[],
  folder: CompanyFolder,
  { caseRecord }: Request,
  ports: InboxPorts,
): Promise<StoragePlan> {
  const { files } = ports.workspace;
  const listing = await files.list(folder);

  async function filingOf(each: Material): Promise<Filing> {
    const named = { key: stepKey(each, folder.group.id), name: each.name };
    const step = caseRecord.progress.steps[named.key];
    if (step && isFinished(step)) return { ...named, kind: "earlier", step };
    if (each.unopened && each.unopened.verdict !== "accept")
      return { ...named, kind: "objected", verdict: each.unopened };

    const bytes = await each.bytes();
    const verdict = verdictOf(each.name, bytes.length, await files.inspect(bytes));
    if (verdict.verdict !== "accept") return { ...named, kind: "objected", verdict };
    const hash = ports.sha256(bytes);
    const copy = await storedCopy(hash, folder, listing, ports);
    if (copy === undefined) return { ...named, kind: "new", hash, bytes };
    return {
      ...named,
      kind: "present",
      hash,
      file: copy.file,
      isOurs: copy.by === `${caseRecord.key} ${named.key}`,
    };
  }

  return {
    folder,
    taken: listing.map(({ name }) => name),
    filings: await Promise.all(material.map(filingOf)),
  };
}

/** SharePoint rewrites Office files, so only our own record can say which item came from which source. */
async function storedCopy(
  hash: string,
  folder: CompanyFolder,
  listing: readonly StoredFile[],
  { notes, workspace }: InboxPorts,
): Promise<{ file: StoredFile; by: string } | undefined> {
  const place = [folder.group.id, folder.domain];
  const noted = await notes.get("file", [...place, hash]);
  if (noted === undefined) return undefined;

  const { by, name = "", itemId } = noted;
  if (itemId !== undefined) {
    const file = listing.find(({ id }) => id === itemId) ?? (await workspace.files.find(folder, itemId));
    return file && { file, by };
  }
  // An upload that was never answered. It arrived if a file of ours has its name, and no other was given it since.
  const isSameSource = (await notes.get("fileName", [...place, name.toLowerCase()])) === hash;
  const file = isSameSource ? await workspace.files.uploadedAs(folder, name) : undefined;
  return file && { file, by };
}
