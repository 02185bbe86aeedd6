import type { UnconfirmedWrite } from "../../domain/contracts/entry-writes.ts";
import type { UnconfirmedWrites } from "../../endpoints/contract-reads/ports.ts";
import type { Store } from "./store.ts";

/** A caller has a row only while a calendar write of theirs is unconfirmed. It holds ids, dates and types only. */
export function unconfirmedWrites({ db }: Store, callerId: string): UnconfirmedWrites {
  async function read(filter: { caller_id?: string }): Promise<UnconfirmedWrite[]> {
    const all = db.selectFrom("unconfirmed_writes").select("writes");
    const rows = await all.where((row) => row.and(filter)).execute();
    return rows.flatMap(({ writes }): UnconfirmedWrite[] => JSON.parse(writes));
  }
  return {
    own: () => read({ caller_id: callerId }),
    all: () => read({}),
    async saveOwn(unconfirmed) {
      const writes = JSON.stringify(unconfirmed);
      await (unconfirmed.length === 0
        ? db.deleteFrom("unconfirmed_writes").where("caller_id", "=", callerId)
        : db
            .insertInto("unconfirmed_writes")
            .values({ caller_id: callerId, writes })
            .onConflict((conflict) => conflict.column("caller_id").doUpdateSet({ writes }))
      ).execute();
    },
  };
}
