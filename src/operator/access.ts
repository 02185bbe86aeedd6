import type { Mode, Policy } from "../../domain/access/modes.ts";
import { refused } from "../../domain/tool-error.ts";
import { agentsIn } from "../config/schema.ts";
import { runCommand } from "../server/gate/command.ts";
import type { Runtime } from "../server/runtime.ts";
import { type Approval, decideApproval, listApprovals } from "../store/access/approvals.ts";
import { storeMode, storePolicy } from "../store/access/permissions.ts";
import { permissionTable } from "./permission-table.ts";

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

/** `undefined` hands the decision back to the configuration. */
export async function setMode(
  runtime: Runtime,
  agent: string,
  tool: string,
  mode: Mode | undefined,
): Promise<void> {
  const agents = agentsIn(runtime.config);
  if (!agents.includes(agent))
    throw refused("not_found", `There is no such agent. The agents are ${agents.join(", ")}.`);
  if (!(await permissionTable(runtime)).tools.some((row) => row.agent === agent && row.tool === tool)) {
    throw refused(
      "not_found",
      `There is no such tool within reach of ${agent}. "gatehouse permissions list" shows them all.`,
    );
  }
  const command = {
    name: "permissions set",
    writes: true,
    arguments: { agent, tool, mode: mode ?? "default" },
  };
  await runCommand(runtime, command, () => storeMode(runtime.store, agent, tool, mode));
}

/** `undefined` hands the decision back to the configuration. */
export function setPolicy(runtime: Runtime, connector: string, policy: Policy | undefined): Promise<void> {
  const command = {
    name: "permissions connector",
    writes: true,
    arguments: { connector, policy: policy ?? "default" },
  };
  return runCommand(runtime, command, () => storePolicy(runtime.store, connector, policy));
}
