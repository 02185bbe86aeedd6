import { z } from "zod";
import { standingOf } from "../../domain/inbox/company-domains.ts";
import { NeedsRequester } from "../../domain/inbox/gates.ts";
import { actionTool, planAction } from "./actions/action.ts";
import { selectMaterial } from "./actions/material.ts";
import { storage } from "./actions/storage.ts";
import { planStorage, sendersFolder } from "./actions/storage-plan.ts";
import { authorityOf, targetsOf } from "./actions/targets.ts";
import { messageId } from "./reading.ts";

export const storeSourceMaterial = actionTool({
  name: "store_source_material",
  title: "Store source material",
  microsoft: {
    permissions: [
      "Mail.ReadWrite",
      "Mail.Send",
      "User.Read.All",
      "TeamMember.Read.All",
      "Sites.Selected",
      "SharePoint Sites.Selected",
    ],
    siteRole: "fullcontrol",
  },
  description:
    "Stores a message's attachments, and any clearly delimited data in its text, in the sender's company " +
    "folder, and replies. Each resource is stored, duplicate, rejected or review. Up to 25 files of 50 MiB. " +
    "Never overwrites, and never follows links.",
  confirmation: "Store this material in the sender's company folder and reply?",
  input: {
    messageId,
    groupId: z
      .string()
      .max(100)
      .optional()
      .describe("The group the new text names. Leave out if it names none."),
    attachmentIds: z.array(z.string().max(1024)).max(100).optional().describe("Leave out for all."),
    text: z
      .string()
      .max(200_000)
      .optional()
      .describe("A passage of the new text, copied exactly, to store as a file."),
  },
  output: { resources: z.array(z.object({ name: z.string(), result: z.string() })) },
  plan: (input, ports) =>
    // Gate 1, the content firewall, has been passed when there is a request.
    planAction("store_source_material", input, ports, async (request) => {
      // What is sent is settled first, so that nobody is asked about material that is not there.
      const material = selectMaterial(input, request, ports);
      // 2: requester authority
      if (standingOf(request.message.from.address, ports.settings).kind === "generic") {
        throw new NeedsRequester("requester_authority", "company_address_needed");
      }
      const authority = await authorityOf(request, input.groupId?.trim() ? [input.groupId] : [], ports);
      // 3: group resolution
      const {
        groups: [group],
        impliedGroupId,
      } = await targetsOf(request, authority, ports);
      // 4 and 5: precondition read-back, and a verdict on each file
      const folder = await sendersFolder(request, group, authority.accounts, ports);
      const plan = await planStorage(material, folder, request, ports);
      // 6 to 9: execution, postcondition read-back, disclosure, reply and checkpoint
      return storage(plan, impliedGroupId);
    }),
});
