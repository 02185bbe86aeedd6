import type { Picture } from "../firewall/screen.ts";
import type { Attachment } from "../message.ts";

/**
 * Parts of a mail that nobody meant to send as a file. They are stored only when the agent names them, and they
 * keep no message pending or in review.
 */
export type PassedOverReason =
  | "small_picture"
  | "signature_picture"
  | "quoted_picture"
  | "digital_signature"
  | "contact_card"
  | "office_data"
  | "body_part";

export interface SortedAttachment extends Attachment {
  readonly passedOver: PassedOverReason | undefined;
}

/** Sizes in CSS pixels. */
const LARGEST_LOGO_SIDE = 200;
const TALLEST_STRIP = 100;
const LARGEST_BANNER = { width: 800, height: 350 };

/** Where the mail gives a picture no size, only its bytes are known without fetching it. */
const LARGEST_ICON_BYTES = 3 * 1024;
const LARGEST_UNSHOWN_LOGO_BYTES = 16 * 1024;
const LARGEST_TEXT_PART_BYTES = 8 * 1024;
const LARGEST_SIGNATURE_BYTES = 100 * 1024;

const DIGITAL_SIGNATURE = /^application\/(?:x-)?(?:(?:pkcs7|pgp)-signature|pgp-keys)\b/i;

/** `pictures` says where the message's body shows each of its images. */
export function sortAttachments(
  attachments: readonly Attachment[],
  pictures: readonly Picture[],
): SortedAttachment[] {
  const showings = new Map<string, Picture[]>();
  for (const picture of pictures) {
    const key = picture.contentId.toLowerCase();
    const list = showings.get(key) ?? [];
    list.push(picture);
    showings.set(key, list);
  }
  return attachments.map((attachment) => ({
    ...attachment,
    name: nameWithType(attachment),
    passedOver: reasonFor(attachment, showings.get(attachment.contentId?.toLowerCase() ?? "") ?? []),
  }));
}

/** A pasted picture or a scanned page often has no extension, and a file is stored only if its name says what it is. */
function nameWithType({ name, contentType }: Attachment): string {
  const type = /^(?:image|application)\/(png|jpeg|gif|pdf)\b/i.exec(contentType)?.[1];
  return type === undefined || /\.\w{2,5}[. ]*$/.test(name) ? name : `${name}.${type.toLowerCase()}`;
}

function reasonFor(attachment: Attachment, showings: readonly Picture[]): PassedOverReason | undefined {
  const { name, size, kind, contentType, isInline } = attachment;
  if (kind !== "file") return undefined;
  if (DIGITAL_SIGNATURE.test(contentType) || /^smime\.p7s$/i.test(name))
    return size <= LARGEST_SIGNATURE_BYTES ? "digital_signature" : undefined;
  if (/^text\/(?:x-)?vcard\b/i.test(contentType) || /\.vcf$/i.test(name)) return "contact_card";
  // Apple Mail splits the body around each file, and Exchange gives the later pieces these names.
  if (/^ATT\d{5}\.html?$/i.test(name) || (/^ATT\d{5}\.txt$/i.test(name) && size <= LARGEST_TEXT_PART_BYTES))
    return "body_part";
  // Outlook sends a pasted shape or chart as a picture, and again in Office's own formats.
  if (/^(?:oledata\.mso|image\d+\.[ew]mz)$/i.test(name)) return "office_data";

  if (!/^image\//i.test(contentType) && !/\.(?:png|jpe?g|gif)$/i.test(name)) return undefined;
  if (showings.length === 0)
    return isInline && size <= LARGEST_UNSHOWN_LOGO_BYTES ? "small_picture" : undefined;
  const reasons = showings.map((showing) => reasonForShowing(showing, size));
  return reasons.includes(undefined) ? undefined : reasons[0];
}

/** Wider than a portrait or a logo, and taller than a banner of that width. */
function isScreenShaped(width: number, height: number): boolean {
  return width > 2 * LARGEST_LOGO_SIDE && width < 2 * height;
}

function reasonForShowing({ place, width, height }: Picture, bytes: number): PassedOverReason | undefined {
  if (place === "history") return "quoted_picture";
  if (place === "signature") {
    // People also paste below their name.
    const isLarge =
      height === undefined
        ? (width ?? 0) > LARGEST_BANNER.width
        : Math.min(height, width ?? height) > LARGEST_BANNER.height || isScreenShaped(width ?? 0, height);
    return isLarge ? undefined : "signature_picture";
  }
  const isSmall =
    width === undefined && height === undefined
      ? bytes <= LARGEST_ICON_BYTES
      : (height !== undefined && height <= TALLEST_STRIP) ||
        Math.max(width ?? 0, height ?? 0) <= LARGEST_LOGO_SIDE;
  return isSmall ? "small_picture" : undefined;
}
