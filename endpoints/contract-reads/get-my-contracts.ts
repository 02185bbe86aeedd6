import { z } from "zod";
import { idsOf } from "../../domain/contracts/contract.ts";
import { formatDay } from "../../domain/contracts/day.ts";
import { withEntries } from "../../domain/contracts/entries.ts";
import { compareContracts, stillOpen } from "../../domain/contracts/selection.ts";
import { isContractorOf, rolesOf, visibleTo } from "../../domain/contracts/visibility.ts";
import { cursor, nextCursor, pageOf } from "../paging.ts";
import { readTool } from "../tool.ts";
import { contractRows, count, includeClosed } from "./fields.ts";
import type { ContractPorts } from "./ports.ts";
import { contractRow, shown } from "./rows.ts";

export const getMyContracts = readTool({
  name: "get_my_contracts",
  title: "My contracts",
  microsoft: { permissions: ["SharePoint Sites.Selected"], siteRole: "read" },
  description:
    "The user's roles, today's date, and the contracts they may see, their own first, with target, used and remaining days. Leaves out Closed contracts unless includeClosed is set.",
  input: { includeClosed, cursor },
  output: {
    roles: z.array(z.string()),
    today: z.string(),
    total: count,
    contracts: contractRows,
    nextCursor,
  },
  audited: ["includeClosed"],

  async run({ includeClosed, cursor }, ports: ContractPorts) {
    const { viewer, contracts } = await ports.contracts.candidates();
    const visible = visibleTo(viewer, contracts);
    const listed = (includeClosed ? visible : stillOpen(visible)).sort(
      (a, b) =>
        Number(isContractorOf(viewer, b)) - Number(isContractorOf(viewer, a)) || compareContracts(a, b),
    );

    // Entries are read only for the contracts that can reach this page.
    const reach = pageOf(listed, { cursor, keyOf: ({ id }) => id, rowOf: (row) => row, bytes: Infinity });
    const page = pageOf(withEntries(reach.rows, await ports.entries.of(idsOf(reach.rows))), {
      cursor: undefined,
      keyOf: ({ contract }) => contract.id,
      rowOf: (booked) => ({
        ...contractRow(booked),
        frameworkContract: shown(booked.contract.frameworkContract),
        modality: shown(booked.contract.modality) ?? undefined,
        hoursPerDay: booked.contract.hoursPerDay ?? null,
        bookable: isContractorOf(viewer, booked.contract) && booked.contract.status === "Active",
      }),
    });
    return {
      roles: rolesOf(viewer, visible),
      today: formatDay(ports.today),
      total: listed.length,
      contracts: page.rows,
      nextCursor: page.nextCursor ?? reach.nextCursor,
    };
  },
});
