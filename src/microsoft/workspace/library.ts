import { failed } from "../../../domain/tool-error.ts";
import { oncePerKey } from "../../../endpoints/inbox-agent/concurrency.ts";
import type { CompanyFolder } from "../../../endpoints/inbox-agent/workspace-ports.ts";
import { allOf } from "../odata.ts";
import { ifFound } from "../requests.ts";
import { type Connection, encodedPath } from "./connection.ts";

export interface Item {
  readonly id: string;
  readonly name: string;
  readonly createdDateTime?: string;
  readonly file?: { readonly hashes?: { readonly quickXorHash?: string } };
  readonly parentReference?: { readonly id?: string };
  readonly createdBy?: Partial<Record<"application" | "user", { readonly id?: string }>>;
}

type Place = Pick<CompanyFolder, "group" | "domain">;

/** Graph's addresses for what is in a site's library. */
export interface Library {
  readonly byId: (place: Place, itemId: string) => Promise<string>;
  /** A company's folder, or a name in it. */
  readonly byPath: (place: Place, ...below: string[]) => Promise<string>;
  readonly itemAt: (address: Promise<string>) => Promise<Item | undefined>;
}

export function library({ graph, names }: Connection): Library {
  const once = oncePerKey<string>();
  const driveOf = (siteUrl: string): Promise<string> =>
    once(siteUrl, async () => {
      const { hostname, pathname } = new URL(siteUrl);
      const { id } = await graph.get<{ id: string }>(`sites/${hostname}:${pathname}?$select=id`);
      const drives = await allOf(
        graph.pages<{ id: string; webUrl: string }>(`sites/${id}/drives?$select=id,webUrl`),
      );
      const ending = `/${names.library}`.toLowerCase();
      const drive = drives.find(({ webUrl }) => decodeURIComponent(webUrl).toLowerCase().endsWith(ending));
      if (drive) return `drives/${drive.id}`;
      throw failed(
        "workspace_not_ready",
        `The site has no library "${names.library}". An administrator must run setup.`,
      );
    });

  return {
    byId: async ({ group }, itemId) => `${await driveOf(group.siteUrl)}/items/${encodeURIComponent(itemId)}`,
    byPath: async ({ group, domain }, ...below) =>
      `${await driveOf(group.siteUrl)}/root:/${encodedPath([names.parentFolder, domain, ...below].join("/"))}`,
    itemAt: async (address) =>
      ifFound(graph.get<Item>(`${await address}?$select=id,name,parentReference,createdBy`)),
  };
}
