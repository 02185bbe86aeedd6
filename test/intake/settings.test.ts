import { describe, expect, test } from "vitest";
import { classifyDomain, entitlementOf } from "../../domain/inbox/company-domains.ts";
import { faultsIn, settingsWith, TECHNOLOGY } from "./settings.ts";

describe("a participant's domain", () => {
  const settings = settingsWith({
    companies: [
      " @Fabrikam.Example ",
      "bt.com",
      "acme.onmicrosoft.com",
      { domain: "northwind.example", aliases: ["nörd.example"] },
    ],
  });

  test.each([
    ["Ann@FABRIKAM.example", "approved", "fabrikam.example"],
    ["ann@bt.com", "approved", "bt.com"],
    ["ann@xn--nrd-sna.example", "approved", "northwind.example"],
    ["ann@nörd.example", "approved", "northwind.example"],
    ["ann@mail.fabrikam.example", "unknown", "mail.fabrikam.example"],
    ["ann@other.onmicrosoft.com", "unknown", "other.onmicrosoft.com"],
    ["ann@fabrikam.example.evil.example", "unknown", "fabrikam.example.evil.example"],
    ['"a@fabrikam.example"@gmail.com', "generic", "gmail.com"],
    ["ann@outlook.co.uk", "generic", "outlook.co.uk"],
    ["ann@smith.plus.com", "generic", "smith.plus.com"],
    ["ann@privaterelay.appleid.com", "generic", "privaterelay.appleid.com"],
    ["ann@seznam.cz", "generic", "seznam.cz"],
    ["ann@co.uk", "generic", "co.uk"],
    ["ann@192.0.2.1", "generic", "192.0.2.1"],
    ["ann@fabrikam.example/../x", "generic", "fabrikam.example/../x"],
  ])("%s is %s", (address, kind, domain) => {
    expect(classifyDomain(address, settings)).toEqual({ kind, domain });
  });

  test.each([
    ["generic", { hasFolder: true, isCompany: true }, "allow", "team_only"],
    ["approved", { hasFolder: false }, "ask", "folder"],
    ["unknown", { hasFolder: false }, "ask", "undecided"],
    ["unknown", { hasFolder: true }, "ask", "folder"],
    ["unknown", { hasFolder: false }, "allow", "folder"],
    ["unknown", { hasFolder: false, isCompany: true }, "ask", "folder"],
    ["unknown", { hasFolder: false, isCompany: false }, "allow", "team_only"],
  ] as const)("%s, %o, newDomains %s: %s", (kind, known, newDomains, expected) => {
    expect(entitlementOf({ kind, domain: "a.example" }, known, { newDomains })).toBe(expected);
  });
});

describe("the configuration", () => {
  const finance = { id: "finance", name: "Finance", status: "planned" };

  test.each([
    [{ companies: ["GMail.com"] }, "companies.0.domain: gmail.com is a public mail provider"],
    [
      { companies: [{ domain: "a.example", aliases: ["hotmail.co.uk"] }] },
      "companies.0.aliases.0: hotmail.co.uk is a public",
    ],
    [{ companies: ["co.uk"] }, "companies.0.domain: must be one company's domain"],
    [{ companies: ["*.a.example"] }, "companies.0.domain: must be one company's domain"],
    [
      { companies: ["a.example", { domain: "b.example", aliases: ["A.example"] }] },
      'companies.1: repeats the domain "a.example"',
    ],
    [
      { groups: [TECHNOLOGY, { ...finance, aliases: ["TECHNOLOGY"] }] },
      'groups.1: repeats the name or alias "technology"',
    ],
    [{ groups: [TECHNOLOGY, { ...TECHNOLOGY, id: "b", name: "B" }] }, "groups.1: repeats the site"],
    [{ groups: [{ ...finance, status: "implemented" }] }, "groups.0.teamId"],
    [{ groups: [{ ...finance, status: "live" }] }, 'groups.0.status: must be "implemented" or "planned"'],
    [{ workspace: { contributors: "{group} Contributors" } }, "workspace.contributors: must have {domain}"],
    [{ workspace: { processors: "{group} Intake Administrators" } }, "workspace: must give each"],
    [{ workspace: { parentFolder: "a/b" } }, "workspace.parentFolder: must be a name SharePoint allows"],
    [
      { wording: { whichGroup: "Which of {grups}?\n{groups}" } },
      "wording.whichGroup: {grups} is not a placeholder",
    ],
    [
      { wording: { whichGroup: "Which of {groups}?" } },
      "wording.whichGroup: must have {groups} once, on a line of its own",
    ],
    [{ wording: { acknowledgement: "Hello {name" } }, "wording.acknowledgement: has a brace"],
    [{ wording: { notice: "" } }, 'Unrecognized key: "notice"'],
    [
      { groups: [{ ...TECHNOLOGY, invitation: { template: "Welcome" } }] },
      "groups.0.invitation.template: must have {accept}",
    ],
  ])("refuses %j", (keys, fault) => {
    expect(faultsIn(keys).join("\n")).toContain(fault);
  });

  test("lets a group be paused by its status alone", () => {
    expect(faultsIn({ groups: [{ ...TECHNOLOGY, status: "planned" }] })).toEqual([]);
  });
});
