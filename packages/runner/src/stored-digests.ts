/** Hashes a file's stored bytes as its conversion reads them, so the bytes that a checksum is compared with are those that load. */
import { createHash } from "node:crypto";
import type { Conversion, InputFile } from "#convert";

/** In hex. They are of the bytes before any decompression. */
export interface StoredDigests {
  readonly sha256?: string;
  readonly md5?: string;
}

/** For each file of a conversion, the digests to take, if any. */
export type DigestRequest = readonly (readonly (keyof StoredDigests)[] | undefined)[];

/** A file that has exceeded a limit gets no digests, since it is not read to its end. */
export type DigestedConversion = Conversion & { readonly digests?: readonly (StoredDigests | undefined)[] };

export async function withStoredDigests(
  files: readonly InputFile[],
  request: DigestRequest | undefined,
  convert: (files: readonly InputFile[]) => Promise<Conversion>,
): Promise<DigestedConversion> {
  if (!request?.some(Boolean)) return convert(files);
  const digests: (StoredDigests | undefined)[] = [];
  async function* hashed(chunks: AsyncIterable<Uint8Array>, index: number): AsyncGenerator<Uint8Array> {
    const hashes = request![index]!.map((name) => ({ name, hash: createHash(name) }));
    for await (const chunk of chunks) {
      for (const { hash } of hashes) hash.update(chunk);
      yield chunk;
    }
    digests[index] = Object.fromEntries(hashes.map(({ name, hash }) => [name, hash.digest("hex")]));
  }
  const lacksDigest = (index: number): boolean => request[index] !== undefined && digests[index] === undefined;
  const hashing = files.map((file, index) => ({
    ...file,
    async open() {
      const opened = await file.open();
      return lacksDigest(index) ? { ...opened, bytes: hashed(opened.bytes, index) } : opened;
    },
  }));

  const conversion = await convert(hashing);
  if (conversion.status === "refused" && conversion.error.code === "limit_exceeded") return conversion;
  // Broken compression stops a conversion early, and is just what a checksum explains. Every read sees the same version.
  for (const [index, file] of hashing.entries())
    if (lacksDigest(index)) for await (const _ of (await file.open()).bytes);
  return { ...conversion, digests };
}
