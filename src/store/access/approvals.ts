import { randomUUID } from "node:crypto";
import type { UpdateQueryBuilder, UpdateResult } from "kysely";
import type { ApprovalState } from "../../../domain/access/approvals.ts";
import type { AwaitedApproval } from "../../../domain/mail/notices.ts";
import type { Store } from "../store.ts";
import type { ApprovalRow, Tables } from "../tables.ts";

const OPEN: readonly ApprovalState[] = ["pending", "approved"];

/** What an operator decides on. */
export interface Proposal {
  readonly arguments: Readonly<Record<string, unknown>>;
  /** Null for a tool that only reads. */
  readonly plan: object | null;
}

export interface Approval extends Partial<Proposal> {
  readonly id: string;
  readonly state: ApprovalState;
  readonly endpoint: string;
  readonly tool: string;
  readonly agent: string;
  readonly callerId: string;
  readonly runId: string | null;
  readonly createdAt: string;
  readonly expiresAt: string;
  readonly decidedAt: string | null;
  readonly decidedBy: string | null;
}

export type NewApproval = Pick<
  ApprovalRow,
  | "owner"
  | "call_digest"
  | "plan_digest"
  | "endpoint"
  | "tool"
  | "agent"
  | "caller_id"
  | "run_id"
  | "expires_at"
>;

export interface ApprovalFilter {
  readonly id?: string;
  readonly state?: ApprovalState;
  readonly agent?: string;
  readonly runId?: string;
  readonly limit?: number;
}

const now = (): string => new Date().toISOString();

/** Newest first. */
export async function listApprovals(
  store: Store,
  { id, state, agent, runId, limit }: ApprovalFilter,
): Promise<Approval[]> {
  await expireOverdue(store);
  const matching = store.db
    .selectFrom("approvals")
    .selectAll()
    .where((row) => row.and({ id, state, agent, run_id: runId }))
    .orderBy("created_at", "desc");
  const rows = await (limit === undefined ? matching : matching.limit(limit)).execute();
  return Promise.all(rows.map((row) => approvalOf(store, row)));
}

/** The unexpired requests and decisions for one call, newest first. `plan` is absent once it has been erased. */
export async function approvalsOfCall(
  { db, keys }: Store,
  callDigest: string,
): Promise<(ApprovalRow & Partial<Pick<Proposal, "plan">>)[]> {
  const rows = await db
    .selectFrom("approvals")
    .selectAll()
    .where("call_digest", "=", callDigest)
    .where("state", "in", [...OPEN, "denied"])
    .where("expires_at", ">", now())
    .orderBy("created_at", "desc")
    .execute();
  return Promise.all(
    rows.map(async (row) => {
      const plan = row.sealed === null ? undefined : (await keys.unseal<Proposal>(row.sealed)).plan;
      // The warrant covers the digest, so a plan copied in from another row counts as erased.
      return plan !== undefined && planDigest({ keys }, plan) === row.plan_digest ? { ...row, plan } : row;
    }),
  );
}

export function planDigest({ keys }: Pick<Store, "keys">, plan: Proposal["plan"]): string {
  return keys.digest("plan", JSON.stringify(plan));
}

/** Without an owner, everyone's. */
export async function pendingCount({ db }: Store, owner?: string): Promise<number> {
  const pending = await db
    .selectFrom("approvals")
    .select("id")
    .where((row) => row.and({ state: "pending", owner }))
    .where("expires_at", ">", now())
    .execute();
  return pending.length;
}

/** The pending approvals that operators have had no mail about, oldest first. It reads nothing sealed. */
export function unnotifiedApprovals({ db }: Store): Promise<AwaitedApproval[]> {
  return db
    .selectFrom("approvals")
    .select(["id", "agent", "tool", "expires_at as expiresAt"])
    .where((row) => row.and({ state: "pending", notified_at: null }))
    .where("expires_at", ">", now())
    .orderBy("created_at")
    .execute();
}

export async function markNotified({ db }: Store): Promise<void> {
  await db
    .updateTable("approvals")
    .set({ notified_at: now() })
    .where((row) => row.and({ state: "pending", notified_at: null }))
    .execute();
}

