import { z } from "zod";
import { isImplemented } from "../../domain/inbox/register.ts";
import { workspaceKeys } from "../../endpoints/inbox-agent/workspace-settings.ts";

const schema = z.strictObject(workspaceKeys);

export const TECHNOLOGY = {
  id: "technology",
  name: "Technology",
  status: "implemented",
  teamId: "11111111-1111-4111-8111-111111111111",
  siteUrl: "https://contoso.example/sites/technology",
  invitation: { channels: ["General", "Common Topics"] },
};

export const settingsWith = (keys: object = {}) => schema.parse({ groups: [TECHNOLOGY], ...keys });

export const faultsIn = (keys: object) =>
  schema.safeParse(keys).error?.issues.map(({ path, message }) => `${path.join(".")}: ${message}`) ?? [];

export const technology = settingsWith().groups.find(isImplemented)!;
