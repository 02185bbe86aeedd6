import { contractReads, READING_RULES } from "../contract-reads/index.ts";
import { contractsSection } from "../contract-reads/settings.ts";
import { defineEndpoint } from "../endpoint.ts";
import { bookDays } from "./book-days.ts";
import { removeDays } from "./remove-days.ts";

export const calendar = defineEndpoint({
  name: "calendar",
  path: "/mcp",
  purpose: "contractors book days",
  settings: { key: "contracts", schema: contractsSection },
  isEnabled: ({ endpoints }) => endpoints.includes("calendar"),
  admits: { users: true },
  connectors: [
    { name: "calendar", description: "Contractors' calendars and bookings", defaultPolicy: "autonomous" },
  ],
  ports: "contracts",
  copilot: { folder: "calendar", zip: "contract-calendar" },
  instructions:
    "Contractors book and remove their working days here. One call covers a whole request, and needs no contract id unless it asks for one. " +
    "Confirm the dates with the user before book_days or remove_days; dryRun shows what would happen. On needs_choice, ask the user and do not pick for them. " +
    `Afterwards report skipped days and warnings too. Reconciliation and contract health are on the contract-oversight endpoint. ${READING_RULES}`,
  tools: [...contractReads, bookDays, removeDays],
});
