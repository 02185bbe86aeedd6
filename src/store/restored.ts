import { inState, resumablePlans, withReview } from "../../domain/inbox/case.ts";
import type { Ledger } from "../../endpoints/inbox-agent/ports.ts";
import { dismissApproval, listApprovals } from "./access/approvals.ts";
import type { Store } from "./store.ts";

export interface Withdrawn {
  readonly approvals: number;
  readonly messages: number;
}

/**
 * Whatever was open when a backup was made may have been finished, denied or ended since, and the store cannot
 * tell. So none of it is carried on with until a person has looked.
 */
export async function withdrawOpenWork(store: Store, ledger: Ledger | undefined): Promise<Withdrawn> {
  const approvals = [
    ...(await listApprovals(store, { state: "pending" })),
    ...(await listApprovals(store, { state: "approved" })),
  ];
  for (const { id } of approvals) await dismissApproval(store, id);
  await store.db.deleteFrom("console_sign_ins").execute();
  // These would take a day booked since the backup for a late write, and remove it.
  await store.db.deleteFrom("unconfirmed_writes").execute();

  const unsettled = (await ledger?.casesIn(["pending", "waiting"])) ?? [];
  const begun = unsettled.filter((caseRecord) => resumablePlans(caseRecord).length > 0);
  const now = new Date().toISOString();
  for (const caseRecord of begun) {
    await ledger?.save(
      inState(withReview(caseRecord, "run", "store_restored"), "review", "store_restored", now),
    );
  }
  return { approvals: approvals.length, messages: begun.length };
}
