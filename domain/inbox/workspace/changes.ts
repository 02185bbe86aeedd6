import type { Grant, Role } from "./layout.ts";

/** One write to a site. */
export type SiteChange =
  | { readonly do: "stopSharing" }
  | { readonly do: "createRole"; readonly role: Role }
  | { readonly do: "createGroup"; readonly group: string }
  | { readonly do: "closeGroup"; readonly group: string; readonly groupId: number }
  | { readonly do: "createLibrary"; readonly name: string }
  | { readonly do: "createFolder" | "isolate"; readonly path: string }
  | { readonly do: "moveFolder"; readonly path: string; readonly to: string }
  | ({ readonly do: "grant"; readonly path: string } & Grant)
  | {
      readonly do: "removeCreator";
      readonly path: string;
      readonly principalId: number;
      readonly roleId: number;
    };

/** What must change for a site or folder to match its layout. */
export interface SitePlan {
  /** In stages. The changes in a stage can run in parallel, and each stage needs the one before. */
  readonly stages: readonly (readonly SiteChange[])[];
  /** What an administrator must correct, because Gatehouse never removes access that someone granted. */
  readonly problems: readonly string[];
}

/** A phrase that can follow "could not" or "must". It names no person. */
export function describeChange(change: SiteChange): string {
  switch (change.do) {
    case "stopSharing":
      return "turn off sharing by site members";
    case "createRole":
      return `create the role "${change.role.name}"`;
    case "createGroup":
      return `create the site group "${change.group}"`;
    case "closeGroup":
      return `stop "${change.group}" from admitting people by itself`;
    case "createLibrary":
      return `create the library "${change.name}"`;
    case "createFolder":
      return `create the folder "${change.path}"`;
    case "isolate":
      return `give "${change.path}" its own permissions`;
    case "moveFolder":
      return `move "${change.path}" to "${change.to}"`;
    case "grant":
      return `give "${change.group}" the role "${change.role.name}" on "${change.path}"`;
    case "removeCreator":
      return `remove its creator's own access from "${change.path}"`;
  }
}
