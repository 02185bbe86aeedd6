import { describe, expect, test } from "vitest";
import { planCompanyFolder, planSite } from "../../domain/inbox/workspace/isolation.ts";
import { layoutOf, maskOf } from "../../domain/inbox/workspace/layout.ts";
import { settingsWith, technology } from "./settings.ts";

const layout = layoutOf(technology, settingsWith().workspace);
const role = (id: number, name: string, high: number, low: number, isBuiltIn = true) => ({
  id,
  name,
  mask: maskOf(high, low),
  isBuiltIn,
  isLimitedAccess: name === "Limited Access",
});
const full = role(1, "Vollzugriff", 2147483647, 4294967295);
const edit = role(2, "Bearbeiten", 432, 1011030767);
const limited = role(3, "Limited Access", 48, 134287360);
const manage = role(4, "Manage Organisation Area - No Sharing", 432, 1011028719, false);
const browse = role(5, "Renamed", 48, 134418465, false);

const [OWNERS, ADMINS, PROCESSORS, INDEX, COMPANY, RIVAL, ACTOR, CREATOR] = [3, 10, 11, 12, 13, 14, 20, 21];
const site = {
  membersCanShare: false,
  roles: [full, edit, limited, manage, browse],
  groups: [
    { id: ADMINS, name: "Technology Intake Administrators", isOpen: false },
    { id: PROCESSORS, name: "Technology Intake Processors", isOpen: false },
    { id: INDEX, name: "Technology Organisation Index Users", isOpen: false },
    { id: COMPANY, name: "technology contributors - a.example", isOpen: false },
  ],
  ownersId: OWNERS,
  actorId: ACTOR,
};
const staff = { [ADMINS]: [full], [PROCESSORS]: [edit] };
const exact = { ...staff, [COMPANY]: [manage] };

const folder = (held: Record<number, (typeof full)[]>, inherits = false) => ({
  inherits,
  creatorId: CREATOR,
  assignments: Object.entries(held).map(([id, roles]) => ({ principalId: Number(id), roles })),
});
const kinds = ({ stages }) => stages.map((stage) => stage.map((change) => change.do).join());

describe("a company's folder", () => {
  const work = (facts, change = {}) => planCompanyFolder(layout, "a.example", { ...site, ...change }, facts);

  test.each([
    ["is exact", folder(exact), []],
    ["also has the site's owners", folder({ ...exact, [OWNERS]: [full], [COMPANY]: [manage, limited] }), []],
    ["is absent", undefined, ["createFolder", "isolate", "moveFolder"]],
    ["still inherits", folder({ [INDEX]: [browse], ...staff }, true), ["isolate", "grant,grant,grant"]],
    ["has only our own grant", folder({ [ACTOR]: [full] }), ["grant,grant,grant", "removeCreator"]],
    ["was begun by another account", folder({ ...exact, [CREATOR]: [full] }), ["removeCreator"]],
  ])("that %s", (_what, facts, expected) => {
    expect(kinds(work(facts))).toEqual(expected);
    expect(work(facts).problems).toEqual([]);
  });

  test.each([
    ["another company's group", { ...exact, [RIVAL]: [manage] }, {}, "open to 1 other"],
    ["something inside shared with a stranger", { ...exact, [RIVAL]: [limited] }, {}, "open to 1 other"],
    ["the index group", { ...exact, [INDEX]: [browse] }, {}, "open to 1 other"],
    ["a grant that someone gave its creator", { ...exact, [CREATOR]: [edit] }, {}, "open to 1 other"],
    ["a second role for the company", { ...exact, [COMPANY]: [manage, edit] }, {}, "should hold only"],
    ["sharing on", exact, { membersCanShare: true }, "turn off sharing"],
    [
      "a role widened under its old name",
      exact,
      { roles: [full, edit, browse, { ...manage, mask: full.mask }] },
      "has been changed",
    ],
    [
      "a group that admits people itself",
      exact,
      { groups: site.groups.map((group) => ({ ...group, isOpen: group.id === COMPANY })) },
      "admitting people",
    ],
  ])("is unsafe with %s", (_what, held, change, problem) => {
    expect(work(folder(held), change).problems).toEqual([expect.stringContaining(problem)]);
  });
});

describe("a site", () => {
  const parent = { ...staff, [INDEX]: [browse], [COMPANY]: [limited] };

  test("needs nothing when companies have only Limited Access on the parent folder", () => {
    expect(planSite(layout, site, true, folder(parent))).toEqual({ stages: [], problems: [] });
  });

  test("has a problem when a company can edit the parent folder", () => {
    expect(planSite(layout, site, true, folder({ ...parent, [COMPANY]: [edit] })).problems).toHaveLength(1);
  });

  test("may have a library with a hyphen in its address, but cannot be given one", () => {
    const hyphenated = { ...layout, library: { ...layout.library, name: "Source-Material" } };
    expect(planSite(hyphenated, site, true, undefined).problems).toEqual([]);
    expect(planSite(hyphenated, site, false, undefined).problems).toEqual([
      expect.stringContaining("inbox.workspace.library"),
    ]);
  });

  test("gets its roles and groups before its folder", () => {
    const bare = {
      ...site,
      membersCanShare: true,
      roles: [full, edit, role(6, "Contribute", 432, 1011028719)],
      groups: [],
    };
    expect(kinds(planSite(layout, bare, false, undefined))).toEqual([
      "stopSharing,createRole,createRole,createGroup,createGroup,createGroup",
      "createLibrary",
      "createFolder",
      "isolate",
      "grant,grant,grant",
    ]);
  });
});
