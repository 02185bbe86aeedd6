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

/** What stands between something and its layout. */
export interface SitePlan {
  /** In stages. The steps of a stage can run together, and each stage needs the one before. */
  readonly stages: readonly (readonly SiteChange[])[];
  /** What only a person should put right, because it would take away access that someone gave. */
  readonly problems: readonly string[];
}

/** To follow "could not" or "has yet to". It names no person. */
export function describeChange(step: SiteChange): string {
  switch (step.do) {
    case "stopSharing":
      return "turn off sharing by site members";
    case "createRole":
      return `create the role "${step.role.name}"`;
    case "createGroup":
      return `create the site group "${step.group}"`;
    case "closeGroup":
      return `stop "${step.group}" from admitting people by itself`;
    case "createLibrary":
      return `create the library "${step.name}"`;
    case "createFolder":
      return `create the folder "${step.path}"`;
    case "isolate":
      return `give "${step.path}" its own permissions`;
    case "moveFolder":
      return `move "${step.path}" to "${step.to}"`;
    case "grant":
      return `give "${step.group}" the role "${step.role.name}" on "${step.path}"`;
    case "removeCreator":
      return `remove its creator's own access from "${step.path}"`;
  }
}
