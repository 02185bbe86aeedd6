import { expect } from "vitest";
import type { Agent, Sandbox } from "../support/sandbox.ts";

/** Rows for tenant files. Dates here are plain text, so that no test leans on the product's arithmetic. */

export const at = (name: string) => `${name}@contoso.example`;

export function contract(Id: number, cells: object = {}) {
  return {
    Id,
    Title: `C-${Id}`,
    ContractCode: `C-${Id}`,
    FrameworkContract: "F-1",
    Vendor: "Fabrikam",
    Contractor: at("contractor"),
    ContractManager: at("manager"),
    StartDate: "2025-01-06",
    LatestExecutionDate: "2025-12-19",
    OnSiteTargetDays: 40,
    OffSiteTargetDays: 20,
    HoursPerDay: 8,
    Country: "GB",
    Status: "Active",
    ...cells,
  };
}

export function entry(ContractId: number | null, EntryDate: string | null, EntryType = "OnSiteFull") {
  return { ContractId, EntryDate, EntryType };
}

export const GOOD_FRIDAY = { Title: "Good Friday", HolidayDate: "2025-04-18", Country: "GB" };

export const on = (date: string) => ({ from: date, to: date });

export function plusDays(date: string, days: number) {
  return new Date(Date.parse(date) + days * 86_400_000).toISOString().slice(0, 10);
}

export const isWeekday = (date: string) => new Date(date).getUTCDay() % 6 !== 0;

export function weekdaysFrom(first: string, count: number) {
  const dates: string[] = [];
  for (let date = first; dates.length < count; date = plusDays(date, 1))
    if (isWeekday(date)) dates.push(date);
  return dates;
}

export const bytesOf = (answer: unknown) => Buffer.byteLength(JSON.stringify(answer));

/** Every page of a list, each checked against the limits of one answer. */
export async function pagesOf(agent: Agent, tool: string, input: object = {}) {
  const pages: any[] = [];
  do {
    const page = await agent.call(tool, { ...input, cursor: pages.at(-1)?.nextCursor });
    expect(page.outcome).toBe("ok");
    expect(bytesOf(page)).toBeLessThan(10_240);
    const rows = page.rows ?? page.groups ?? page.contracts ?? page.entries ?? page.holidays;
    expect(rows.length).toBeLessThanOrEqual(25);
    pages.push(page);
  } while (pages.at(-1).nextCursor);
  return pages;
}

/** The requests that SharePoint and Graph get during some work, without those for tokens. */
export async function requestsOf(sandbox: Sandbox, work: () => Promise<unknown>) {
  await sandbox.control("DELETE", "/requests");
  await work();
  return (await sandbox.requests())
    .filter(({ url }) => /\/_api\/|\/v1\.0\//.test(url))
    .map((request) => ({ ...request, url: decodeURIComponent(request.url) }));
}

export async function entriesOn(sandbox: Sandbox, from: string, to = from): Promise<any[]> {
  const { entries } = await sandbox.state("entries");
  return entries
    .filter(({ EntryDate }: any) => from <= EntryDate && EntryDate <= to)
    .sort((a: any, b: any) => a.EntryDate.localeCompare(b.EntryDate));
}

/** The lines of `moreRows`, as objects of text. */
export function moreRowsOf(answer: any): Record<string, string>[] {
  const [columns = [], ...lines] = ((answer.moreRows ?? "") as string)
    .split("\n")
    .map((line) => line.split(/(?<!\\)\|/));
  return lines.map((cells) => Object.fromEntries(columns.map((column, at) => [column, cells[at]!])));
}
