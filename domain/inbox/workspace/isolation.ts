import { describeChange, type SiteChange, type SitePlan } from "./changes.ts";
import { type Assignment, type FolderFacts, named, roleOn, type SiteFacts } from "./facts.ts";
import { type CompanyLayout, type FolderLayout, FULL_CONTROL, type SiteLayout } from "./layout.ts";

/** What is left to do before a company's folder is that company's alone. No stages and no problems: it is. */
export function companyFolderWork(
  layout: SiteLayout,
  domain: string,
  site: SiteFacts,
  folder: FolderFacts | undefined,
  staged?: FolderFacts,
): SitePlan {
  const wanted = layout.company(domain);
  const { stages, problems } = folder ? folderWork(wanted, site, folder) : stagingWork(wanted, site, staged);
  const contributors = groupSteps(wanted.contributors, site);
  const unprepared = foundationOf(layout, site);
  return {
    // The group comes first, so that a failure to create it leaves no folder behind.
    stages: [contributors.filter((step) => step.do === "createGroup"), ...stages].filter(
      (stage) => stage.length > 0,
    ),
    problems: [
      ...unprepared.problems,
      ...[...unprepared.stages.flat(), ...contributors.filter((step) => step.do === "closeGroup")].map(
        (step) => `An administrator must ${describeChange(step)}.`,
      ),
      ...problems,
    ],
  };
}

/** A folder comes into its place with no access but its creator's. The grants follow there. */
function stagingWork(
  { stagingPath, path }: CompanyLayout,
  site: SiteFacts,
  staged: FolderFacts | undefined,
): SitePlan {
  const { stages, problems } = folderWork({ path: stagingPath, grants: [] }, site, staged);
  const isolation = stages.filter(([step]) => step?.do !== "removeCreator");
  return { stages: [...isolation, [{ do: "moveFolder", path: stagingPath, to: path }]], problems };
}

/** What is left to do before a site can hold company folders. */
export function siteWork(
  layout: SiteLayout,
  site: SiteFacts,
  hasLibrary: boolean,
  parent: FolderFacts | undefined,
): SitePlan {
  const foundation = foundationOf(layout, site);
  const library = libraryWork(layout.library.name, hasLibrary);
  // Every company's group has Limited Access here, as the way to its own folder.
  const assignments =
    parent?.assignments.filter(({ roles }) => roles.some((role) => !role.isLimitedAccess)) ?? [];
  const folder = folderWork(layout.parent, site, parent && { ...parent, assignments });
  return {
    stages: [...foundation.stages, ...library.stages, ...folder.stages].filter((stage) => stage.length > 0),
    problems: [...foundation.problems, ...library.problems, ...folder.problems],
  };
}

/** A library is found by its address, so one that would get another address than its name is not made. */
function libraryWork(name: string, exists: boolean): SitePlan {
  if (exists) return { stages: [], problems: [] };
  if (!name.includes("-")) return { stages: [[{ do: "createLibrary", name }]], problems: [] };
  const problem = `SharePoint leaves hyphens out of a new library's address, so "${name}" could not be found again. Take them out of inbox.workspace.library.`;
  return { stages: [], problems: [problem] };
}

/** The setting, roles and groups that every folder relies on. No role can withhold sharing: only the site's setting does. */
function foundationOf({ parent, customRoles }: SiteLayout, site: SiteFacts): SitePlan {
  const sharing: SiteChange[] = site.membersCanShare ? [{ do: "stopSharing" }] : [];
  const lacking = [...new Set([...customRoles, ...parent.grants.map(({ role }) => role)])].filter(
    (role) => !roleOn(site, role),
  );
  const creatable = lacking.filter((role) => !role.isBuiltIn && !named(site.roles, role.name));
  const steps = [
    ...sharing,
    ...creatable.map((role): SiteChange => ({ do: "createRole", role })),
    ...parent.grants.flatMap(({ group }) => groupSteps(group, site)),
  ];
  return {
    stages: [steps],
    problems: lacking
      .filter((role) => !creatable.includes(role))
      .map(
        ({ name }) =>
          `The role "${name}" has been changed or removed. An administrator must restore its permissions.`,
      ),
  };
}

function groupSteps(group: string, site: SiteFacts): SiteChange[] {
  const found = named(site.groups, group);
  if (found === undefined) return [{ do: "createGroup", group }];
  return found.isOpen ? [{ do: "closeGroup", group, groupId: found.id }] : [];
}

function folderWork(
  { path, grants }: FolderLayout,
  site: SiteFacts,
  folder: FolderFacts | undefined,
): SitePlan {
  const isIsolated = folder?.inherits === false;
  const held = isIsolated ? folder.assignments : [];
  const wanted = new Map(grants.map((grant) => [named(site.groups, grant.group)?.id, grant]));
  const rolesOf = (group: string): Assignment["roles"] => {
    const id = named(site.groups, group)?.id;
    return (
      held.find(({ principalId }) => principalId === id)?.roles.filter((role) => !role.isLimitedAccess) ?? []
    );
  };

  const missing = grants.filter(({ group, role }) => !rolesOf(group).some(({ mask }) => mask === role.mask));
  const excessive = grants.filter(({ group, role }) => rolesOf(group).some(({ mask }) => mask !== role.mask));
  const others = held.filter(({ principalId }) => !wanted.has(principalId) && principalId !== site.ownersId);
  // Ending inheritance gives whoever does it Full Control. That is the only grant ever taken away.
  const isCreators = ({ principalId, roles }: Assignment): boolean =>
    [site.actorId, folder?.creatorId].includes(principalId) &&
    roles.every(({ mask, isLimitedAccess }) => isLimitedAccess || mask === FULL_CONTROL.mask) &&
    roles.some(({ isLimitedAccess }) => !isLimitedAccess);
  const foreign = others.filter((assignment) => !isCreators(assignment)).length;

  const stages: SiteChange[][] = [
    folder ? [] : [{ do: "createFolder", path }],
    isIsolated ? [] : [{ do: "isolate", path }],
    missing.map((grant) => ({ do: "grant", path, ...grant })),
    others
      .filter(isCreators)
      .flatMap(({ principalId, roles }) =>
        roles
          .filter((role) => !role.isLimitedAccess)
          .map(({ id }) => ({ do: "removeCreator", path, principalId, roleId: id })),
      ),
  ];
  return {
    stages: stages.filter((stage) => stage.length > 0),
    problems: [
      ...excessive.map(({ group, role }) => `"${group}" should hold only "${role.name}" on "${path}".`),
      ...(foreign === 0
        ? []
        : [
            `"${path}" is open to ${foreign} other ${foreign === 1 ? "person, group or link" : "people, groups or links"}.`,
          ]),
    ],
  };
}
