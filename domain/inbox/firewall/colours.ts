import { color, serializeRGB } from "@csstools/css-color-parser";
import type { ComponentValue } from "@csstools/css-parser-algorithms";
import { amountOf, callOf, keywordOf, parseCss } from "./css.ts";

export type Colour = readonly [red: number, green: number, blue: number, alpha: number];

export const WHITE: Colour = [255, 255, 255, 1];
export const BLACK: Colour = [0, 0, 0, 1];
export const TRANSPARENT: Colour = [0, 0, 0, 0];

/** Two colours that differ by less than this in every channel cannot be told apart at a glance. */
const LEAST_DIFFERENCE = 40;

/** The system colours that mail programs write. */
const SYSTEM = new Map<string, Colour>([
  ...["windowtext", "canvastext", "initial"].map((name) => [name, BLACK] as const),
  ...["window", "canvas", "field", "buttonface"].map((name) => [name, WHITE] as const),
]);

export function colourOf(node: ComponentValue | undefined): Colour | undefined {
  // Mail programs also take six hexadecimal digits with no "#".
  const [part] = /^[\da-f]{6}$/i.test(String(node)) ? parseCss(`#${String(node)}`) : [node];
  const data = part && color(part);
  if (!data) return SYSTEM.get(keywordOf(node));
  const [red = 0, green = 0, blue = 0, alpha = 1] = callOf(serializeRGB(data, false))[1].map((channel) =>
    amountOf(channel, 1),
  );
  return [red, green, blue, alpha];
}

/** What shows when `colour` is painted on `ground`. */
export function painted([red, green, blue, alpha]: Colour, ground: Colour): Colour {
  const mix = (top: number, bottom: number): number => top * alpha + bottom * (1 - alpha);
  return [mix(red, ground[0]), mix(green, ground[1]), mix(blue, ground[2]), 1];
}

export function blendsInto(colour: Colour, ground: Colour): boolean {
  const shown = painted(colour, ground);
  return ([0, 1, 2] as const).every((at) => Math.abs(shown[at] - ground[at]) < LEAST_DIFFERENCE);
}
