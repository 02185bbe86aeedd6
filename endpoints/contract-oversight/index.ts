import { contractReads, READING_RULES } from "../contract-reads/index.ts";
import { contractsSection } from "../contract-reads/settings.ts";
import { defineEndpoint } from "../endpoint.ts";
import { auditContractData } from "./audit-contract-data.ts";
import { getContractHealth } from "./get-contract-health.ts";
import { reconcileContractDays } from "./reconcile-contract-days.ts";
import { saveReconciliation } from "./save-reconciliation.ts";

export const contractOversight = defineEndpoint({
  name: "contract-oversight",
  path: "/mcp/oversight",
  purpose: "managers and HR check contracts",
  settings: { key: "contracts", schema: contractsSection },
  isEnabled: ({ endpoints }) => endpoints.includes("contract-oversight"),
  admits: { users: true },
  connectors: [
    {
      name: "contracts",
      description: "Contract oversight, in Copilot and the console",
      defaultPolicy: "autonomous",
    },
  ],
  ports: "contracts",
  copilot: { folder: "oversight", zip: "contract-oversight" },
  instructions:
    "Contract managers, HR, finance and site admins oversee contracts here. Use report_days for the days in a period, list_contracts for days left and end dates, get_contract_health for what needs attention, reconcile_contract_days for booked days against targets, " +
    "and audit_contract_data for missing fields. Each covers the whole portfolio in one call, so never loop over contracts. " +
    `Call save_reconciliation only after the user has agreed; with through it signs days off. Days are booked on the calendar endpoint, not here. ${READING_RULES}`,
  tools: [...contractReads, reconcileContractDays, getContractHealth, auditContractData, saveReconciliation],
});
