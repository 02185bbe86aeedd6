import { refused } from "../../domain/tool-error.ts";
import { runCommand } from "../server/gate/command.ts";
import type { Runtime } from "../server/runtime.ts";
import { type Approval, decideApproval, listApprovals } from "../store/access/approvals.ts";

export async function approvalById({ store }: Runtime, id: string): Promise<Approval> {
  const [approval] = await listApprovals(store, { id });
  if (approval === undefined) throw refused("not_found", "There is no approval with that id.");
  return approval;
}

export async function decide(runtime: Runtime, id: string, decision: "approve" | "deny"): Promise<Approval> {
  await approvalById(runtime, id);
  const command = { name: `approvals ${decision}`, writes: true, arguments: { approvalId: id } };
  return runCommand(runtime, command, async ({ callerId }) => {
    const isDecided = await decideApproval(
      runtime.store,
      id,
      decision === "approve" ? "approved" : "denied",
      callerId,
    );
    const approval = await approvalById(runtime, id);
    if (!isDecided) throw refused("conflict", `This approval is no longer pending: it is ${approval.state}.`);
    return approval;
  });
}
