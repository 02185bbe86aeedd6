import type { Element } from "domhandler";
import { LRUCache } from "lru-cache";
import { callOf, type Declaration, declarationsIn, parseCss, rulesIn } from "./css.ts";
import { budget, requireWithin, type Spend } from "./limits.ts";
import { keyOf, keysOf, type Matcher, matcherFor, selectorsIn, specificityOf } from "./selectors.ts";
import { bearsOnVisibility, type Style, styleOf } from "./style.ts";

export interface Setting extends Declaration {
  /** Absent where the value uses `var()`, and so depends on the element. */
  readonly style: Style | undefined;
}

/**
 * What is declared for an element, weakest first. The first list holds for every reader. Each of the others adds
 * one rule that holds only on some screens.
 */
export type Cascades = readonly [readonly Setting[], ...(readonly Setting[])[]];

export interface Stylesheet {
  readonly cascadesOf: (element: Element) => Cascades;
  readonly spend: Spend;
}

/** A rule with one selector. */
interface Rule {
  readonly key: string;
  readonly matches: Matcher;
  readonly settings: readonly Setting[];
  readonly isConditional: boolean;
  readonly specificity: number;
}

interface Entry {
  readonly rule: Rule;
  readonly order: number;
}

const TAKES_BACKGROUND = new Set(["body", "table", "thead", "tbody", "tr", "td", "th"]);

const settingsIn = remembered((css) => settingsOf(declarationsIn(parseCss(css))));
const rulesOf = remembered((css): Rule[] =>
  rulesIn(parseCss(css)).flatMap(({ selectors, declarations, isConditional }) => {
    const settings = settingsOf(declarations);
    return (settings.length > 0 ? selectorsIn(selectors) : []).map((selector) => {
      requireWithin("selectorParts", selector.length);
      const specificity = selector.reduce((sum, part) => sum + specificityOf(part), 0);
      return { key: keyOf(selector), matches: matcherFor(selector), settings, isConditional, specificity };
    });
  }),
);

export function stylesheet(sheets: readonly string[]): Stylesheet {
  const spend = budget();

  // Each selector is filed under a tag, class or id that it needs, so an element meets only a few.
  const filed = new Map<string, Entry[]>();
  let order = 0;
  requireWithin("styleCharacters", sheets.join("").length);
  for (const rule of sheets.flatMap(rulesOf)) {
    requireWithin("selectors", ++order);
    const entries = filed.get(rule.key) ?? [];
    entries.push({ rule, order });
    filed.set(rule.key, entries);
  }

  function cascadesOf(element: Element): Cascades {
    const matched: Entry[] = [];
    for (const key of order === 0 ? [] : keysOf(element)) {
      for (const entry of filed.get(key) ?? []) {
        spend(1);
        if (entry.rule.matches(element, spend)) matched.push(entry);
      }
    }
    const fromTag = settingsIn(attributesAsCss(element));
    const inline = settingsIn(element.attribs.style ?? "");
    matched.sort((one, other) => one.rule.specificity - other.rule.specificity || one.order - other.order);

    function cascadeWith(conditional?: Entry): Setting[] {
      const all = [...fromTag];
      for (const entry of matched) {
        if (!entry.rule.isConditional || entry === conditional)
          for (const each of entry.rule.settings) all.push(each);
      }
      spend(all.length - fromTag.length + (conditional ? matched.length + inline.length : 0));
      for (const each of inline) all.push(each);
      const hasImportant = all.some(({ isImportant }) => isImportant);
      return hasImportant
        ? all.sort((one, other) => Number(one.isImportant) - Number(other.isImportant))
        : all;
    }
    return [cascadeWith(), ...matched.filter(({ rule }) => rule.isConditional).map(cascadeWith)];
  }
  return { cascadesOf, spend };
}

/** Mail programs write the same CSS on element after element, and in mail after mail. */
function remembered<Parsed>(read: (css: string) => Parsed[]): (css: string) => readonly Parsed[] {
  const cache = new LRUCache<string, Parsed[]>({ maxSize: 100_000, sizeCalculation: (_, css) => css.length });
  return (css) => {
    const known = css === "" ? [] : cache.get(css);
    if (known) return known;
    // A slice of the mail would keep the whole mail in memory.
    const copy = structuredClone(css);
    const parsed = read(copy);
    cache.set(copy, parsed);
    return parsed;
  };
}

function settingsOf(declarations: readonly Declaration[]): Setting[] {
  return declarations
    .filter(({ property }) => bearsOnVisibility(property))
    .map(({ property, value, isImportant }) => {
      const usesVariable = value.some((part) => callOf(part)[0] === "var");
      return { property, value, isImportant, style: usesVariable ? undefined : styleOf(property, value) };
    });
}

/** What a tag and its older attributes mean, which any CSS overrides. */
function attributesAsCss({ name, attribs }: Element): string {
  const set = (property: string, value: string | undefined): string =>
    value === undefined ? "" : `${property}:${/^[^;!]*/.exec(value)?.[0]};`;
  let css = set("direction", attribs.dir);
  if (name === "bdo") css += "unicode-bidi:bidi-override;";
  if (name === "s" || name === "strike" || name === "del") css += "text-decoration:line-through;";
  if (name === "pre") css += "white-space:pre;";
  if (name === "a" && attribs.href !== undefined) css += "color:blue;";
  if (name === "font") css += set("color", attribs.color) + set("font-size", attribs.size && "medium");
  if (name === "body") css += set("color", attribs.text);
  if (name === "img") css += set("width", attribs.width) + set("height", attribs.height);
  if (!TAKES_BACKGROUND.has(name)) return css;
  return (
    css + set("background-color", attribs.bgcolor) + set("background-image", attribs.background && "url()")
  );
}
