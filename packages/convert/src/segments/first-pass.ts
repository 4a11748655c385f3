import { appendFileSync, closeSync, existsSync, openSync, readSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import type { ReadBytes } from "#parquet";
import { noteGarbage } from "../garbage.ts";
import type { SegmentedFile, SegmentResult, SpareThreads } from "./segment.ts";

/** What the reader of a file needs in order to cut it into segments. */
export interface Segmenting {
  readonly file: Omit<SegmentedFile, "head">;
  readonly spareThreads: SpareThreads | undefined;
  /** Null unless keys or references may call for a second pass. */
  readonly firstPass: FirstPass | null;
}

export interface KeptSegment {
  /** The number of its first record in the file. */
  readonly firstRecord: number;
  /** Its row groups are in the first pass's Parquet files, which `readers` read. */
  readonly result: SegmentResult;
  readonly readers: readonly ReadBytes[];
}

/**
 * Remembers what the first pass made of each segment. A second pass then converts only the segments in which keys or
 * references rule out a record, and copies the others' row groups. The results wait in scratch, so memory stays flat.
 */
export class FirstPass {
  isComplete = false;
  readonly #path: string;
  /** Where each segment's record is in the scratch file, by the file's number in the pass and the segment's offset. */
  readonly #index = new Map<string, [start: number, end: number]>();
  readonly #outputs = new Set<string>();
  readonly #descriptors = new Map<string, number>();
  #file = 0;
  #size = 0;

  constructor(scratch: string) {
    this.#path = join(scratch, "segments");
  }

  /** Both passes read the same files in the same order. */
  beginFile(): void {
    this.#file++;
  }

  /** `paths` are those of the Parquet files that hold the row groups. It does nothing in the second pass. */
  keep(offset: number, firstRecord: number, result: SegmentResult, paths: readonly string[]): void {
    if (this.isComplete) return;
    const bytes = serialize({ firstRecord, result, paths });
    appendFileSync(this.#path, bytes);
    this.#index.set(`${this.#file} ${offset}`, [this.#size, (this.#size += bytes.length)]);
    for (const path of paths) this.#outputs.add(path);
  }

  /** Moves the first pass's Parquet files, which must be closed, out of the way of the second. */
  complete(): void {
    for (const path of this.#outputs) if (existsSync(path)) renameSync(path, setAside(path));
    this.isComplete = true;
    this.#file = 0;
  }

  find(offset: number): KeptSegment | undefined {
    const range = this.#index.get(`${this.#file} ${offset}`);
    if (!range) return undefined;
    const { paths, ...kept } = deserialize(this.#read(this.#path, ...range)) as KeptSegment & { paths: string[] };
    return { ...kept, readers: paths.map((path) => (start, end) => this.#read(setAside(path), start, end)) };
  }

  close(): void {
    for (const descriptor of this.#descriptors.values()) closeSync(descriptor);
    if (this.#size > 0)
      for (const path of [this.#path, ...[...this.#outputs].map(setAside)]) rmSync(path, { force: true });
  }

  #read(path: string, start: number, end: number): Buffer {
    if (!this.#descriptors.has(path)) this.#descriptors.set(path, openSync(path, "r"));
    const bytes = Buffer.allocUnsafe(end - start);
    noteGarbage(bytes.length);
    if (readSync(this.#descriptors.get(path)!, bytes, 0, bytes.length, start) === bytes.length) return bytes;
    throw new Error(`${path} is cut short`);
  }
}

function setAside(path: string): string {
  return `${path}.first`;
}
