import { z } from "zod";
import { detailsOf, type Reconciliation, reconcile } from "../../domain/contracts/reconciliation.ts";
import { contractWithId, requireMaySave } from "../../domain/contracts/visibility.ts";
import { failed, refused, type ToolError } from "../../domain/tool-error.ts";
import { contractId, contractName } from "../contract-reads/fields.ts";
import { overseenContracts } from "../contract-reads/overseen.ts";
import type { ContractPorts, WriteFailure } from "../contract-reads/ports.ts";
import { writeTool } from "../tool.ts";
import { bookingsAround, contextFor, reconciliationRow } from "./reconciling.ts";

const NOT_SAVED: Readonly<Record<WriteFailure, () => ToolError>> = {
  conflict: () =>
    refused(
      "conflict",
      "Someone edited the contract just now, so nothing was saved. Reconcile it again and show the user the new result.",
    ),
  refused: () =>
    failed(
      "upstream_rejected",
      "SharePoint refused, so nothing was saved. Ask an administrator whether this account may edit the contract.",
    ),
  failed: () =>
    failed(
      "upstream_unavailable",
      "SharePoint is busy or failed, and nothing was saved. Try again in a minute.",
    ),
  unknown: () =>
    failed(
      "outcome_unknown",
      "SharePoint did not answer. The result is not on the contract yet, but may still arrive. Repeating this call is safe.",
    ),
};

export const saveReconciliation = writeTool({
  name: "save_reconciliation",
  title: "Save a reconciliation",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "write" },
  description:
    "Recomputes one contract's reconciliation and saves it on the contract, as the user. For its manager and site admins. Show the result and ask the user first.",
  input: { contractId },
  output: { ...contractName, status: z.string(), details: z.string() },
  audited: ["contractId"],
  destructive: true,
  confirmation: "Save this reconciliation result on the contract?",
  leases: ({ contractId }) => [`contract ${contractId}`],

  async plan({ contractId }, ports: ContractPorts): Promise<Reconciliation> {
    const [{ viewer, selected }, holidays] = await Promise.all([
      overseenContracts({ contractId }, ports),
      ports.holidays(),
    ]);
    const contract = contractWithId(selected, contractId);
    requireMaySave(viewer, contract);
    await ports.contracts.requireReconciliationColumns();
    const bookings = await bookingsAround([contract], ports);
    const entries = bookings.entries.filter((entry) => entry.contractId === contract.id);
    return reconcile({ contract, entries }, await contextFor([contract], bookings, holidays, ports));
  },
  preview: (result) => ({ details: detailsOf(result), ...reconciliationRow(result) }),
  approvalTerms: ({ id, status, details }) => ({ writes: { id, status, details } }),

  async apply(result, ports: ContractPorts) {
    const details = detailsOf(result);
    const saving = await ports.contracts.saveReconciliation(result.contract, {
      status: result.status,
      details,
    });
    if (saving.outcome !== "saved") throw NOT_SAVED[saving.outcome]();
    return { details, ...reconciliationRow({ ...result, contract: saving.contract }) };
  },
});
