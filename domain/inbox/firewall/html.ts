import { type ChildNode, type Element, isTag, isText } from "domhandler";
import { textContent } from "domutils";
import { type Appearance, appearanceOf, PAGE } from "./appearance.ts";
import { RIGHT_TO_LEFT_OVERRIDE } from "./characters.ts";
import { parse } from "./document.ts";
import { type Line, LineWriter, type Markup } from "./lines.ts";
import { stylesheet } from "./stylesheet.ts";

export interface Image {
  /** Without `cid:` or angle brackets. */
  readonly contentId: string;
  /** As shown, in CSS pixels. Absent where the mail leaves it to the file's own size. */
  readonly width: number | undefined;
  readonly height: number | undefined;
}

export interface Rendering {
  readonly lines: readonly Line[];
  readonly images: readonly (Image & { readonly line: number; readonly isSignature: boolean })[];
  /** How much text no reader sees, spaces aside. */
  readonly hiddenCharacters: number;
}

interface Context {
  readonly appearance: Appearance;
  readonly markup: Markup;
  readonly isSignature: boolean;
  /** Paragraphs inside a table cell do not end the row's line. */
  readonly isInDataCell: boolean;
}

const BLOCKS = new Set(
  "address article aside blockquote caption center dd div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section table tr ul".split(
    " ",
  ),
);

const NEVER_DRAWN = new Set(
  "script template noscript noembed noframes iframe object video audio canvas svg select datalist rp xml".split(
    " ",
  ),
);

/** The classes and ids by which mail programs mark history. */
const WRAPPER =
  /gmail_quote|yahoo_quoted|protonmail_quote|moz-forward-container|zmail_extra|olk_src_body_section|mail-editor-reference-message/i;
const ATTRIBUTION = /gmail_attr/i;
const DIVIDER = /divrplyfwdmsg|stopspelling|^zwchr$/i;
/** The indent buttons of Gmail, Apple Mail and Outlook on the web make a blockquote too. */
const INDENTED =
  /^margin: ?0(?:px)? 0(?:px)? 0(?:px)? 40px; ?border: ?(?:medium|none)|^margin-top: ?0(?:px)?; ?margin-bottom: ?0(?:px)?;?$/;
const MAILTO = /^\s*mailto:([^?]{1,320})(?:\?|$)/i;

/** The lines that a reader of an HTML mail sees. Nothing is fetched, and no link's target is kept but an address. */
export function render(html: string): Rendering {
  const { nodes, sheets } = parse(html);
  const sheet = stylesheet(sheets);
  const page = new LineWriter();
  const images: Rendering["images"][number][] = [];
  let hiddenCharacters = 0;
  let isBelowDivider = false;
  /** The visible text of the `mailto:` link that is being read. */
  let label: string | undefined;

  const markupIn = ({ markup }: Context): Markup => (isBelowDivider ? "rest" : markup);

  function hide(text: string): void {
    hiddenCharacters += text.replace(/\s+/g, "").length;
  }

  function visit(node: ChildNode, context: Context): void {
    if (isTag(node)) return visitElement(node, context);
    if (!isText(node)) return;
    const { visibility, style } = context.appearance;
    if (visibility === "hidden") {
      hide(node.data);
      // An override that cannot be seen still reverses the text after it.
      page.write(
        node.data.includes(RIGHT_TO_LEFT_OVERRIDE) ? `${RIGHT_TO_LEFT_OVERRIDE} ` : " ",
        markupIn(context),
      );
      return;
    }
    const text = style.keepsSpacing
      ? node.data.replace(/\r\n?/g, "\n")
      : node.data.replace(/[ \t\r\n\f]+/g, " ");
    if (label !== undefined) label += text;
    page.write(text, markupIn(context), visibility === "doubtful");
  }

  function visitElement(element: Element, outer: Context): void {
    const { name, attribs, children } = element;
    if (name === "style" || name === "title") return;
    isBelowDivider ||= DIVIDER.test(attribs.id ?? "");
    const appearance = isDrawn(element) ? appearanceOf(element, sheet, outer.appearance) : undefined;
    if (!appearance || appearance.atBest === "hidden") return hide(textContent(element));

    const isCell = name === "td" || name === "th";
    const names = `${attribs.class ?? ""} ${attribs.id ?? ""}`;
    const context = {
      appearance,
      markup: outer.markup === "quote" ? outer.markup : (markupOf(element, names) ?? outer.markup),
      isSignature: outer.isSignature || /signature/i.test(names),
      isInDataCell: isCell ? holdsOneLine(element) : outer.isInDataCell && name !== "table",
    };
    const isBlock = (BLOCKS.has(name) && !context.isInDataCell) || context.markup !== outer.markup;

    if (name === "br") page.write("\n", markupIn(context));
    if (isBlock) page.endLine();
    if (isCell) page.startCell();
    if (name === "hr" || attribs.style?.includes("border-top:solid")) page.drawRule();
    const contentId = name === "img" ? /^\s*cid:(.+)/i.exec(attribs.src ?? "")?.[1] : undefined;
    if (contentId !== undefined) {
      const { width, height } = appearance.style;
      const line = page.keepLine(markupIn(context));
      images.push({ contentId, width, height, line, isSignature: context.isSignature });
    }

    const address = name === "a" ? addressIn(MAILTO.exec(attribs.href ?? "")?.[1] ?? "") : undefined;
    if (address !== undefined) label = "";
    const isFolded = name === "details" && attribs.open === undefined;
    for (const child of children) {
      if (isFolded && !(isTag(child) && child.name === "summary")) hide(textContent(child));
      else visit(child, context);
    }
    if (address !== undefined) {
      if (isHonestLabel(label ?? ""))
        page.write(` <${address}>`, markupIn(context), appearance.atBest !== "shown");
      label = undefined;
    }
    if (isBlock) page.endLine();
  }

  for (const node of nodes)
    visit(node, { appearance: PAGE, markup: "none", isSignature: false, isInDataCell: false });
  page.endLine();
  return { lines: page.lines, images, hiddenCharacters };
}

function isDrawn({ name, attribs }: Element): boolean {
  const isShut = name === "dialog" && attribs.open === undefined;
  return !NEVER_DRAWN.has(name) && !isShut && attribs.hidden === undefined && attribs.popover === undefined;
}

function markupOf({ name, attribs }: Element, names: string): Markup | undefined {
  if (attribs.type === "cite" || attribs.name === "quote") return "quote";
  if (name === "blockquote")
    return WRAPPER.test(names) || !INDENTED.test(attribs.style ?? "") ? "quote" : undefined;
  return ATTRIBUTION.test(names) ? "attribution" : WRAPPER.test(names) ? "wrapper" : undefined;
}

/** Tells a cell of data from one that lays out the whole mail. */
function holdsOneLine({ children }: Element): boolean {
  const [block, ...more] = children.filter(isTag).filter(({ name }) => BLOCKS.has(name));
  return more.length === 0 && !block?.children.some((child) => isTag(child) && BLOCKS.has(child.name));
}

/** A label that shows an address is taken at its word, whatever the link behind it says. */
function isHonestLabel(label: string): boolean {
  return /[\p{L}\p{N}]/u.test(label) && !/[^\s(]@/.test(label);
}

/** One address and nothing else, since the rest of a link is text that nobody sees. */
function addressIn(target: string): string | undefined {
  const decoded = target.replace(/%[2-7][\da-f]/gi, decodeURIComponent).trim();
  return /^[\w.'+-]+@[\w.-]+$/.test(decoded) ? decoded : undefined;
}
