import { once } from "node:events";
import { UpstreamFailure } from "../microsoft/upstream-failure.ts";
import { messageOf } from "../problem.ts";

type Cell = string | number | null | undefined;

/** Removes control characters, so that text from mail or a list cannot move the cursor or reorder a line. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, " ");
}

/** Waits for a slow reader, so that a long listing is never held in memory. */
export async function print(text: string): Promise<void> {
  if (!process.stdout.write(`${text}\n`)) await once(process.stdout, "drain");
}

export function printJson(value: unknown): Promise<void> {
  return print(JSON.stringify(value));
}

/** Prints a command's result: as JSON with `--json`, and otherwise as text. */
export function report({ json }: { readonly json?: boolean }, value: unknown, text: string): Promise<void> {
  return json ? printJson(value) : print(text);
}

export async function table(head: readonly string[], rows: readonly (readonly Cell[])[]): Promise<string> {
  const { default: Table } = await import("cli-table3");
  const drawn = new Table({ head: [...head], style: { head: [], border: [], compact: true } });
  for (const row of rows) drawn.push(row.map((cell) => printable(String(cell ?? ""))));
  return drawn.toString();
}

/** A record of any shape, as YAML. */
export async function described(record: object): Promise<string> {
  const { stringify } = await import("yaml");
  return stringify(record).split("\n").map(printable).join("\n").trimEnd();
}

/** Unlike an agent, an operator is also shown the underlying cause. */
export function failureText(error: unknown): string {
  const cause = error instanceof Error && error.cause !== undefined ? error.cause : undefined;
  const origin = cause ?? error;
  if (origin instanceof UpstreamFailure) {
    return `${messageOf(error)} (HTTP ${origin.upstream.status} ${printable(origin.upstream.code)})`;
  }
  return cause === undefined ? messageOf(error) : `${messageOf(error)} (${messageOf(cause)})`;
}

/** Shows what a long command is doing. It shows nothing unless the output is a terminal. */
export async function withProgress<T>(
  text: string,
  work: (show: (text: string) => void) => Promise<T>,
): Promise<T> {
  if (!process.stderr.isTTY || !process.stdout.isTTY) return work(() => {});
  const { default: ora } = await import("ora");
  const spinner = ora({ text, discardStdin: false }).start();
  return work((now) => {
    spinner.text = printable(now);
    // Work that never waits would keep the spinner's own timer from firing.
    if (spinner.isSpinning) spinner.render();
  }).finally(() => spinner.stop());
}
