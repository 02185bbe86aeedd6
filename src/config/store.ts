import { z } from "zod";
import { type ConfigContext, path, secret } from "./sources.ts";

const STATE_KEY_BYTES = 32;
const NOT_A_KEY = `must be ${STATE_KEY_BYTES} random bytes in base64`;

export const stateKey = z
  .base64(NOT_A_KEY)
  .transform((key) => Buffer.from(key, "base64"))
  .refine((key) => key.length >= STATE_KEY_BYTES, NOT_A_KEY);

// oxlint-disable-next-line typescript/explicit-function-return-type -- the schema is the source of the type
export function storeSection(lookup: ConfigContext) {
  const content = secret(lookup);
  return z
    .strictObject({
      file: path(lookup).optional(),
      url: content
        .refine(
          (url) => /^postgres(ql)?:\/\//.test(url),
          "must be a URL such as postgres://user:password@host/database",
        )
        .optional(),
      stateKey: content.pipe(stateKey),
      /** A run's outcome is worked out from its audit records, and it may wait weeks for an approval. */
      keepAuditDays: z.int().min(30).max(36_500).optional(),
    })
    .refine(({ file, url }) => file === undefined || url === undefined, 'must have "file" or "url", not both')
    .transform((store) => ({ ...store, file: store.file ?? path(lookup).parse("gatehouse.db") }));
}
