import { type ChildNode, type Element, isTag, isText } from "domhandler";
import { textContent } from "domutils";
import { type Appearance, appearanceOf, PAGE } from "./appearance.ts";
import { visibleCharacters } from "./characters.ts";
import { parse } from "./document.ts";
import { type Line, lineWriter } from "./lines.ts";
import { stylesheet } from "./stylesheet.ts";

export interface Image {
  /** Without `cid:` or angle brackets. */
  readonly contentId: string;
  /** As shown, in CSS pixels. Absent where the mail leaves it to the file's own size. */
  readonly width: number | undefined;
  readonly height: number | undefined;
}

export interface Rendering {
  readonly images: readonly (Image & { line: number; isQuoted: boolean; isSignature: boolean })[];
  readonly lines: readonly Line[];
  readonly hadHiddenText: boolean;
}

interface Context {
  readonly appearance: Appearance;
  readonly isQuoted: boolean;
  readonly isSignature: boolean;
  readonly keepsSpacing: boolean;
  /** Paragraphs inside a table cell do not end the row's line. */
  readonly isInDataCell: boolean;
}

const BLOCKS = new Set(
  "address article aside blockquote caption center dd div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section table tr ul".split(
    " ",
  ),
);

/** The marks that mail programs put on an element that holds history, or on the one where history starts. */
const HOLDS_HISTORY =
  /gmail_quote|gmail_attr|yahoo_quoted|protonmail_quote|moz-forward-container|zmail_extra|olk_src_body_section|mail-editor-reference-message/i;
const STARTS_HISTORY = /divrplyfwdmsg|stopspelling/i;
/** The indent buttons of Gmail, Apple Mail and Outlook on the web make a blockquote too. */
const INDENTED =
  /^margin: ?0(?:px)? 0(?:px)? 0(?:px)? 40px; ?border: ?(?:medium|none)|^margin-top: ?0(?:px)?; ?margin-bottom: ?0(?:px)?;?$/;
const MAILTO = /^\s*mailto:([^?]{1,320})(?:\?|$)/i;

/** The lines that a reader of an HTML mail sees. Nothing is fetched, and no link's target is kept but an address. */
export function render(html: string): Rendering {
  const { nodes, sheets } = parse(html);
  const sheet = stylesheet(sheets);
  const page = lineWriter();
  const images: Rendering["images"][number][] = [];
  let hadHiddenText = false;
  let isPastHistoryStart = false;

  function visit(node: ChildNode, context: Context): void {
    if (isTag(node)) visitElement(node, context);
    else if (!isText(node)) return;
    else if (context.appearance.isLegible) {
      const text = context.keepsSpacing ? node.data : node.data.replace(/[ \t\r\n\f]+/g, " ");
      page.write(visibleCharacters(text), context.isQuoted || isPastHistoryStart);
    } else {
      hadHiddenText ||= /\S/.test(node.data);
      page.write(" ", context.isQuoted);
    }
  }

  function visitElement(element: Element, outer: Context): void {
    const { name, attribs, children } = element;
    const appearance = appearanceOf(element, sheet(element), outer.appearance);
    isPastHistoryStart ||= STARTS_HISTORY.test(attribs.id ?? "");
    if (appearance === undefined) {
      hadHiddenText ||= name !== "style" && name !== "title" && /\S/.test(textContent(element));
      return;
    }
    const isCell = name === "td" || name === "th";
    const context = {
      appearance,
      isQuoted: outer.isQuoted || holdsHistory(element),
      isSignature: outer.isSignature || /signature/i.test(`${attribs.class} ${attribs.id}`),
      keepsSpacing: outer.keepsSpacing || name === "pre" || /white-space: ?pre/.test(attribs.style ?? ""),
      isInDataCell: isCell ? holdsOneLine(element) : outer.isInDataCell && name !== "table",
    };
    const isBlock = (BLOCKS.has(name) && !context.isInDataCell) || context.isQuoted !== outer.isQuoted;

    if (name === "br") page.write("\n", context.isQuoted || isPastHistoryStart);
    if (isBlock) page.endLine();
    if (isCell) page.startCell();
    const contentId = name === "img" ? /^\s*cid:(.+)/i.exec(attribs.src ?? "")?.[1] : undefined;
    if (contentId !== undefined) {
      const size = (side: string): number | undefined =>
        Number(attribs[side]?.replace("px", "")) || undefined;
      const place = {
        line: page.placeImage(),
        isQuoted: context.isQuoted || isPastHistoryStart,
        isSignature: context.isSignature,
      };
      images.push({ contentId, width: size("width"), height: size("height"), ...place });
    }
    const address = name === "a" ? addressIn(MAILTO.exec(attribs.href ?? "")?.[1] ?? "") : undefined;
    if (address !== undefined) page.startLabel();
    for (const child of children) visit(child, context);
    if (address !== undefined && isHonestLabel(page.endLabel())) {
      page.write(` <${address}>`, context.isQuoted || isPastHistoryStart);
    }
    if (isBlock) page.endLine();
  }

  const top = {
    appearance: PAGE,
    isQuoted: false,
    isSignature: false,
    keepsSpacing: false,
    isInDataCell: false,
  };
  for (const node of nodes) visit(node, top);
  return { lines: page.finish(), images, hadHiddenText };
}

function holdsHistory({ name, attribs, children }: Element): boolean {
  if (attribs.type === "cite" || attribs.name === "quote") return true;
  const isMarked = HOLDS_HISTORY.test(`${attribs.class} ${attribs.id}`);
  if (name === "blockquote") return isMarked || !INDENTED.test(attribs.style ?? "");
  // Gmail keeps answers written between quoted passages inside the same wrapper.
  const wrapsPassages = /gmail_quote/.test(attribs.class ?? "") && children.some(isGmailPassage);
  return isMarked && !wrapsPassages;
}

function isGmailPassage(node: ChildNode): boolean {
  return isTag(node) && node.name === "blockquote" && /gmail_quote/.test(node.attribs.class ?? "");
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
