import { jsonSchema } from "../../../endpoints/catalogue.ts";
import type { Endpoint } from "../../../endpoints/endpoint.ts";
import type { ToolFacts } from "../../../endpoints/tool.ts";

const OUTCOMES = [
  ["`ok`", "Done and, for a write, read back"],
  ["`needs_choice`", "Nothing was written; the options are listed"],
  ["`approval_required`", "Nothing was written; an operator must approve the call"],
  ["`waiting`", "Not finished. Repeating the call is safe"],
  ["`refused`", "A rule said no; nothing was written"],
  ["`failed`", "Something broke; the message says what was and was not done"],
];

const INTRODUCTION = `# Tool reference

<!-- Generated from the tool declarations by \`npm run docs\`. Change those, not this file. -->

Every result has an \`outcome\`. Anything but \`ok\` also has a stable \`code\`, and a \`message\` that says what to do next.

${table(["Outcome", "Meaning"], OUTCOMES)}

In arguments, \`null\` counts as absent and an unknown name is refused. Only arguments marked as audited go into the
audit record. A result may hold more than the fields listed.`;

/** The part of JSON Schema that declarations use. */
interface SchemaNode extends Partial<Record<"type" | "format" | "description", string>> {
  readonly enum?: unknown[];
  readonly required?: string[];
  readonly items?: SchemaNode;
  readonly anyOf?: SchemaNode[];
  readonly properties?: Record<string, SchemaNode>;
}

export function toolReference(endpoints: readonly Endpoint[]): string {
  // A tool that several endpoints share is described once.
  const tools = new Set(endpoints.flatMap((endpoint) => endpoint.tools));
  const sections = [
    INTRODUCTION,
    ...endpoints.map(endpointSection),
    "## Tools",
    ...[...tools].map(toolSection),
  ];
  return `${sections.join("\n\n")}\n`;
}

function endpointSection({ name, path, instructions, tools }: Endpoint): string {
  const rows = tools.map((tool) => [`[${code(tool.name)}](#${tool.name})`, tool.title, effectOf(tool)]);
  return [
    `## ${name}, at ${code(path)}`,
    instructions.replace(/^/gm, "> "),
    table(["Tool", "Title", "Effect"], rows),
  ].join("\n\n");
}

function effectOf({ write }: ToolFacts): string {
  if (write === undefined) return "Reads";
  return write.destructive ? "Writes; can replace or remove" : "Writes";
}

function toolSection(tool: ToolFacts): string {
  const { properties: inputs = {}, required = [] }: SchemaNode = jsonSchema(tool.input);
  const { properties: outputs = {} }: SchemaNode = jsonSchema(tool.output);
  const argumentRows = Object.entries(inputs).map(([name, node]) => [
    code(name),
    typeOf(node),
    required.includes(name) ? "yes" : "",
    tool.audited.includes(name) ? "yes" : "",
    node.description ?? "",
  ]);
  const resultRows = Object.entries(outputs).map(([name, node]) => [
    code(name),
    [typeOf(node), node.description].filter(Boolean).join(". "),
  ]);
  return [
    `### ${tool.name}`,
    tool.description,
    ...(tool.write ? [`The question for a client to ask first: “${tool.write.confirmation}”`] : []),
    table(["Argument", "Type", "Required", "Audited", "Meaning"], argumentRows) || "It takes no arguments.",
    table(["Result", "Type"], resultRows),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function typeOf({ type = "any", format, enum: values, items, anyOf, properties }: SchemaNode): string {
  if (values) return values.map((value) => code(String(value))).join(", ");
  if (anyOf) return anyOf.map(typeOf).join(" or ");
  if (items) return `list of ${typeOf(items)}`;
  if (properties) return `{ ${Object.keys(properties).map(code).join(", ")} }`;
  return format ?? type;
}

/** With its columns aligned, as the formatter would leave it. */
export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  if (rows.length === 0) return "";
  const escaped = rows.map((row) => row.map((cell) => cell.replaceAll("|", "\\|").replaceAll("\n", " ")));
  const widths = head.map((title, column) =>
    Math.max(title.length, ...escaped.map((row) => row[column]?.length ?? 0)),
  );
  const line = (cells: readonly string[]): string =>
    `| ${widths.map((width, column) => (cells[column] ?? "").padEnd(width)).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...escaped].map(line).join("\n");
}

export function code(text: string): string {
  return `\`${text}\``;
}
