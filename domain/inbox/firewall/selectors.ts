import { compile, type Options } from "css-select";
import { parse, type Selector } from "css-what";
import { type AnyNode, type Element, isTag } from "domhandler";
import * as domutils from "domutils";
import type { Spend } from "./limits.ts";

export type Matcher = (element: Element, spend: Spend) => boolean;

const EVERY_ELEMENT = "*";

export function selectorsIn(list: string): Selector[][] {
  try {
    return parse(list);
  } catch {
    // A mail program passes over such a rule as well.
    return [];
  }
}

export function specificityOf(part: Selector): number {
  if (part.type === "attribute") return part.name === "id" && part.ignoreCase === "quirks" ? 1e6 : 1e3;
  return part.type === "pseudo" ? 1e3 : Number(part.type === "tag");
}

/** An id, class or tag that the selector's last element must have. */
export function keyOf(selector: readonly Selector[]): string {
  for (const part of selector.toReversed()) {
    if (part.type === "tag") return part.name.toLowerCase();
    if (part.type !== "attribute" && part.type !== "pseudo") break;
    if (part.type === "attribute" && part.ignoreCase === "quirks") {
      return `${part.name === "id" ? "#" : "."}${part.value.toLowerCase()}`;
    }
  }
  return EVERY_ELEMENT;
}

export function keysOf({ name, attribs }: Element): string[] {
  const keys = [EVERY_ELEMENT, name];
  if (attribs.id) keys.push(`#${attribs.id.toLowerCase()}`);
  for (const each of attribs.class?.toLowerCase().split(/\s+/) ?? []) keys.push(`.${each}`);
  return keys;
}

/** Most selectors meet no element, so each is compiled at its first use. */
export function matcherFor(selector: Selector[]): Matcher {
  const [first, second, third] = selector;
  const tag = first?.type === "tag" ? first.name.toLowerCase() : undefined;
  // A tag, a class or an id, or a tag with one of them: the key has done the rest.
  const isSimple =
    second === undefined || (tag !== undefined && third === undefined && keyOf([second]) !== EVERY_ELEMENT);
  if (isSimple && keyOf(selector) !== EVERY_ELEMENT) return ({ name }) => tag === undefined || name === tag;
  let compiled: ((element: Element) => boolean) | undefined;
  let spendNow: Spend | undefined;
  return (element, spend) => {
    spendNow = spend;
    compiled ??= compileMetered(selector, (steps) => spendNow?.(steps));
    return compiled(element);
  };
}

function compileMetered(selector: Selector[], spend: Spend): (element: Element) => boolean {
  const metered =
    <Input extends unknown[], Output>(read: (...input: Input) => Output) =>
    (...input: Input): Output => {
      const output = read(...input);
      spend(Array.isArray(output) || typeof output === "string" ? 1 + output.length / 8 : 1);
      return output;
    };
  const adapter: Options<AnyNode, Element>["adapter"] = {
    ...domutils,
    isTag: metered(isTag) as typeof isTag,
    getAttributeValue: metered(domutils.getAttributeValue),
    getChildren: metered(domutils.getChildren),
    getParent: metered(domutils.getParent),
    getSiblings: metered(domutils.getSiblings),
    getText: metered(domutils.getText),
  };
  try {
    return compile([selector], { adapter, quirksMode: true });
  } catch {
    // A pseudo-element, or a selector that a mail program would pass over as well.
    return () => false;
  }
}
