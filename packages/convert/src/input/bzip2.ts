/**
 * Decompresses bzip2 a block at a time. The library's stream cannot be paused, and fifty bytes can expand to 46 MB, so a
 * small file could fill the memory before any limit applied. Its block decoder is therefore called directly.
 */
import { createRequire } from "node:module";
import { ByteBuffer } from "../bytes.ts";
import { FileError } from "../errors.ts";
import { badCompression, DECOMPRESSED_CHUNK_BYTES, type Progress } from "./codec.ts";

/** Returns the next bits as a number. Given null, it moves to the start of a byte. */
type ReadBits = (count: number | null) => number;

interface BlockDecoder {
  /** Reads the header of a stream, and returns the size of its blocks in units of 100,000. */
  header(bits: ReadBits): number;
  /** Checks and decodes one block. Returns the stream's checksum so far, or null at the stream's end. */
  decompress(bits: ReadBits, write: (byte: number) => void, work: Int32Array, size: number, crc: number): number | null;
}

/** The decoder cannot wait for input, so it is given more than any block needs: 900,000 symbols of 20 bits each. */
const MAX_BLOCK_BYTES = 2_400_000;

/** Reads every stream of the file, as pbzip2 and `cat` make several. Only zero padding may follow the last. */
export async function* decompressBzip2(
  chunks: AsyncIterable<Uint8Array>,
  progress: Progress,
): AsyncGenerator<Uint8Array> {
  const decoder = createRequire(import.meta.url)("unbzip2-stream/lib/bzip2.js") as BlockDecoder;
  const [input, output, work] = [new BitReader(), new ByteBuffer(), new Int32Array(900_000)];
  /** The stream's checksum is null between streams. */
  let crc = null as number | null;
  let [blockSize, length, isPadding] = [0, 0, false];
  const write = (byte: number): void => {
    if (length === output.bytes.length) output.reserve(length, length);
    output.bytes[length++] = byte;
  };

  function readPart(): void {
    if (crc !== null) crc = decoder.decompress(input.read, write, work, blockSize, crc);
    else if (isPadding || (progress.stored > 0 && input.nextByte === 0)) {
      isPadding = true;
      if (input.read(8) !== 0) throw badCompression("bzip2", "other bytes follow its end");
    } else [blockSize, crc] = [100_000 * decoder.header(input.read), 0];
  }

  function* readWhile(hasEnough: () => boolean): Generator<Uint8Array> {
    while (hasEnough()) {
      length = 0;
      try {
        readPart();
      } catch (error) {
        // The library's own messages do not say what is wrong.
        if (error instanceof FileError) throw error;
        throw badCompression("bzip2", crc === null ? "a stream has no header" : "a block is invalid");
      }
      progress.stored = input.used;
      for (let at = 0; at < length; at += DECOMPRESSED_CHUNK_BYTES)
        yield output.bytes.subarray(at, Math.min(length, at + DECOMPRESSED_CHUNK_BYTES));
    }
  }

  for await (const chunk of chunks) {
    input.append(chunk);
    yield* readWhile(() => input.available > MAX_BLOCK_BYTES);
  }
  yield* readWhile(() => input.available > 0 || crc !== null);
}

/** The compressed bytes that have arrived, read as bits from the most significant. */
class BitReader {
  readonly #buffer = new ByteBuffer();
  #offset = 0;
  #at = 0;
  #end = 0;
  /** How many bits of the byte at `#at` have been read. */
  #bit = 0;

  get used(): number {
    return this.#offset + this.#at;
  }

  get available(): number {
    return this.#end - this.#at;
  }

  get nextByte(): number {
    return this.#buffer.bytes[this.#at]!;
  }

  append(chunk: Uint8Array): void {
    if (this.#at > this.available) {
      this.#buffer.bytes.copyWithin(0, this.#at, this.#end);
      [this.#offset, this.#end, this.#at] = [this.used, this.available, 0];
    }
    this.#buffer.reserve(this.#end + chunk.length, this.#end);
    this.#buffer.bytes.set(chunk, this.#end);
    this.#end += chunk.length;
  }

  readonly read: ReadBits = (count) => {
    let value = 0;
    for (let left = count ?? -this.#bit & 7; left > 0; ) {
      if (this.#at === this.#end) throw badCompression("bzip2", "unexpected end of file");
      const taken = Math.min(left, 8 - this.#bit);
      this.#bit += taken;
      value = (value << taken) | ((this.nextByte >> (8 - this.#bit)) & ((1 << taken) - 1));
      this.#at += this.#bit >> 3;
      this.#bit &= 7;
      left -= taken;
    }
    return value;
  };
}
