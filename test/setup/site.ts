import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Agent, fetch } from "undici";
import { expect } from "vitest";
import { parse } from "yaml";
import type { Sandbox } from "../support/sandbox.ts";

export const NO_LISTS = { contracts: null, entries: null, holidays: null };

export async function setup(sandbox: Sandbox, ...flags: string[]) {
  const { status, stdout, stderr } = await sandbox.cli("setup", "--json", ...flags);
  return { status, stderr, ...(stdout === "" ? {} : JSON.parse(stdout)) };
}

export async function sharePointWrites(sandbox: Sandbox) {
  return (await sandbox.requests()).filter(({ method, url }) => method !== "GET" && url.includes("/_api/"));
}

/** Columns by list and name: the order in which they were added means nothing. */
export async function schemaOf(sandbox: Sandbox) {
  const { schema } = await sandbox.state("schema");
  const byName = (columns) => Object.fromEntries(columns.map(({ name, ...rest }) => [name, rest]));
  for (const columns of Object.values<any[]>(schema)) {
    expect(columns.filter(({ name }) => /\d$/.test(name) && !name.startsWith("field_"))).toEqual([]);
  }
  return Object.fromEntries(Object.entries(schema).map(([title, columns]) => [title, byName(columns)]));
}

export function addColumn(sandbox: Sandbox, list: string, xml: string) {
  const path = `web/lists/getbytitle('${list}')/fields/CreateFieldAsXml`;
  return create(sandbox, path, { parameters: { SchemaXml: xml, Options: 8 } });
}

/** Creates something as a person would: by default, the site's admin. */
export async function create(sandbox: Sandbox, path: string, body: object, user = "admin@contoso.example") {
  const { siteUrl } = parse(await readFile(sandbox.config, "utf8")).contracts;
  const { token } = await sandbox.control("POST", "/token", { user, resource: "sharepoint" });
  const dispatcher = new Agent({ connect: { ca: await readFile(join(sandbox.data, "ca.pem")) } });
  const json = "application/json;odata=nometadata";
  const response = await fetch(`${siteUrl}/_api/${path}`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, accept: json, "content-type": json },
    body: JSON.stringify(body),
    dispatcher,
  });
  expect(await response.json()).toHaveProperty("Id");
  await dispatcher.close();
}
