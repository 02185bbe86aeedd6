import type { Tenant } from "../../../sandbox/index.ts";
import { loadConfig } from "../../config/load.ts";
import { saveSignIn } from "../../server/auth/sign-in.ts";
import { checkpoints } from "../../store/inbox/checkpoints.ts";
import { openStore } from "../../store/store.ts";

/** Activates the inbox from the tenant's first moment, so that its sample mail is pending, and signs its operator in. */
export async function prepareInbox(configFile: string, tenant: Tenant): Promise<void> {
  const config = loadConfig(configFile);
  if (config.inbox === undefined) return;
  const store = await openStore(config.store);
  try {
    await checkpoints(store, config.inbox.mailbox).activate(tenant.startedAt.toISOString());
    await saveSignIn(store, { refreshToken: tenant.signIn(tenant.mailbox) });
  } finally {
    await store.db.destroy();
  }
}
