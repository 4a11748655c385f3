// Writes zips, including the unusual and the damaged ones that no tool would write.
import { crc32, deflateRawSync } from "node:zlib";

/** Little-endian fields, each as [bytes, value]. */
function fields(...list) {
  return Buffer.concat(
    list.map(([bytes, value]) => {
      const buffer = Buffer.alloc(8);
      buffer.writeBigUInt64LE(BigInt(value));
      return buffer.subarray(0, bytes);
    }),
  );
}

/**
 * `members` maps names to their text or bytes, or is a list of `{ name, content }`. An item of the list may also give
 * what its headers say: `method`, `stored` (the compressed bytes), `size`, `crc`, `flags`, `mode` and `offset`.
 * With `streamed`, sizes follow the data in a descriptor, as when a zip is written to a pipe.
 */
export function makeZip(members, { zip64 = false, streamed = false } = {}) {
  const list = Array.isArray(members) ? members : Object.entries(members).map(([name, content]) => ({ name, content }));
  const [body, directory] = [[], []];
  let at = 0;
  for (const member of list) {
    const [name, content] = [Buffer.from(member.name), Buffer.from(member.content ?? "")];
    const { method = 8, flags = 0, mode = 0o100644, size = content.length, crc = crc32(content), offset = at } = member;
    const stored = member.stored ?? (method === 0 ? content : deflateRawSync(content));
    const start = fields([2, zip64 ? 45 : 20], [2, flags | (streamed ? 8 : 0)], [2, method], [2, 0], [2, 0x21]);
    const sizes = fields([4, crc], [4, zip64 ? 0xffffffff : stored.length], [4, zip64 ? 0xffffffff : size]);
    const extra = zip64 ? fields([2, 1], [2, 24], [8, size], [8, stored.length], [8, offset]) : Buffer.alloc(0);
    const lengths = fields([2, name.length], [2, extra.length]);
    const local = [fields([4, 0x04034b50]), start, streamed ? Buffer.alloc(12) : sizes, lengths, name, extra, stored];
    if (streamed) local.push(fields([4, 0x08074b50], [4, crc], [zip64 ? 8 : 4, stored.length], [zip64 ? 8 : 4, size]));
    const place = fields([6, 0], [4, mode * 0x10000], [4, zip64 ? 0xffffffff : offset]);
    directory.push(Buffer.concat([fields([4, 0x02014b50], [2, 0x31e]), start, sizes, lengths, place, name, extra]));
    body.push(Buffer.concat(local));
    at += body.at(-1).length;
  }
  const listed = Buffer.concat(directory);
  const totals = (count, size) => fields([count, list.length], [count, list.length], [size, listed.length], [size, at]);
  const end64 = [fields([4, 0x06064b50], [8, 44], [2, 45], [2, 45], [8, 0]), totals(8, 8)];
  const locator = fields([4, 0x07064b50], [4, 0], [8, at + listed.length], [4, 1]);
  const end = [fields([4, 0x06054b50], [4, 0]), zip64 ? Buffer.alloc(12, 0xff) : totals(2, 4), fields([2, 0])];
  return Buffer.concat([...body, listed, ...(zip64 ? [...end64, locator] : []), ...end]);
}
