import type { Wording } from "./replies/wording.ts";

interface NamedGroup {
  readonly id: string;
  readonly name: string;
  readonly aliases: readonly string[];
}

/** A working group with no workspace yet. A request that names it goes to review. */
export interface PlannedGroup extends NamedGroup {
  readonly status: "planned";
}

export interface ImplementedGroup extends NamedGroup {
  readonly status: "implemented";
  readonly teamId: string;
  readonly siteUrl: string;
  readonly invitation: {
    readonly subject: string;
    /** This group's own wording, in place of the general `invitation` template. */
    readonly template?: string | undefined;
    readonly channels: readonly string[];
  };
}

export type WorkingGroup = PlannedGroup | ImplementedGroup;

export type Register = readonly WorkingGroup[];

/** The names used on every group's site. A site group's name can contain `{group}`, and `contributors` has `{domain}`. */
export interface WorkspaceNames {
  readonly library: string;
  readonly parentFolder: string;
  readonly contributorRole: string;
  readonly indexRole: string;
  readonly contributors: string;
  readonly administrators: string;
  readonly processors: string;
  readonly indexUsers: string;
}

/** An approved company. Its folder is named after `domain`, and people at its `aliases` share it. */
export interface Company {
  readonly domain: string;
  readonly aliases: readonly string[];
}

export interface WorkspaceSettings {
  /** The organisation's name, as the AI notice gives it. */
  readonly organisation?: string | undefined;
  readonly groups: Register;
  readonly workspace: WorkspaceNames;
  readonly companies: readonly Company[];
  /** Whether a domain that is neither generic nor approved waits for an operator, or counts as a company. */
  readonly newDomains: "ask" | "allow";
  readonly wording: Wording;
}

export function isImplemented(group: WorkingGroup): group is ImplementedGroup {
  return group.status === "implemented";
}
