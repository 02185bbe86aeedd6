import type { Contract } from "../../domain/contracts/contract.ts";
import type { Citation } from "../tool.ts";
import type { ContractPorts } from "./ports.ts";

/** Links from an answer to the console. A link grants nothing: the console reads as whoever opens it. */

export const CITES_CONTRACTS: Citation = { items: "$.contracts", title: "$.contractCode" };

export type Linking = Pick<ContractPorts, "consoleUrl">;

export function contractUrl({ consoleUrl }: Linking, { id }: Contract): string | undefined {
  return consoleUrl && `${consoleUrl}/contracts/${id}`;
}

/**
 * Leads to a page and not to the file. A browser that comes from another site does not send the console's cookie,
 * and the page can offer a sign-in.
 */
export function exportUrlOf(
  { consoleUrl }: Linking,
  page: "portfolio" | "report",
  filters: Readonly<Record<string, string | number | boolean | undefined>>,
): string | undefined {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(filters))
    if (value !== undefined) query.set(name, String(value));
  return (
    consoleUrl && `${consoleUrl}/contracts/export/${page}${query.size > 0 ? `?${query.toString()}` : ""}`
  );
}
