import type { Grants, Mode, Policy } from "../../../domain/access/modes.ts";
import type { Store } from "../store.ts";

/** What operators have set for one agent while the server runs. */
export async function storedGrants({ db }: Store, agent: string): Promise<Grants> {
  const [policies, modes] = await Promise.all([
    db.selectFrom("connector_policies").selectAll().execute(),
    db.selectFrom("agent_modes").selectAll().where("agent", "=", agent).execute(),
  ]);
  return {
    connectors: Object.fromEntries(policies.map(({ connector, policy }) => [connector, policy])),
    tools: Object.fromEntries(modes.map(({ tool, mode }) => [tool, mode])),
  };
}

/** `undefined` hands the decision back to the configuration. */
export async function storePolicy(
  { db }: Store,
  connector: string,
  policy: Policy | undefined,
): Promise<void> {
  await (policy === undefined
    ? db.deleteFrom("connector_policies").where("connector", "=", connector).execute()
    : db
        .insertInto("connector_policies")
        .values({ connector, policy })
        .onConflict((conflict) => conflict.column("connector").doUpdateSet({ policy }))
        .execute());
}

/** `undefined` hands the decision back to the configuration. */
export async function storeMode(
  { db }: Store,
  agent: string,
  tool: string,
  mode: Mode | undefined,
): Promise<void> {
  await (mode === undefined
    ? db
        .deleteFrom("agent_modes")
        .where((row) => row.and({ agent, tool }))
        .execute()
    : db
        .insertInto("agent_modes")
        .values({ agent, tool, mode })
        .onConflict((conflict) => conflict.columns(["agent", "tool"]).doUpdateSet({ mode }))
        .execute());
}
