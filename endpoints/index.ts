import type { z } from "zod";
import { calendar } from "./calendar/index.ts";
import { contractOversight } from "./contract-oversight/index.ts";
import type { Endpoint } from "./endpoint.ts";
import { inboxAgent } from "./inbox-agent/index.ts";

const DECLARED = [calendar, contractOversight, inboxAgent];

export const ENDPOINTS: readonly Endpoint[] = DECLARED;

export const CONNECTORS = [...new Set(ENDPOINTS.flatMap(({ connectors }) => connectors))];

/** The endpoints' sections of the configuration, by key. */
export const SECTIONS = Object.fromEntries(
  ENDPOINTS.map(({ settings }) => [settings.key, settings.schema.optional()]),
) as { [Each in (typeof DECLARED)[number]["settings"] as Each["key"]]: z.ZodOptional<Each["schema"]> };
