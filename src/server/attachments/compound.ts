import cfb from "cfb";
import type { Content } from "../../../domain/inbox/attachments/content.ts";
import { isRunnable } from "../../../domain/inbox/attachments/verdict.ts";

// Compound files hold legacy Office documents, Outlook messages, installers, and newer documents once encrypted.
// The record layouts are those of [MS-DOC], [MS-XLS], [MS-PPT] and [MS-OLEDS].

const SIGNATURE = "d0cf11e0a1b11ae1";
const INSTALLER_CLASS = /^8[246]100c0000000000c000000000000046$/;
const ENCRYPTION_STREAM = /^(?:encryptedpackage|encryptioninfo|encryptedsummary|.?drmcontent)$/;
const MACRO_STORAGE = /^(?:vba|_vba_project(?:_cur)?)$/;

const WORD = { magicMask: 0xff00, magic: 0xa500, flagsAt: 10, encrypted: 0x0100 };
const EXCEL = { filePass: 0x002f, boundSheet: 0x0085, endOfGlobals: 0x000a, macroSheetTypes: [1, 6] };
const POWERPOINT = { tokenAt: 12, encryptedToken: 0xf3d1c4df, container: 0xf, vbaInfo: 0x0400 };

export function isCompound(bytes: Buffer): boolean {
  return bytes.toString("hex", 0, 8) === SIGNATURE;
}

export function compoundContent(bytes: Buffer): Content {
  const { FileIndex, FullPaths } = cfb.parse(bytes);
  const entries = FileIndex.map((entry, index) => ({
    name: entry.name.toLowerCase(),
    isTopLevel: FullPaths[index]?.split("/").length === 2,
    read: () => Buffer.from(entry.content ?? []),
  }));
  const stream = (name: string): Buffer | undefined =>
    entries.find((entry) => entry.isTopLevel && entry.name === name)?.read();

  if (INSTALLER_CLASS.test(FileIndex[0]?.clsid ?? "")) return "executable";
  if (entries.some(({ name }) => ENCRYPTION_STREAM.test(name))) return "encrypted";
  if (entries.some(({ name }) => MACRO_STORAGE.test(name))) return "macros";
  if (stream("__properties_version1.0")) return "message";

  const [word, workbook, slides] = [
    stream("worddocument"),
    stream("workbook") ?? stream("book"),
    stream("powerpoint document"),
  ];
  // Each program reads only its own stream, so a file with several is judged on all of them.
  const found = [
    word && wordContent(word),
    workbook && excelContent(workbook),
    slides && powerPointContent(slides, stream("current user")),
  ].filter((content) => content !== undefined);
  const hazard = found.find((content) => content === "encrypted" || content === "macros");
  if (hazard) return hazard;
  if (entries.some(({ name, read }) => name === "\x01ole10native" && isRunnable(packagedName(read()))))
    return "embedded_file";
  return found[0] ?? "unknown_type";
}

/** A packaged file's stream holds its size, two bytes of flags, a label and then the path it came from. */
function packagedName(stream: Buffer): string {
  return stream.toString("latin1", 6, 1024).split("\0")[1] ?? "";
}

function wordContent(stream: Buffer): Content {
  if ((stream.readUInt16LE(0) & WORD.magicMask) !== WORD.magic) return "unreadable";
  return stream.readUInt16LE(WORD.flagsAt) & WORD.encrypted ? "encrypted" : "doc";
}

/** Excel 4 macros have no storage of their own: they are sheets of a special type. */
function excelContent(stream: Buffer): Content {
  for (let at = 0; at + 4 <= stream.length; at += 4 + stream.readUInt16LE(at + 2)) {
    const type = stream.readUInt16LE(at);
    if (type === EXCEL.filePass) return "encrypted";
    if (type === EXCEL.boundSheet && EXCEL.macroSheetTypes.includes(stream.readUInt8(at + 9)))
      return "macros";
    if (type === EXCEL.endOfGlobals) return "xls";
  }
  return "unreadable";
}

/** PowerPoint keeps its macros inside the document's stream, and says so in one record. */
function powerPointContent(stream: Buffer, currentUser: Buffer | undefined): Content {
  const hasToken = currentUser !== undefined && currentUser.length >= POWERPOINT.tokenAt + 4;
  if (hasToken && currentUser.readUInt32LE(POWERPOINT.tokenAt) === POWERPOINT.encryptedToken)
    return "encrypted";
  for (let at = 0; at + 16 <= stream.length; ) {
    if (stream.readUInt16LE(at + 2) === POWERPOINT.vbaInfo && stream.readUInt32LE(at + 12) !== 0)
      return "macros";
    const isContainer = (stream.readUInt8(at) & 0xf) === POWERPOINT.container;
    at += 8 + (isContainer ? 0 : stream.readUInt32LE(at + 4));
  }
  return "ppt";
}
