import { z } from "zod";
import type { ToolFacts } from "./tool.ts";

export type ObjectSchema = { type: "object" } & Record<string, unknown>;

/** A tool as `tools/list` gives it. */
export interface CatalogueEntry {
  readonly name: string;
  readonly title: string;
  readonly description: string;
  readonly inputSchema: ObjectSchema;
  readonly outputSchema: ObjectSchema;
  readonly annotations: Readonly<Record<string, boolean>>;
  readonly _meta?: { readonly ui: { readonly resourceUri: string } };
}

export function widgetUri(widget: string): string {
  return `ui://gatehouse/${widget}`;
}

const envelope = {
  outcome: z.enum(["ok", "needs_choice", "approval_required", "waiting", "refused", "failed"]),
  code: z.string(),
  message: z.string(),
};

export function catalogueEntry({
  name,
  title,
  description,
  input,
  output,
  write,
  widget,
}: ToolFacts): CatalogueEntry {
  return {
    name,
    title,
    description,
    inputSchema: jsonSchema(input),
    // Clients check refusals against this schema too, so nothing but the outcome is required.
    outputSchema: { ...outlineOf(z.object({ ...envelope, ...output.shape })), required: ["outcome"] },
    annotations: write ? { readOnlyHint: false, destructiveHint: write.destructive } : { readOnlyHint: true },
    ...(widget && { _meta: { ui: { resourceUri: widgetUri(widget) } } }),
  };
}

/** A result's own fields and their types. What is inside them the model sees in the result, and people in the reference. */
function outlineOf(result: z.ZodObject): ObjectSchema {
  const fields = Object.entries(jsonSchema(result).properties as Record<string, Record<string, unknown>>);
  const outlined = fields.map(([name, field]) => {
    const isNested = field.type === "array" || field.type === "object";
    return [name, isNested ? { type: field.type } : field];
  });
  return { type: "object", properties: Object.fromEntries(outlined) };
}

/** The tool list uses up the model's context, so keywords that do not help the model are left out. */
export function jsonSchema(schema: z.ZodObject): ObjectSchema {
  const { $schema: _dialect, ...converted } = z.toJSONSchema(schema, {
    io: "input",
    override({ jsonSchema: node }) {
      if (node.format !== undefined) delete node.pattern;
      if (node.maximum !== undefined && node.maximum >= 2 ** 31 - 1) delete node.maximum;
      if (node.minimum !== undefined && node.minimum <= -(2 ** 31)) delete node.minimum;
    },
  });
  return { ...JSON.parse(JSON.stringify(converted), withOneType), type: "object" };
}

/** Zod writes a nullable's types as a list, after any override, and clients that allow only one type reject it. */
function withOneType(_key: string, node: unknown): unknown {
  if (typeof node !== "object" || node === null || !("type" in node) || !Array.isArray(node.type))
    return node;
  const { type: types, ...rest } = node;
  return { ...rest, anyOf: types.map((type) => ({ type })) };
}
