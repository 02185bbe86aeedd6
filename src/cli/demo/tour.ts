import { styleText } from "node:util";
import { z } from "zod";
import { Problem } from "../../problem.ts";
import { connectMcp } from "../../server/mcp.ts";
import { print, printable } from "../output.ts";
import type { Sandbox } from "../sandbox/launch.ts";

/** Long enough to tell ids apart, and short enough to keep a call on one line. */
const LONGEST_ARGUMENT = 28;
const WORDS_THAT_FIT = /\S.{0,92}(?=\s|$)|\S+/g;

/** Prints a call and makes it. The tour ends in failure unless the result has the expected shape. */
type Call = <Result>(tool: string, input: Input, expected: z.ZodType<Result>) => Promise<Result>;
type Input = Record<string, unknown>;

export const ok = z.object({ outcome: z.literal("ok") });

export function chapter(title: string): Promise<void> {
  return print(`\n${styled("bold", title)}`);
}

export function narrate(text: string): Promise<void> {
  return print(`\n  ${text}`);
}

/** Lines of what came back. */
export async function report(...lines: readonly string[]): Promise<void> {
  const wrapped = lines.flatMap((line) => printable(line).match(WORDS_THAT_FIT) ?? []);
  for (const line of wrapped) await print(`      ${line}`);
}

/** A real MCP client, holding a token that the simulated Entra signed for this account. */
export async function clientFor({ url, tenant }: Sandbox, path: string, account: string): Promise<Call> {
  const client = await connectMcp(url + path, await tenant.token(`${account}@contoso.example`));
  return async (name, input, expected) => {
    await print(styled("cyan", `    > ${name}(${argumentsText(input)})`));
    const { structuredContent } = await client.callTool({ name, arguments: input });
    const result = expected.safeParse(structuredContent);
    if (result.success) return result.data;
    throw new Problem(`${name} did not answer as the tour expects: ${JSON.stringify(structuredContent)}`);
  };
}

function argumentsText(input: Input): string {
  const short = (value: unknown): unknown =>
    typeof value === "string" && value.length > LONGEST_ARGUMENT ? `${value.slice(0, 12)}…` : value;
  return Object.entries(input)
    .map(([name, value]) => `${name}: ${JSON.stringify(short(value))}`)
    .join(", ");
}

function styled(style: "bold" | "cyan", text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

const refusal = z.object({ outcome: z.literal("refused"), code: z.string(), message: z.string() });

/** Makes a call that must be refused, and prints why it was. */
export async function showRefusal(call: Call, tool: string, input: Input): Promise<void> {
  const { code, message } = await call(tool, input, refusal);
  await report(`Refused (${code}): ${message}`);
}
