import type { ImplementedGroup, WorkspaceNames } from "../register.ts";

/** A permission level. Anyone who manages the site can rename one or change what it allows, so its mask is what counts. */
export interface Role {
  readonly name: string;
  readonly mask: bigint;
  readonly isBuiltIn: boolean;
}

/** A site group and the one role it should hold on a folder. */
export interface Grant {
  readonly group: string;
  readonly role: Role;
}

export interface FolderLayout {
  /** From the site's host, not encoded. */
  readonly path: string;
  readonly grants: readonly Grant[];
}

export interface CompanyLayout extends FolderLayout {
  readonly contributors: string;
  /** Where the folder is created. In the parent folder, it would inherit permissions that show it to every company. */
  readonly stagingPath: string;
}

/** The library, folders, roles and site groups that a working group's site must have. */
export interface SiteLayout {
  readonly library: { readonly name: string; readonly path: string };
  readonly customRoles: readonly Role[];
  readonly indexUsers: string;
  readonly parent: FolderLayout;
  readonly company: (domain: string) => CompanyLayout;
}

/** SharePoint gives a 64-bit mask as two halves. */
export function maskOf(high: string | number, low: string | number): bigint {
  return (BigInt(high) << 32n) | BigInt(low);
}

export const FULL_CONTROL: Role = {
  name: "Full Control",
  mask: maskOf(2147483647, 4294967295),
  isBuiltIn: true,
};
const EDIT: Role = { name: "Edit", mask: maskOf(432, 1011030767), isBuiltIn: true };
/** Add, change and delete items, and manage neither lists nor permissions. */
const CONTRIBUTE_MASK = maskOf(432, 1011028719);
/** Open the site and view items. */
const BROWSE_MASK = maskOf(48, 134418465);

const REFUSED_IN_GROUP_NAMES = /["/\\[\]:|<>+=;,?*'@]/g;

export function layoutOf(group: ImplementedGroup, names: WorkspaceNames): SiteLayout {
  const siteGroup = (pattern: string, domain = ""): string =>
    pattern
      .replace(/\{(group|domain)\}/g, (_all, key) => (key === "group" ? group.name : domain))
      .replace(REFUSED_IN_GROUP_NAMES, "");
  const contribute = { name: names.contributorRole, mask: CONTRIBUTE_MASK, isBuiltIn: false };
  const browse = { name: names.indexRole, mask: BROWSE_MASK, isBuiltIn: false };
  const staff = [
    { group: siteGroup(names.administrators), role: FULL_CONTROL },
    { group: siteGroup(names.processors), role: EDIT },
  ];
  const indexUsers = siteGroup(names.indexUsers);
  const libraryPath = `${decodeURIComponent(new URL(group.siteUrl).pathname).replace(/\/$/, "")}/${names.library}`;
  const parentPath = `${libraryPath}/${names.parentFolder}`;

  return {
    library: { name: names.library, path: libraryPath },
    customRoles: [contribute, browse],
    indexUsers,
    parent: { path: parentPath, grants: [...staff, { group: indexUsers, role: browse }] },
    company(domain) {
      const contributors = siteGroup(names.contributors, domain);
      const grants = [...staff, { group: contributors, role: contribute }];
      const stagingPath = `${libraryPath}/Being prepared - ${domain}`;
      return { path: `${parentPath}/${domain}`, stagingPath, grants, contributors };
    },
  };
}
