import { groupBy } from "../../../domain/contracts/grouping.ts";
import { ENDPOINTS } from "../../../endpoints/index.ts";
import type { PermissionKind } from "../../../endpoints/microsoft-permissions.ts";
import { type Need, needsOf, permissionsIn } from "../../microsoft/grants.ts";
import { code, table } from "./tool-reference.ts";

function cell(need: Need, kind: PermissionKind): string {
  if (!need.kinds.includes(kind)) return "";
  return permissionsIn(need)
    .flatMap(({ api, name, shared, [kind]: id }) => {
      if (id) return name === "Sites.Selected" ? `${api} ${code(name)}` : code(name);
      return kind === "application" && shared ? `Exchange ${code(name)}` : [];
    })
    .join(", ");
}

/** Replaces the go-live guide's table of permissions with the one that the tools declare. */
export function withPermissionTable(guide: string): string {
  const needs = needsOf({
    endpoints: ENDPOINTS,
    kindsOn: ({ admits }) => (admits?.runs || admits?.appsIf ? ["delegated", "application"] : ["delegated"]),
    hasSharedMailbox: false,
    hasEntraGroups: true,
  });
  const alike = groupBy(needs, (need) =>
    [cell(need, "delegated"), cell(need, "application"), need.siteRole ? code(need.siteRole) : ""].join("|"),
  );
  const rows = [...alike].map(([cells, group]) => [
    [...new Set(group.map(({ name }) => code(name)))].join(", "),
    ...cells.split("|"),
  ]);
  const text = table(["For", "Delegated", "Application", "Site role"], rows);
  return guide.replace(/^\| For +\| Delegated .*\n(?:\|.*\n)*/m, () => `${text}\n`);
}
