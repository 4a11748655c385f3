// Lists a zip's members. No CRC covers the directory, and damage to it could hide a member, so it is checked against
// the members' own headers.
import { isUtf8 } from "node:buffer";
import { callbackify } from "node:util";
import type * as Yauzl from "yauzl";
import type { RangeReader } from "../conversion.ts";
import { FileError, limitExceeded } from "../errors.ts";

/** As long as a key in S3. */
const MAX_NAME_BYTES = 1024;
const END_SIGNATURE = "PK\x05\x06";
const ENTRY_SIGNATURE = "PK\x01\x02";
const END_RECORD_BYTES = 22;
/** Zip64 puts two more records between the directory and the end record. */
const ZIP64_END_BYTES = 76;
const MAX_COMMENT_BYTES = 0xffff;
const UTF8_FLAG = 0x800;
const UNIX_LINK_MODE = 0xa;
/** Zero, LF, CR, Ctrl-Z and space. */
const PADDING = new Set([0, 0x0a, 0x0d, 0x1a, 0x20]);

export interface ZipEntry {
  /** With `/` between folders. It is the sender's text, so it may have `..` or control characters. */
  readonly name: string;
  readonly size: number;
  /** Where the member's compressed bytes are in the zip. */
  readonly start: number;
  readonly storedSize: number;
  readonly crc: number;
  readonly method: number;
  readonly isEncrypted: boolean;
  /** The bytes of a symbolic link are only its target's name. */
  readonly isLink: boolean;
}

type ReadCallback = (error: Error | null, bytesRead?: number) => void;

export function damagedZip(cause: string): FileError {
  return new FileError("bad_compression", `The zip is damaged or cut short, or is not a zip at all (${cause}).`);
}

export async function readZipDirectory(file: RangeReader, maxMembers: number): Promise<ZipEntry[]> {
  const yauzl = await import("yauzl");
  const size = await sizeWithoutPadding(file);
  // yauzl passes on the reader's errors among its own, and those are not the zip's fault.
  let readFailure: unknown;
  const read = (start: number, end: number): Promise<Uint8Array> =>
    file.read(Math.min(start, size), Math.min(end, size)).catch((error: unknown) => {
      throw (readFailure = error);
    });
  class Reader extends yauzl.RandomAccessReader {
    override read(buffer: Buffer, offset: number, length: number, at: number, done: ReadCallback): void {
      callbackify(async () => Buffer.from(await read(at, at + length)).copy(buffer, offset))(done);
    }
  }
  try {
    const zip = await yauzl.fromRandomAccessReaderPromise(new Reader(), size, {
      autoClose: false,
      decodeStrings: false,
    });
    if (zip.entryCount > maxMembers) throw limitExceeded("The zip has too many members", "members", maxMembers);
    const entries: ZipEntry[] = [];
    const spans: [start: number, end: number][] = [];
    for await (const entry of zip.eachEntry()) {
      if (entry.fileNameLength > MAX_NAME_BYTES) throw damagedZip(`a name has over ${MAX_NAME_BYTES} bytes`);
      const { fileName, fileDataStart: start } = await zip.readLocalFileHeaderPromise(entry);
      if (!fileName.equals(entry.fileNameRaw)) throw damagedZip("a member is listed under another name than its own");
      spans.push([entry.relativeOffsetOfLocalHeader, start + entry.compressedSize]);
      // Many writers use UTF-8 without setting the flag. Any other name is read as code page 437, as the format says.
      const name = yauzl.getFileNameLowLevel(isUtf8(fileName) ? UTF8_FLAG : 0, fileName, entry.extraFields, false);
      if (!name.endsWith("/") || entry.uncompressedSize > 0) entries.push(toZipEntry(entry, name, start));
    }
    const end = Number(zip.readEntryCursor);
    const after = latin1(await read(end, end + ZIP64_END_BYTES + END_SIGNATURE.length));
    // Some writers let the count wrap round at 65,536.
    if (after.startsWith(ENTRY_SIGNATURE)) throw damagedZip("it has more members than it counts");
    // If two zips of one layout are joined, the second one's end record leads to the first one's directory.
    const isFollowed = size - end > ZIP64_END_BYTES + END_RECORD_BYTES + zip.comment.length;
    if (isFollowed && after.includes(END_SIGNATURE)) throw damagedZip("another zip is joined to its end");
    spans.sort(([a], [b]) => a - b);
    if (spans.some(([, end], index) => end > (spans[index + 1]?.[0] ?? size))) throw damagedZip("its members overlap");
    return entries;
  } catch (error) {
    if (error instanceof FileError || error === readFailure) throw error;
    const { message } = error as Error;
    throw damagedZip(message.startsWith("End of central") ? "it does not end in a list of its members" : message);
  }
}

function toZipEntry(entry: Yauzl.Entry, name: string, start: number): ZipEntry {
  return {
    name,
    size: entry.uncompressedSize,
    start,
    storedSize: entry.compressedSize,
    crc: entry.crc32,
    method: entry.compressionMethod,
    isEncrypted: entry.isEncrypted(),
    isLink: entry.externalFileAttributes >>> 28 === UNIX_LINK_MODE,
  };
}

/** bsdtar and mainframe transfers fill the last block, and a script that serves a zip may add a line end. */
async function sizeWithoutPadding({ size, read }: RangeReader): Promise<number> {
  const start = Math.max(0, size - END_RECORD_BYTES - MAX_COMMENT_BYTES);
  const tail = Buffer.from(await read(start, size));
  const record = tail.lastIndexOf(END_SIGNATURE, -END_RECORD_BYTES, "latin1");
  if (record < 0) return size;
  const end = record + END_RECORD_BYTES + tail.readUInt16LE(record + END_RECORD_BYTES - 2);
  return end < tail.length && tail.subarray(end).every((byte) => PADDING.has(byte)) ? start + end : size;
}

function latin1(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString("latin1");
}
