import { groupBy } from "./grouping.ts";
import { folded, tidy } from "./typed-text.ts";

const REGIONS = new Intl.DisplayNames("en", { type: "region", fallback: "none" });
/** Codes that have a name in the Unicode locale data without being countries. */
const NOT_COUNTRIES = new Set(["EU", "EZ", "QO", "UN", "XA", "XB", "ZZ"]);
const LANGUAGES =
  "en ar bg cs da de el es et fi fr he hr hu it ja ko lt lv nb nl pl pt ro ru sk sl sv tr uk zh";
/** Everyday names that the locale data lacks. */
const OTHER_NAMES: Readonly<Record<string, readonly string[]>> = {
  AE: ["UAE"],
  // So that the name alone stands for neither of the two.
  CD: ["Congo"],
  CZ: ["Czech Republic"],
  GB: ["Great Britain", "U.K."],
  HK: ["Hong Kong"],
  TR: ["Turkey"],
  US: ["USA", "U.S.", "United States of America"],
};

let codesByName: Map<string, readonly { readonly code: string }[]> | undefined;

function isCode(code: string): boolean {
  return /^[A-Z]{2}$/.test(code) && !NOT_COUNTRIES.has(code) && REGIONS.of(code) !== undefined;
}

function nameKey(name: string): string {
  return folded(name)
    .normalize("NFD")
    .replace("&", "and")
    .replace(/^the |[^\p{L}\p{N}]/gu, "");
}

function everyName(): { name: string; code: string }[] {
  const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ".split("");
  const languages = LANGUAGES.split(" ").map(
    (language) => new Intl.DisplayNames(language, { type: "region" }),
  );
  return (
    letters
      .flatMap((first) => letters.map((second) => first + second))
      // A retired code, such as DD, has the name of the country that took its place.
      .filter((code) => isCode(code) && new Intl.Locale(`und-${code}`).region === code)
      .flatMap((code) =>
        [...languages.map((names) => names.of(code) ?? code), ...(OTHER_NAMES[code] ?? [])].map((name) => ({
          name,
          code,
        })),
      )
  );
}

/** The ISO 3166 alpha-2 code for a code or a name. A name that two countries share, in any language, has none. */
export function parseCountry(text: string): string | undefined {
  const typed = tidy(text).toUpperCase();
  if (typed === "UK") return "GB";
  if (/^[A-Z]{0,2}$/.test(typed)) return isCode(typed) ? typed : undefined;
  codesByName ??= groupBy(everyName(), ({ name }) => nameKey(name));
  const [first, ...others] = codesByName.get(nameKey(text)) ?? [];
  return others.every(({ code }) => code === first?.code) ? first?.code : undefined;
}
