import type { Element } from "domhandler";
import { BLACK, blendsInto, type Colour, painted, WHITE } from "./colours.ts";
import { callOf, keywordOf, type Value } from "./css.ts";
import type { Spend } from "./limits.ts";
import { type Style, styleOf, type Visibility, visibilityAt, worstOf } from "./style.ts";
import type { Setting, Stylesheet } from "./stylesheet.ts";

/** How an element looks, and what it passes on to those inside it. */
export interface Appearance {
  /** Of the text directly inside the element. */
  readonly visibility: Visibility;
  /** The best that anything inside the element can be. */
  readonly atBest: Visibility;
  /** The element's own style, with the inherited properties filled in. */
  readonly style: Style;
  readonly fontPixels: number;
  readonly opacity: number;
  /** What is behind the text where pictures and gradients are not drawn. */
  readonly ground: Colour;
  /** How far the element lies, in pixels, from the side where lines start and from the top. */
  readonly inset: number;
  readonly top: number;
  readonly variables: Variables | undefined;
}

interface Variables {
  readonly own: ReadonlyMap<string, Value>;
  readonly outer: Variables | undefined;
}

export const PAGE: Appearance = {
  visibility: "shown",
  atBest: "shown",
  style: {},
  fontPixels: 16,
  opacity: 1,
  ground: WHITE,
  inset: 0,
  top: 0,
  variables: undefined,
};

const SMALLEST_FONT_PIXELS = 5;
const LEAST_OPACITY = 0.15;
const SMALLEST_BOX_PIXELS = 3;

/** Where readers on different screens would see different things, the text is doubtful. */
export function appearanceOf(element: Element, sheet: Stylesheet, outer: Appearance): Appearance {
  const [forAll, ...forSome] = sheet.cascadesOf(element);
  if (forAll.length === 0 && forSome.length === 0 && element.name !== "img") return outer;
  const usual = applied(forAll, outer, sheet);
  const other = forSome
    .map((settings) => applied(settings, outer, sheet))
    .find(({ visibility, atBest }) => visibility !== usual.visibility || atBest !== usual.atBest);
  if (!other) return usual;
  return { ...(usual.visibility === "hidden" ? other : usual), visibility: "doubtful", atBest: "doubtful" };
}

function applied(settings: readonly Setting[], outer: Appearance, { spend }: Stylesheet): Appearance {
  const own = settings.filter(({ property }) => property.startsWith("--"));
  const variables =
    own.length === 0
      ? outer.variables
      : { own: new Map(own.map(({ property, value }) => [property, value])), outer: outer.variables };

  const { isInvisible, colour, fill, direction, keepsSpacing, mayStandOut } = outer.style;
  const style: Style = { isInvisible, colour, fill, direction, keepsSpacing, mayStandOut };
  const effects = new Map<string, Visibility>();
  for (const { property, value, style: known } of settings) {
    const set = known ?? styleOf(property, resolved(value, variables, spend));
    Object.assign(style, set);
    // Mail programs differ in which rules they apply, so one that is overruled may still hide the text.
    const isOverruled = set.effect === "shown" && (effects.get(property) ?? "shown") !== "shown";
    if (set.effect) effects.set(property, isOverruled ? "doubtful" : set.effect);
  }

  const opacity = outer.opacity * Math.min(style.opacity ?? 1, 1);
  const fontPixels = style.fontSize?.(outer.fontPixels) ?? outer.fontPixels;
  const background = style.background === "currentcolor" ? (style.colour ?? BLACK) : style.background;
  const ground = background ? painted(background, outer.ground) : outer.ground;
  // A box that is taken out of the flow may lie on a picture.
  if (background?.[3] !== 1) style.backdrop ??= style.position === "absolute" ? [] : outer.style.backdrop;

  const isPositioned = (style.position ?? "static") !== "static";
  const shift = (forward?: number, back = 0): number => (isPositioned ? (forward ?? -back) : 0);
  const isRightToLeft = style.direction === "rtl";
  const room = isRightToLeft
    ? (style["margin-right"] ?? 0) + (style["padding-right"] ?? 0) + shift(style.right, style.left)
    : (style["margin-left"] ?? 0) + (style["padding-left"] ?? 0) + shift(style.left, style.right);
  const inset = outer.inset + room;
  const top = outer.top + Math.min(style["margin-top"] ?? 0, 0) + shift(style.top, style.bottom);
  // Word hangs a list's numbers with a negative indent, which its margin makes up for.
  style["text-indent"] ??= outer.style["text-indent"];
  const place = visibilityAt([inset, inset + (style["text-indent"] ?? 0), top]);

  const isReversed = style.overridesDirection && isRightToLeft;
  const atBest = worstOf(
    outer.atBest,
    ...effects.values(),
    opacity < LEAST_OPACITY ? "hidden" : visibilityInBox(style),
    isReversed ? "doubtful" : "shown",
  );
  const isLegible = fontPixels >= SMALLEST_FONT_PIXELS && !style.isInvisible;
  const visibility = worstOf(atBest, place, isLegible ? visibilityOn(ground, style) : "hidden");
  return { visibility, atBest, style, fontPixels, opacity, ground, inset, top, variables };
}

function visibilityInBox(style: Style): Visibility {
  const isTiny = (pixels = SMALLEST_BOX_PIXELS): boolean => pixels < SMALLEST_BOX_PIXELS;
  const isCapped = isTiny(style["max-height"]) || isTiny(style["max-width"]);
  if (!style.clipsOverflow) return isCapped ? "doubtful" : "shown";
  const isShut = isCapped || isTiny(style.height) || isTiny(style.width) || style["line-height"] === 0;
  return isShut ? "hidden" : "shown";
}

/** Some mail programs draw a background picture or gradient, and others only the colour beneath it. */
function visibilityOn(ground: Colour, { fill, colour, backdrop, mayStandOut }: Style): Visibility {
  const blends = (behind: Colour): boolean => blendsInto(fill ?? colour ?? BLACK, behind);
  const grounds = [ground, ...(backdrop ?? []).map((stop) => painted(stop, ground))];
  if (!grounds.some(blends)) return "shown";
  return grounds.every(blends) && backdrop?.length !== 0 && !mayStandOut ? "hidden" : "doubtful";
}

/** Puts the value of a custom property, or else the fallback, in place of each `var()`. */
function resolved(value: Value, variables: Variables | undefined, spend: Spend, depth = 0): Value {
  return value.flatMap((part) => {
    const [name, [variable, ...fallback]] = callOf(part);
    if (name !== "var" || depth > 8) return part;
    let scope = variables;
    for (; scope && !scope.own.has(keywordOf(variable)); scope = scope.outer) spend(1);
    const found = scope?.own.get(keywordOf(variable)) ?? fallback;
    // The value is read afresh for each element, which costs far more than a step of matching.
    spend(10 + found.join("").length);
    return resolved(found, variables, spend, depth + 1);
  });
}