/** Asks anew. Whatever was open for the same call was about another plan, and expires. */
export async function raiseApproval(
  { db, keys }: Store,
  approval: NewApproval,
  proposal: Proposal,
): Promise<string> {
  const id = randomUUID();
  const sealed = await keys.seal(proposal);
  await db.transaction().execute(async (transaction) => {
    await expire({ db: transaction }).where("call_digest", "=", approval.call_digest).execute();
    await transaction
      .insertInto("approvals")
      .values({ ...approval, id, state: "pending", created_at: now(), sealed })
      .execute();
  });
  return id;
}

/** False if the approval was not pending, as when another operator decided first. */
export async function decideApproval(
  { db, keys }: Store,
  id: string,
  state: "approved" | "denied",
  operator: string,
): Promise<boolean> {
  const row = await db.selectFrom("approvals").selectAll().where("id", "=", id).executeTakeFirst();
  if (row === undefined) return false;
  const effect = state === "approved" ? { warrant: await warrantFor({ keys }, row) } : { ended_at: now() };
  const { numUpdatedRows } = await db
    .updateTable("approvals")
    .set({ state, decided_at: now(), decided_by: operator, ...effect })
    .where((match) => match.and({ id, state: "pending" }))
    .where("expires_at", ">", now())
    .executeTakeFirstOrThrow();
  return numUpdatedRows === 1n;
}

/** True for exactly one caller. */
export async function spendApproval(store: Store, row: ApprovalRow): Promise<boolean> {
  const warrant = await warrantFor(store, row);
  const { numUpdatedRows } = await store.db
    .updateTable("approvals")
    .set({ state: "used", ended_at: now(), warrant: null })
    .where((match) => match.and({ id: row.id, state: "approved", warrant }))
    .executeTakeFirstOrThrow();
  return numUpdatedRows === 1n;
}

/** Keeps the approvals that operators have given valid under a new data key. */
export async function signApprovalsAgain(before: Store, after: Store): Promise<void> {
  for (const row of await after.db
    .selectFrom("approvals")
    .selectAll()
    .where("state", "=", "approved")
    .execute()) {
    if (row.warrant !== (await warrantFor(before, row))) continue;
    const warrant = await warrantFor(after, row);
    await after.db.updateTable("approvals").set({ warrant }).where("id", "=", row.id).execute();
  }
}

/** Nothing a run asked for can happen once the work it belongs to has ended. */
export async function dismissApprovals(
  store: Pick<Store, "db">,
  runId: string,
  except: string | null = null,
): Promise<void> {
  await expire(store)
    .where("run_id", "=", runId)
    .where("id", "!=", except ?? "")
    .execute();
}

/** For an approved call that turned out to have nothing left to do, or that a rule now refuses. */
export async function dismissApproval(store: Pick<Store, "db">, id: string): Promise<void> {
  await expire(store).where("id", "=", id).execute();
}

/** Erases the arguments and plans of approvals that ended before a time. Who decided what stays. */
export async function eraseEndedApprovals(store: Store, before: Date): Promise<void> {
  await expireOverdue(store);
  await store.db
    .updateTable("approvals")
    .set({ sealed: null })
    .where("sealed", "is not", null)
    .where("ended_at", "<", before.toISOString())
    .execute();
}

/** Looks first, so that reading approvals takes no write lock. */
async function expireOverdue(store: Store): Promise<void> {
  const overdue = store.db
    .selectFrom("approvals")
    .select("id")
    .where("state", "in", OPEN)
    .where("expires_at", "<=", now());
  if (await overdue.executeTakeFirst()) await expire(store).where("id", "in", overdue).execute();
}

function expire({
  db,
}: Pick<Store, "db">): UpdateQueryBuilder<Tables, "approvals", "approvals", UpdateResult> {
  return db
    .updateTable("approvals")
    .set({ state: "expired", ended_at: now(), warrant: null })
    .where("state", "in", OPEN);
}

function warrantFor(
  { keys }: Pick<Store, "keys">,
  { id, call_digest, plan_digest }: ApprovalRow,
): Promise<string> {
  return keys.sign("approved", id, call_digest, plan_digest);
}

async function approvalOf({ keys }: Store, row: ApprovalRow): Promise<Approval> {
  return {
    id: row.id,
    state: row.state,
    tool: row.tool,
    endpoint: row.endpoint,
    agent: row.agent,
    callerId: row.caller_id,
    runId: row.run_id,
    createdAt: row.created_at,
    expiresAt: row.expires_at,
    decidedAt: row.decided_at,
    decidedBy: row.decided_by,
    ...(row.sealed !== null && (await keys.unseal<Proposal>(row.sealed))),
  };
}
