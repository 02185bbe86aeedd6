import { calcFromComponentValues } from "@csstools/css-calc";
import {
  type ComponentValue,
  isFunctionNode,
  isSimpleBlockNode,
  isTokenNode,
  isWhiteSpaceOrCommentNode,
  parseListOfComponentValues,
} from "@csstools/css-parser-algorithms";
import {
  type CSSToken,
  isTokenAtKeyword,
  isTokenDimension,
  isTokenIdent,
  isTokenNumeric,
  isTokenPercentage,
  TokenType,
  tokenize,
} from "@csstools/css-tokenizer";
import { requireWithin } from "./limits.ts";

/** The parts of a CSS value, without spaces and comments. */
export type Value = readonly ComponentValue[];

export interface Declaration {
  readonly property: string;
  readonly value: Value;
  readonly isImportant: boolean;
}

export interface Rule {
  readonly selectors: string;
  readonly declarations: readonly Declaration[];
  /** Whether it depends on the reader's screen or mail program. */
  readonly isConditional: boolean;
}

const GROUPS_RULES = new Set(["media", "supports", "container", "layer", "scope"]);
const EVERY_SCREEN = /^@media (?:only )?(?:screen|all)$/i;
/** Rules for paper, or for a dark theme, describe a page other than the one the rest of the sheet does. */
const OTHER_MEDIUM = /^@media (?:only )?(?:print|(?:screen and )?\(prefers-color-scheme: ?dark\))$/i;
const CLOSER_OF = new Map([
  [TokenType.Function, TokenType.CloseParen],
  [TokenType.OpenParen, TokenType.CloseParen],
  [TokenType.OpenSquare, TokenType.CloseSquare],
  [TokenType.OpenCurly, TokenType.CloseCurly],
]);
const PIXELS_PER = new Map(
  Object.entries({ px: 1, pt: 4 / 3, pc: 16, in: 96, cm: 38, mm: 3.8, rem: 16, vw: 10, vh: 8 }),
);

/** Like a browser, and unlike a build tool, this parser carries on past mistakes. */
export function parseCss(css: string): ComponentValue[] {
  requireWithin("styleCharacters", css.length);
  const tokens = tokenize({ css });
  const closers: TokenType[] = [];
  for (const [type] of tokens) {
    const closer = CLOSER_OF.get(type);
    if (closer) requireWithin("styleDepth", closers.push(closer));
    else if (type === closers.at(-1)) closers.pop();
  }
  return parseListOfComponentValues(tokens);
}

export function declarationsIn(block: Value): Declaration[] {
  return statementsIn(block).flatMap(({ parts }) => {
    const [name, colon, ...value] = significant(parts);
    if (textOf(colon) !== ":") return [];
    const isImportant = textOf(value.at(-2)) === "!" && keywordOf(value.at(-1)) === "important";
    return { property: keywordOf(name), value: isImportant ? value.slice(0, -2) : value, isImportant };
  });
}

/** The rules of a style sheet, with those inside `@media` and the like. */
export function rulesIn(sheet: Value, isConditional = false): Rule[] {
  return statementsIn(sheet).flatMap(({ parts, block }) => {
    if (!block) return [];
    const first = tokenOf(significant(parts)[0]);
    const isAtRule = isTokenAtKeyword(first);
    if (isAtRule && !GROUPS_RULES.has(first[4].value.toLowerCase())) return [];
    const words = parts.map((part) => (isWhiteSpaceOrCommentNode(part) ? " " : part.toString()));
    const prelude = words.join("").replace(/\s+/g, " ").trim();
    if (isAtRule) {
      return OTHER_MEDIUM.test(prelude) ? [] : rulesIn(block, isConditional || !EVERY_SCREEN.test(prelude));
    }
    return [
      { selectors: prelude, declarations: declarationsIn(block), isConditional },
      ...rulesIn(block, true),
    ];
  });
}

/** Each statement ends at a semicolon, or with a block in braces. */
function statementsIn(nodes: Value): { parts: Value; block?: Value }[] {
  const statements: { parts: Value; block?: Value }[] = [];
  let parts: ComponentValue[] = [];
  for (const node of nodes) {
    const block = isSimpleBlockNode(node) && node.startToken[1] === "{" ? node.value : undefined;
    if (block || [";", "<!--", "-->"].includes(textOf(node))) {
      statements.push({ parts, block });
      parts = [];
    } else parts.push(node);
  }
  return [...statements, { parts }];
}

function significant(nodes: Value): Value {
  return nodes.filter((node) => !isWhiteSpaceOrCommentNode(node));
}

export function tokenOf(node: ComponentValue | undefined): CSSToken | undefined {
  return isTokenNode(node) ? node.value : undefined;
}

export function textOf(node: ComponentValue | undefined): string {
  return tokenOf(node)?.[1] ?? "";
}

/** A keyword in lower case, with its escapes decoded. Empty for anything else. */
export function keywordOf(node: ComponentValue | undefined): string {
  const token = tokenOf(node);
  return isTokenIdent(token) ? token[4].value.toLowerCase() : "";
}

/** A function's name in lower case, and its arguments. Both are empty for anything else. */
export function callOf(node: ComponentValue | undefined): [name: string, parameters: Value] {
  if (!isFunctionNode(node)) return ["", []];
  return [node.getName().toLowerCase(), significant(node.value).filter((part) => textOf(part) !== ",")];
}

/** A length in pixels, or a plain number. A percentage is a part of `whole`. Anything else is not a number. */
export function amountOf(node: ComponentValue | undefined, whole: number, em = 16): number {
  const token = tokenOf(isFunctionNode(node) ? calcFromComponentValues([[node]])[0]?.[0] : node);
  if (!isTokenNumeric(token)) return Number.NaN;
  if (isTokenDimension(token)) return token[4].value * (PIXELS_PER.get(token[4].unit.toLowerCase()) ?? em);
  return token[4].value * (isTokenPercentage(token) ? whole / 100 : 1);
}
