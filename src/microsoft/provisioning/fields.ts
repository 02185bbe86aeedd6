import type { Field } from "../contracts/columns.ts";
import type { Column } from "./columns.ts";

/** A column as SharePoint describes it in full. */
export interface FieldDefinition extends Field {
  readonly Id: string;
  readonly Indexed: boolean;
  readonly SchemaXml: string;
  readonly RichText?: boolean;
  readonly LookupList?: string;
}

interface Kind {
  /** As the list's settings page calls it. */
  readonly label: string;
  readonly attributes: Readonly<Record<string, string>>;
  /** The types of an existing column that also work. */
  readonly compatible: readonly string[];
}

const WORDS = ["Text", "Choice", "Note"];

const KINDS: Readonly<Record<Column["kind"], Kind>> = {
  text: { label: "Single line of text", attributes: { Type: "Text" }, compatible: WORDS },
  paragraph: {
    label: "Multiple lines of plain text",
    attributes: { Type: "Note", RichText: "FALSE" },
    compatible: ["Text", "Note"],
  },
  choice: { label: "Choice", attributes: { Type: "Choice", Format: "Dropdown" }, compatible: WORDS },
  number: { label: "Number", attributes: { Type: "Number", Min: "0" }, compatible: ["Number", "Integer"] },
  date: { label: "Date", attributes: { Type: "DateTime", Format: "DateOnly" }, compatible: ["DateTime"] },
  instant: {
    label: "Date and time",
    attributes: { Type: "DateTime", Format: "DateTime" },
    compatible: ["DateTime"],
  },
  person: {
    label: "Person, one only",
    attributes: { Type: "User", List: "UserInfo", UserSelectionMode: "PeopleOnly" },
    compatible: ["User"],
  },
  contract: {
    label: "Lookup to the contracts list, one only",
    attributes: { Type: "Lookup", ShowField: "Title" },
    compatible: ["Lookup"],
  },
};

export const FORMS = ["ShowInNewForm", "ShowInEditForm"] as const;

/** SharePoint has no property for this, only the attribute. */
export function isOnForm(field: FieldDefinition, form: (typeof FORMS)[number]): boolean {
  return !new RegExp(`\\s${form}="FALSE"`, "i").test(field.SchemaXml);
}

/** Why an existing column cannot be used, or `undefined` if it can. */
export function whyUnusable(
  column: Column,
  field: FieldDefinition,
  contractsId: string | undefined,
): string | undefined {
  const { label, compatible } = KINDS[column.kind];
  const needed = `where Gatehouse needs "${label}"`;
  if (!compatible.includes(field.TypeAsString)) return `Its type is ${field.TypeAsString}, ${needed}.`;
  if (field.RichText) return `It holds rich text, ${needed}.`;
  const target = field.LookupList?.replace(/[{}]/g, "").toLowerCase();
  return column.kind === "contract" && target !== contractsId
    ? `It looks up another list, ${needed}.`
    : undefined;
}

/** Only choices need escaping: configured names are word characters, and the rest is fixed text. */
export function schemaXml(column: Column, contractsId: string | undefined): string {
  const { kind, name, hint, indexed, offForms, choices } = column;
  const attributes = {
    ...KINDS[kind].attributes,
    Name: name,
    StaticName: name,
    DisplayName: name,
    ...(hint && { Description: hint }),
    ...(kind === "contract" && { List: `{${contractsId}}` }),
    ...(indexed && { Indexed: "TRUE" }),
    ...(offForms && Object.fromEntries(FORMS.map((form) => [form, "FALSE"]))),
  };
  const written = Object.entries(attributes).map(([attribute, value]) => `${attribute}="${value}"`);
  const options = choices
    ?.map(
      (choice) =>
        `<CHOICE>${choice.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")}</CHOICE>`,
    )
    .join("");
  return `<Field ${written.join(" ")}>${options ? `<CHOICES>${options}</CHOICES>` : ""}</Field>`;
}
