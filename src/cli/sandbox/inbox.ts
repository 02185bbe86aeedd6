import type { Tenant } from "../../../sandbox/index.ts";

const REGISTER = [
  {
    id: "finance-and-banking",
    name: "Finance and Banking",
    aliases: ["finance", "banking", "mortgages", "lending"],
  },
  { id: "technology", name: "Technology", aliases: ["technical working group"] },
  { id: "conveyancing", name: "Conveyancing" },
  { id: "estate-agency", name: "Estate Agency" },
  { id: "surveying-and-valuation", name: "Surveying and Valuation", aliases: ["surveying", "valuation"] },
  { id: "property-data-services", name: "Property Data Services" },
  { id: "property-technology", name: "Property Technology", aliases: ["proptech"] },
  { id: "dbt-smart-data", name: "DBT Smart Data", aliases: ["smart data scheme"] },
  { id: "interoperability", name: "Interoperability" },
];

/** The `inbox` section of the configuration that the sandbox writes. */
export function inboxSettings({ mailbox, workingGroups }: Tenant): object {
  const groups = REGISTER.map((group) => {
    const live = workingGroups.find(({ id }) => id === group.id);
    if (live === undefined) return { ...group, status: "planned" };
    const { teamId, siteUrl } = live;
    return {
      ...group,
      status: "implemented",
      teamId,
      siteUrl,
      invitation: { channels: ["General", "Common Topics"] },
    };
  });
  return {
    mailbox,
    organisation: "Contoso",
    acknowledge: true,
    groups,
    companies: ["fabrikam.example", "northwind.example"],
  };
}
