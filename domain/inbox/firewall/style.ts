import { isTokenURL } from "@csstools/css-tokenizer";
import { type Colour, colourOf, TRANSPARENT } from "./colours.ts";
import { amountOf, callOf, keywordOf, textOf, tokenOf, type Value } from "./css.ts";

export type Visibility = "shown" | "doubtful" | "hidden";

/** What CSS says about whether text shows. Lengths are in pixels. */
export interface Style extends Partial<Record<Length, number>> {
  /** What one property does, by itself, to all that is inside the element. */
  effect?: Visibility;
  isInvisible?: boolean;
  opacity?: number;
  fontSize?: (outerPixels: number) => number;
  colour?: Colour;
  fill?: Colour;
  background?: Colour | "currentcolor";
  /** The colours of a gradient. A picture has none that we know. */
  backdrop?: readonly Colour[];
  /** Whether text in its background's colour may be readable all the same. */
  mayStandOut?: boolean;
  clipsOverflow?: boolean;
  position?: string;
  direction?: string;
  overridesDirection?: boolean;
  keepsSpacing?: boolean;
}

type Length = (typeof LENGTHS)[number];

const LENGTHS = [
  ...(["width", "height", "max-width", "max-height", "line-height", "text-indent"] as const),
  ...(["left", "right", "top", "bottom", "margin-left", "margin-right", "margin-top"] as const),
  ...(["padding-left", "padding-right"] as const),
];

const PAGE_PIXELS = 640;
const MOST_TOKENS = 400;
const FONT_KEYWORD = /^(?:(?:x+-)?(?:small|large)|medium|initial)$/;

const hiddenIf = (isHidden: boolean): Style => ({ effect: isHidden ? "hidden" : "shown" });
const overflow = ([first]: Value): Style => ({ clipsOverflow: keywordOf(first) !== "visible" });
const scale = (value: Value): Style => hiddenIf(value.some((part) => Math.abs(amountOf(part, 1)) < 0.3));
const struckOut = (value: Value): Style =>
  value.map(keywordOf).includes("line-through") ? { effect: "doubtful" } : {};
const known = <Key extends keyof Style>(key: Key, found: Style[Key]): Style =>
  found === undefined || Number.isNaN(found) ? {} : { [key]: found };

const READERS = new Map<string, (value: Value) => Style>(
  Object.entries<(value: Value) => Style>({
    display: ([first]) => hiddenIf(keywordOf(first) === "none"),
    "mso-hide": ([first]) => hiddenIf(keywordOf(first) === "all"),
    "content-visibility": ([first]) => hiddenIf(keywordOf(first) === "hidden"),
    "letter-spacing": ([first]) => hiddenIf(amountOf(first, 16) <= -5),
    visibility: ([first]) =>
      /^(?:hidden|collapse|visible)$/.test(keywordOf(first))
        ? { isInvisible: keywordOf(first) !== "visible" }
        : {},
    opacity: ([first]) => known("opacity", amountOf(first, 1)),
    color: (value) => ink("colour", value),
    "-webkit-text-fill-color": (value) => ink("fill", value),
    "background-color": background,
    "background-image": backdrop,
    background: (value) => ({ ...background(value), ...backdrop(value) }),
    "text-shadow": (value) => (value.length > 1 ? { mayStandOut: true } : {}),
    // Apple Mail sets this on text pasted in dark mode, where the writer sees white text on a dark page.
    "caret-color": () => ({ mayStandOut: true }),
    "text-decoration": struckOut,
    "text-decoration-line": struckOut,
    "font-size": fontSize,
    // In `italic 700 12px/1.5 Arial`, the size is the first number that is not a weight.
    font: (value) => fontSize(value.filter((part) => !/^[1-9]00$/.test(textOf(part)))),
    overflow,
    "overflow-x": overflow,
    "overflow-y": overflow,
    clip,
    "clip-path": clip,
    scale,
    zoom: scale,
    transform,
    filter: transform,
    translate: (value) => ({ effect: visibilityAt(value.map((part) => amountOf(part, PAGE_PIXELS))) }),
    position: ([first]) => ({ position: keywordOf(first) }),
    direction: ([first]) => ({ direction: keywordOf(first) }),
    "unicode-bidi": ([first]) => ({ overridesDirection: keywordOf(first).endsWith("override") }),
    "white-space": ([first]) => ({ keepsSpacing: keywordOf(first).startsWith("pre") }),
    margin: (value) => sides("margin", value),
    padding: (value) => sides("padding", value),
    ...Object.fromEntries(
      LENGTHS.map((name) => [name, ([first]: Value) => known(name, amountOf(first, PAGE_PIXELS))]),
    ),
  }),
);

