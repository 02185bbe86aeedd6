import { z } from "zod";
import { MODES, POLICIES } from "../../domain/access/modes.ts";
import { CONNECTORS, ENDPOINTS } from "../../endpoints/index.ts";
import { text } from "../../endpoints/settings.ts";

const toolName = z.enum(ENDPOINTS.flatMap(({ tools }) => tools.map(({ name }) => name)));

export const permissionsSection = z.strictObject({
  connectors: z.partialRecord(z.enum(CONNECTORS.map(({ name }) => name)), z.enum(POLICIES)).default({}),
  /** By Entra client id, or by the name of an agent that the server runs. */
  agents: z.record(text.toLowerCase(), z.partialRecord(toolName, z.enum(MODES))).default({}),
  approvalDays: z.number().positive().max(90).default(7),
});
