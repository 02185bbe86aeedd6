import type { Question } from "../action-gates.ts";
import type { FolderEntitlement } from "../company-domains.ts";
import type { ImplementedGroup, WorkspaceSettings } from "../register.ts";
import { type Block, type Line, list, paragraph } from "./blocks.ts";
import { renderMail } from "./render.ts";
import { fill, type TemplateName, type Values } from "./wording.ts";

type MailSettings = Pick<WorkspaceSettings, "organisation" | "wording">;

/** A mail that starts a thread. A reply is only its HTML, since it keeps the thread's subject. */
export interface NewMail {
  readonly subject: string;
  readonly html: string;
}

export interface PersonOutcome {
  readonly address: string;
  readonly name?: string | undefined;
  readonly groupName: string;
  /** `not_invitable`: Microsoft refused to invite the address as a guest. */
  readonly membership: "added" | "already_member" | "not_invitable";
  readonly folder: FolderEntitlement;
}

const MEMBERSHIP: Record<PersonOutcome["membership"], (group: string) => string> = {
  added: (group) => `Added to the ${group} working group and sent an invitation.`,
  already_member: (group) => `Already a member of the ${group} working group, so no new invitation was sent.`,
  not_invitable: (group) =>
    `Not added to the ${group} working group, because this address cannot be invited as a guest. Please send another.`,
};

const FOLDER_ACCESS: Record<FolderEntitlement, string> = {
  folder: "Has access to their organisation’s private folder.",
  team_only: "Teams only, because folder access needs a company address.",
  undecided: "Folder access is being checked; they will get the link once it is confirmed.",
};

/** One entry for each person and group. */
export function peopleAddedReply(settings: MailSettings, people: readonly PersonOutcome[]): string {
  const items = people.map(({ address, name, groupName, membership, folder }): Line => {
    const access = membership === "not_invitable" ? "" : ` ${FOLDER_ACCESS[folder]}`;
    return [
      { text: name || address, style: "bold" },
      { text: `${name ? ` (${address})` : ""}\n${MEMBERSHIP[membership](groupName)}${access}` },
    ];
  });
  return compose(settings, "peopleAdded", { words: {}, parts: { people: [{ kind: "list", items }] } });
}

export interface Invitation {
  readonly name?: string | undefined;
  /** Absent for someone whose account is already in use. */
  readonly redeemUrl?: string | undefined;
  readonly teamUrl: string;
  readonly folder: { readonly url: string } | Exclude<FolderEntitlement, "folder">;
}

export function invitationMail(
  settings: MailSettings,
  group: ImplementedGroup,
  invitation: Invitation,
): NewMail {
  const { name = "", redeemUrl, teamUrl, folder } = invitation;
  const { subject, template = settings.wording.invitation, channels } = group.invitation;
  const html = compose({ ...settings, wording: { invitation: template } }, "invitation", {
    words: { name, group: group.name },
    parts: {
      accept:
        redeemUrl === undefined ? [] : [{ kind: "button", label: "Accept the invitation", href: redeemUrl }],
      team: [{ kind: "button", label: `Open the ${group.name} Team`, href: teamUrl }],
      channels: [list(channels)],
      folder: invitedFolder(folder),
    },
  });
  return { subject, html };
}

function invitedFolder(folder: Invitation["folder"]): Block[] {
  if (folder === "team_only") return [];
  if (folder === "undecided") {
    return [paragraph("Your folder access is being checked. You will get the link once it is confirmed.")];
  }
  return [
    paragraph("Upload source material to your organisation’s private folder:"),
    folderButton(folder.url),
  ];
}

function folderButton(href: string): Block {
  return { kind: "button", label: "Open the folder", href };
}

/** For someone who was invited while their domain awaited an operator's decision. */
export function folderReadyMail(
  settings: MailSettings,
  folder: { readonly group: ImplementedGroup; readonly domain: string; readonly url: string },
  name = "",
): NewMail {
  const { group, domain, url } = folder;
  return {
    subject: `Your folder for the ${group.name} working group`,
    html: compose(settings, "folderReady", {
      words: { name, group: group.name, domain },
      parts: { folder: [folderButton(url)] },
    }),
  };
}

export function whichGroupReply(settings: MailSettings & Pick<WorkspaceSettings, "groups">): string {
  const groups = [list(settings.groups.map(({ name }) => name))];
  return compose(settings, "whichGroup", { words: {}, parts: { groups } });
}

export function questionReply(
  settings: MailSettings & Pick<WorkspaceSettings, "groups">,
  question: Question,
): string {
  if (question === "group_unclear") return whichGroupReply(settings);
  return fixedReply(settings, question === "addresses_missing" ? "writeOutAddresses" : "resendFromCompany");
}

export interface FilesOutcome {
  readonly groupName: string;
  readonly domain: string;
  /** By the names they have in the folder. */
  readonly stored: readonly string[];
  readonly alreadyStored: readonly string[];
  readonly notStored: readonly { readonly name: string; readonly reason: string }[];
}

export function filesStoredReply(settings: MailSettings, outcome: FilesOutcome): string {
  const listed = (items: readonly string[]): Block[] => (items.length === 0 ? [] : [list(items)]);
  return compose(settings, "filesStored", {
    words: { group: outcome.groupName, domain: outcome.domain },
    parts: {
      stored: listed(outcome.stored),
      alreadyStored: listed(outcome.alreadyStored),
      notStored: listed(outcome.notStored.map(({ name, reason }) => `${name}: ${reason}`)),
    },
  });
}

/** The replies that say the same to everyone. */
export function fixedReply(
  settings: MailSettings,
  name: "writeOutAddresses" | "resendFromCompany" | "accessGuidance" | "acknowledgement",
): string {
  return compose(settings, name, { words: {}, parts: {} });
}

function compose<Name extends TemplateName>(
  settings: MailSettings,
  name: Name,
  values: Values<Name>,
): string {
  return renderMail(fill(name, settings.wording, values), settings.organisation);
}
