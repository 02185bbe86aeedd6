import { STARTING_THRESHOLDS } from "../../../endpoints/contract-reads/settings.ts";
import type { Tenant } from "../../../sandbox/index.ts";

/** The `contracts` section of the configuration that the sandbox writes. */
export function contractsSettings(tenant: Tenant): object {
  return { siteUrl: tenant.contractsSiteUrl, timeZone: tenant.timeZone, health: STARTING_THRESHOLDS };
}
