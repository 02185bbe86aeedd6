import { X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import { DAY_MS } from "../../../domain/contracts/day.ts";
import type { Credential } from "../../../domain/mail/digest.ts";
import type { Runtime } from "../../server/runtime.ts";
import { readSetting } from "../../store/settings.ts";

/** The credentials whose end can be known. A client secret carries no date. */
export async function datedCredentials({ config, store }: Runtime): Promise<Credential[]> {
  const credentials: Credential[] = [];
  if (config.entra.certificateFile !== undefined) {
    const { validFrom, validTo } = new X509Certificate(await readFile(config.entra.certificateFile));
    credentials.push({ kind: "certificate", validFrom: new Date(validFrom), validTo: new Date(validTo) });
  }

  const { signInDays } = config.mail;
  const signedInAt = await readSetting(store, "signed_in_at");
  if (signInDays !== undefined && signedInAt !== undefined) {
    const validTo = new Date(Date.parse(signedInAt) + signInDays * DAY_MS);
    credentials.push({ kind: "sign_in", validFrom: new Date(signedInAt), validTo });
  }
  return credentials;
}