export function bearsOnVisibility(property: string): boolean {
  return READERS.has(property) || property.startsWith("--");
}

/** A value that makes no sense sets nothing, so the one before it stands, as in a browser. */
export function styleOf(property: string, value: Value): Style {
  const read = READERS.get(property);
  if (!read) return {};
  // Working out a very long sum would take far longer than reading it.
  const tokens = value.reduce((sum, part) => sum + part.tokens().length, 0);
  return tokens > MOST_TOKENS ? { effect: "doubtful" } : read(value);
}

/** Whether text is on the page, at these distances from its left and top edges. */
export function visibilityAt(offsets: readonly number[]): Visibility {
  if (offsets.some((offset) => offset <= -600 || offset >= 1_500)) return "hidden";
  // The layout around it may make room for that much.
  return offsets.some((offset) => offset <= -100) ? "doubtful" : "shown";
}

export function worstOf(...all: readonly Visibility[]): Visibility {
  return all.includes("hidden") ? "hidden" : all.includes("doubtful") ? "doubtful" : "shown";
}

/** A function that we cannot work out may still give a mail program a colour. */
function ink(key: "colour" | "fill", [first]: Value): Style {
  const [name, [inLightTheme]] = callOf(first);
  const colour = colourOf(name === "light-dark" ? inLightTheme : first);
  return colour || name === "" ? known(key, colour) : { effect: "doubtful" };
}

function background(value: Value): Style {
  const keywords = value.map(keywordOf);
  if (keywords.includes("currentcolor")) return { background: "currentcolor" };
  return known("background", keywords[0] === "initial" ? TRANSPARENT : value.map(colourOf).findLast(Boolean));
}

function backdrop(value: Value): Style {
  const isImage = value.some(
    (part) => isTokenURL(tokenOf(part)) || /url|image|gradient/.test(callOf(part)[0]),
  );
  const stops = value.map(callOf).flatMap(([name, parts]) => (name.endsWith("gradient") ? parts : []));
  const colours = stops.map(colourOf);
  return isImage ? { backdrop: colours.filter((colour) => colour !== undefined) } : {};
}

function fontSize(value: Value): Style {
  const size = value.find((part) => FONT_KEYWORD.test(keywordOf(part)) || !Number.isNaN(amountOf(part, 1)));
  // A sum of different units has no value that we can work out.
  if (!size && value.some((part) => callOf(part)[0] !== "")) return { effect: "doubtful" };
  if (keywordOf(size) !== "") return { fontSize: () => 16 };
  const fixed = amountOf(size, 0, 0);
  const relative = amountOf(size, 1, 1) - fixed;
  return fixed + relative >= 0 ? { fontSize: (outer) => fixed + relative * outer } : {};
}

function sides(name: "margin" | "padding", value: Value): Style {
  const [top = 0, right = top, , left = right] = value.map((part) => amountOf(part, PAGE_PIXELS) || 0);
  return { [`${name}-top`]: top, [`${name}-right`]: right, [`${name}-left`]: left };
}

/** Only a shape with no area is sure to hide everything. */
function clip([first]: Value): Style {
  const [shape, parameters] = callOf(first);
  const amounts = parameters.map((part) => amountOf(part, PAGE_PIXELS));
  if (shape === "") return hiddenIf(false);
  const isEmpty = amounts.every((amount) => (shape === "inset" ? amount >= PAGE_PIXELS / 2 : amount <= 1));
  return { effect: isEmpty ? "hidden" : "doubtful" };
}

function transform(value: Value): Style {
  const effects = value.map(callOf).map(([name, parameters]): Visibility => {
    if (name.startsWith("translate")) return styleOf("translate", parameters).effect ?? "shown";
    if (name.startsWith("scale") || name === "opacity") return scale(parameters).effect ?? "shown";
    return /^(?:matrix|rotate[xy3]|blur|brightness|contrast|invert)/.test(name) ? "doubtful" : "shown";
  });
  return { effect: worstOf(...effects) };
}
