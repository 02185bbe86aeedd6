import { refused } from "../../tool-error.ts";

const LONGEST_PATH = 400;
const LONGEST_NAME = 255;

/** Halves of characters, and invisible marks that can disguise an extension. */
const INVISIBLE = /[\p{Cs}\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]/gu;
/** What SharePoint refuses, each with a character that reads alike. It allows `#` and `%`. */
const REPLACEMENTS: readonly (readonly [RegExp, string])[] = [
  [/\p{Cc}+/gu, " "],
  [/ ?: /g, " - "],
  [/[/\\|:]/g, "-"],
  [/"/g, "'"],
  [/</g, "("],
  [/>/g, ")"],
  [/[*?]/g, "_"],
];
/** Some programs send a file's whole path. Any other slash is part of the name, as in a date. */
const FOLDERS = /^(?:[a-z]:\\|\.{0,2}[/\\])(?:.*[/\\])?/is;
const RESERVED = /^(?:(?:con|prn|aux|nul|com\d|lpt\d)(?:\.[^.]*)?|desktop\.ini)$/i;

export function splitName(name: string): { readonly stem: string; readonly extension: string } {
  const dot = name.lastIndexOf(".");
  return dot < 0 ? { stem: name, extension: "" } : { stem: name.slice(0, dot), extension: name.slice(dot) };
}

/** A name that SharePoint allows, and that still reads as it was written. */
export function safeName(written: string): string {
  const base = written.replace(INVISIBLE, "").replace(FOLDERS, "").normalize("NFC");
  // Nothing may trail the extension, or `run.exe?` would pass for another type.
  const end = base.split("").findLastIndex((character) => !/[\s.\p{Cc}"*:<>?/\\|]/u.test(character)) + 1;
  const allowed = REPLACEMENTS.reduce((name, [pattern, by]) => name.replace(pattern, by), base.slice(0, end));
  const { stem, extension } = splitName(allowed.replace(/_(vti)(?=_)/gi, "-$1").replace(/^(?:\s|~\$?)+/, ""));
  const name = (stem || "file") + extension;
  return RESERVED.test(name) ? `_${name}` : name;
}

export interface Destination {
  /** From the site's host, not encoded. */
  readonly folderPath: string;
  /** The names in the folder, and those already chosen for other files. */
  readonly taken: readonly string[];
  /** An ISO 8601 time in UTC. */
  readonly at: string;
}

/** A safe name that fits the path limit. If another file has it, it gains a timestamp before its extension. */
export function storedName(written: string, { folderPath, taken, at }: Destination): string {
  const { stem, extension } = splitName(safeName(written));
  const room = Math.min(LONGEST_NAME, LONGEST_PATH - folderPath.length - 1);
  const used = new Set(taken.map(comparable));
  const stamp = ` ${at.slice(0, 19).replace(/[-:]/g, "")}Z`;

  for (let attempt = 0; ; attempt++) {
    const ending = (attempt === 0 ? "" : attempt === 1 ? stamp : `${stamp}-${attempt}`) + extension;
    if (ending.length >= room) {
      throw refused(
        "path_too_long",
        "The folder's path leaves no room for this file's name. A person must store it.",
      );
    }
    const name = safeName(stem.slice(0, room - ending.length) + ending);
    if (!used.has(comparable(name))) return name;
  }
}

/** SharePoint ignores case when it compares names. */
function comparable(name: string): string {
  return name.normalize("NFC").toLowerCase();
}
