import type { Attachment } from "../message.ts";
import type { Content, DocumentFormat, Doubt, Hazard } from "./content.ts";
import { safeName, splitName } from "./file-names.ts";

export const LARGEST_FILE_BYTES = 50 * 1024 * 1024;
export const MOST_FILES = 25;
/** Exchange reports the size of the whole attachment, which is somewhat more than its content. */
const ATTACHMENT_OVERHEAD_BYTES = 1024 * 1024;

type Objection = Hazard | Doubt | "link" | "mismatch" | "too_large" | "too_many" | "maybe_stored";

export type FileVerdict =
  | { readonly verdict: "accept" }
  | {
      readonly verdict: "reject" | "review";
      readonly code: Objection;
      /** For the sender, to follow the file's name. */
      readonly reason: string;
    };

const OBJECTIONS: Record<Objection, readonly ["reject" | "review", string]> = {
  maybe_stored: ["review", "the folder may have this file already, so a person will compare the two"],
  audio: ["reject", "audio files are not accepted"],
  video: ["reject", "video files are not accepted"],
  archive: ["reject", "archives are not accepted; please attach the documents themselves"],
  executable: ["reject", "programs are not accepted"],
  script: ["reject", "scripts are not accepted"],
  macros: ["reject", "files that can hold macros are not accepted; please send a copy saved without them"],
  encrypted: ["reject", "it is encrypted or password-protected; please send an unprotected copy"],
  empty: ["review", "the file is empty"],
  web_page: ["review", "web pages and SVG images need a person to check them"],
  message: ["review", "attached messages need a person to check them"],
  embedded_file: ["review", "it carries another file that could run, so a person needs to check it"],
  unreadable: ["review", "it could not be read, so a person needs to check it"],
  unknown_type: ["review", "this type of file needs a person to check it"],
  link: ["reject", "links to cloud files are not followed; please attach the file itself"],
  mismatch: ["review", "its content does not match its name, so a person needs to check it"],
  too_large: ["review", "it is larger than 50 MiB, so a person needs to handle it"],
  too_many: ["review", `the message has more than ${MOST_FILES} files, so a person needs to handle them`],
};

const EXTENSIONS: Record<DocumentFormat | Hazard | "web_page" | "message", string> = {
  text: "csv tsv json jsonld yaml yml xml xsd ttl rdf owl nt nq trig txt md drawio sql ddl graphql proto",
  pdf: "pdf",
  rtf: "rtf",
  png: "png",
  jpg: "jpg jpeg",
  gif: "gif",
  doc: "doc",
  xls: "xls",
  ppt: "ppt",
  docx: "docx",
  xlsx: "xlsx",
  pptx: "pptx",
  vsdx: "vsdx",
  odt: "odt",
  ods: "ods",
  odp: "odp",
  audio: "aac aif aiff amr flac m4a mid midi mp3 oga ogg opus wav wma",
  video: "3gp avi flv m4v mkv mov mp4 mpeg mpg ogv webm wmv",
  archive: "7z ace arj bz2 cab cpio gz img iso lz lzh rar tar tbz2 tgz txz vhd vhdx xz z zip zipx zst",
  executable:
    "apk app appx class com cpl deb dll dmg exe jar lnk msi msix msp pif pkg rpm scr so sys wasm xll",
  script:
    "applescript bash bat cjs cmd command hta js jse mjs php pl ps1 psm1 py rb reg scf sct sh vb vbe vbs wsf wsh zsh",
  macros: "docm dotm potm ppa ppam ppsm pptm sldm vsdm vssm vstm xla xlam xlm xlsb xlsm xltm",
  encrypted: "gpg pfile pgp rpmsg",
  web_page: "htm html mht mhtml svg svgz xhtml",
  message: "eml msg",
};

const TYPE_BY_EXTENSION = new Map<string, string>(
  Object.entries(EXTENSIONS).flatMap(([namedType, extensions]) =>
    extensions.split(" ").map((extension) => [`.${extension}`, namedType] as const),
  ),
);

/** Defender's Dynamic Delivery shows this in place of a mail's files until it has scanned them. */
export function isScanPlaceholder({ name }: Pick<Attachment, "name">): boolean {
  return /^(?:ATP|Safe Attachments) scan in progress(?:\.eml|\.msg)?$/i.test(name);
}

/**
 * The verdict where the listing is enough for one, so that the file need not be fetched. `fileCount` is the
 * number of the message's attachments that are not passed over.
 */
export function verdictFromListing(
  { name, size, kind }: Pick<Attachment, "name" | "size" | "kind">,
  fileCount: number,
): FileVerdict | undefined {
  if (kind !== "file") return objection(kind);
  const namedType = typeByName(name);
  if (isObjection(namedType)) return objection(namedType);
  if (fileCount > MOST_FILES) return objection("too_many");
  return size > LARGEST_FILE_BYTES + ATTACHMENT_OVERHEAD_BYTES ? objection("too_large") : undefined;
}

/** `size` is the length of the content itself. A file is accepted only when its name and its content agree. */
export function verdictOf(name: string, size: number, content: Content): FileVerdict {
  const namedType = typeByName(name);
  if (isHazard(content)) return objection(content);
  if (isHazard(namedType)) return objection(namedType);
  if (size > LARGEST_FILE_BYTES) return objection("too_large");
  if (isObjection(namedType)) return objection(namedType);
  if (content === "unknown_type") return objection("mismatch");
  if (isObjection(content)) return objection(content);
  return namedType === content ? { verdict: "accept" } : objection("mismatch");
}

/** Whether a file carried inside a document is, by its name, something that runs. */
export function isRunnable(name: string): boolean {
  return ["executable", "script", "macros"].includes(typeByName(name));
}

/** Read from the name the file would be stored under, so that `run.exe.` cannot pass for something else. */
function typeByName(name: string): string {
  return TYPE_BY_EXTENSION.get(splitName(safeName(name)).extension.toLowerCase()) ?? "unknown_type";
}

function isObjection(finding: string): finding is Objection {
  return Object.hasOwn(OBJECTIONS, finding);
}

function isHazard(finding: string): finding is Hazard {
  return isObjection(finding) && OBJECTIONS[finding][0] === "reject";
}

export function objection(code: Objection): Exclude<FileVerdict, { verdict: "accept" }> {
  const [verdict, reason] = OBJECTIONS[code];
  return { verdict, code, reason };
}
