import { type Block, type Line, passagesOf, type Span } from "./blocks.ts";

const HEADING = /^#{1,6} +/;
const ITEM = /^(?:[-*+•]|(\d{1,3})[.)]) +/;
/** No alternative can match its own opening mark, which keeps matching linear in the length of the text. */
const MARKED =
  /\*\*(?<bold>[^*\s][^*]*)\*\*|(?<![\w*])\*(?<italic>[^*\s][^*]*)\*(?![\w*])|\[(?<label>[^[\]]+)\]\((?<href>[^()[\]\s]+)\)/g;

type OpenBlock =
  { kind: "paragraph" | "heading"; line: Span[] } | { kind: "list"; items: Line[]; start?: number };

/** Paragraphs, headings, lists, bold, italics and links. Anything else, HTML included, stays as it is written. */
export function markdownBlocks(text: string): Block[] {
  return passagesOf(text).flatMap(blocksIn);
}

function blocksIn(lines: readonly string[]): Block[] {
  const blocks: OpenBlock[] = [];
  for (const line of lines) {
    const last = blocks.at(-1);
    const item = ITEM.exec(line);
    if (item) {
      const spans = spansIn(line.slice(item[0].length));
      const start = item[1] === undefined ? undefined : Number(item[1]);
      if (last?.kind === "list" && typeof last.start === typeof start) last.items.push(spans);
      else blocks.push({ kind: "list", items: [spans], start });
    } else if (HEADING.test(line)) {
      blocks.push({ kind: "heading", line: spansIn(line.replace(HEADING, "")) });
    } else if (last?.kind === "paragraph") {
      for (const span of spansIn(`\n${line}`)) last.line.push(span);
    } else {
      blocks.push({ kind: "paragraph", line: spansIn(line) });
    }
  }
  return blocks;
}

function spansIn(line: string): Span[] {
  const spans: Span[] = [];
  let from = 0;
  for (const match of line.matchAll(MARKED)) {
    const { bold, italic, label, href } = match.groups ?? {};
    spans.push(
      { text: line.slice(from, match.index) },
      label ? { text: label, href } : { text: bold ?? italic ?? "", style: bold ? "bold" : "italic" },
    );
    from = match.index + match[0].length;
  }
  return [...spans, { text: line.slice(from) }].filter(({ text }) => text !== "");
}
