import { z } from "zod";
import { port, text, webUrl } from "../../endpoints/settings.ts";
import { type ConfigContext, secret } from "./sources.ts";

const headerName = text.regex(/^[\w-]+$/, "must be the name of an HTTP header");

// oxlint-disable-next-line typescript/explicit-function-return-type -- the schema is the source of the type
export function monitoringSection(lookup: ConfigContext) {
  return z.strictObject({
    metrics: z.strictObject({ host: text.default("127.0.0.1"), port }).optional(),
    traces: z
      .strictObject({
        /** Collectors give their address both with and without the path. */
        url: webUrl.transform((url) => (url === new URL(url).origin ? `${url}/v1/traces` : url)),
        headers: z.record(headerName, secret(lookup)).default({}),
        sampleRatio: z.number().min(0).max(1).default(1),
      })
      .optional(),
  });
}

export type MonitoringConfig = z.output<ReturnType<typeof monitoringSection>>;
