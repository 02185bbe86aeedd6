import { type Kind, NEEDS, type Need, type Permission } from "../../microsoft/grants.ts";

const code = (name: string): string => `\`${name}\``;

function named({ api, name }: Permission): string {
  return name === "Sites.Selected" ? `${api} ${code(name)}` : code(name);
}

function cell({ as, permissions }: Need, kind: Kind): string {
  if (!as.includes(kind)) return "";
  return permissions
    .flatMap((permission) => {
      if (permission.ids[kind]) return named(permission);
      return kind === "application" && permission.shared ? `Exchange ${code(permission.name)}` : [];
    })
    .join(", ");
}

/** The runbook, with its table of permissions as the code has them. */
export function withPermissionTable(runbook: string): string {
  const rows = [
    ["For", "Delegated", "Application", "Site role"],
    ["-", "-", "-", "-"],
    ...NEEDS.map((need) => [
      need.of.map(code).join(", "),
      cell(need, "delegated"),
      cell(need, "application"),
      need.siteRole ? code(need.siteRole) : "",
    ]),
  ];
  const table = rows.map((cells) => `| ${cells.join(" | ")} |\n`).join("");
  return runbook.replace(/^\| For +\| Delegated .*\n(?:\|.*\n)*/m, () => table);
}
