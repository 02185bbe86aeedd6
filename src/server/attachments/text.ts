/** No text format uses these, and any binary format soon does. Separators, escapes and DOS's end mark are allowed. */
// oxlint-disable-next-line no-control-regex
const BINARY = /[\0-\x08\x0e-\x19]/;

/** The text in a file, or nothing if it is binary. Code pages are read as Latin-1: only their ASCII is judged. */
export function textIn(bytes: Buffer): string | undefined {
  const encoding = wideEncodingOf(bytes);
  try {
    const text =
      encoding === undefined
        ? bytes.toString("latin1").replace(/^\xef\xbb\xbf/, "")
        : new TextDecoder(encoding, { fatal: true }).decode(bytes);
    return BINARY.test(text) ? undefined : text;
  } catch {
    return undefined;
  }
}

/** UTF-16 shows in its byte order mark or, as database exports have none, in the zero halves of its first letters. */
function wideEncodingOf([first, second, third, fourth]: Buffer): "utf-16le" | "utf-16be" | undefined {
  if ((first === 0xff && second === 0xfe) || (second === 0 && fourth === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && third === 0)) return "utf-16be";
  return undefined;
}
