/**
 * Each time that a source is refused for its content, a quarantine record is written. It is never deleted: a receipt or
 * an `ignore` overrides it. The bad values are customers' data, so they go in a second object, under a prefix that can
 * have its own access policy and retention.
 */
import type { Counts, FileCode, FileLayout, FileProblem, RecordProblem } from "#convert";
import type { Abortable } from "#store";
import { OutputObjects } from "./layout.ts";
import { encodeRecord, readRecord, requireRecord } from "./record.ts";
import { keyHash, type Source } from "./source.ts";

export type RawValues = Pick<RecordProblem, "value" | "raw">;

/** The customers' data that belongs to a quarantine record. */
export interface QuarantinedValues {
  /** One item for each of the record's problems. */
  readonly values: readonly RawValues[];
  /** For a wrong control total, that total and the records' sum. */
  readonly sides?: string | undefined;
}

export interface QuarantineRecord {
  readonly source: Source;
  readonly version: number;
  readonly revision: number;
  readonly writer: string;
  readonly failed_at: string;
  /** Null when a limit or broken compression stopped the reading. */
  readonly load: string | null;
  readonly hashes: readonly string[] | null;
  /** Each file's size after decompression. Absent in a record of the first release. */
  readonly sizes?: readonly number[] | null;
  readonly error: FileProblem;
  readonly problems: readonly Omit<RecordProblem, keyof RawValues>[];
  /** How each file was laid out, which is needed to find a problem's cell in its record. */
  readonly layouts?: readonly FileLayout[];
  readonly counts: Counts | null;
}

/** The fields of a quarantine record's name, which a listing gives without reading the record. */
export interface QuarantineEntry {
  /** The record's key in the output. */
  readonly object: string;
  readonly version: number;
  readonly keyHash: string;
  readonly time: number;
  readonly sourceId: string;
  readonly failedAt: number;
  readonly revision: number;
  readonly code: FileCode;
}

const NAME = /\/v(\d+)\/([0-9a-f]{32})\/(-?\d+)\.([0-9a-f]{32})\.(\d+)\.r(\d+)\.([a-z_]+)\.json$/;

export function parseQuarantineName(object: string): QuarantineEntry | undefined {
  const field = NAME.exec(object);
  if (!field) return undefined;
  return {
    object,
    version: Number(field[1]),
    keyHash: field[2]!,
    time: Number(field[3]),
    sourceId: field[4]!,
    failedAt: Number(field[5]),
    revision: Number(field[6]),
    code: field[7] as FileCode,
  };
}

export class Quarantine extends OutputObjects {
  /** Lists a version's records, or only those of one key. One source's records come together, oldest first. */
  async *list(version: number, options: Abortable & { keyHash?: string } = {}): AsyncGenerator<QuarantineEntry> {
    const folder = options.keyHash === undefined ? "" : `${options.keyHash}/`;
    for await (const key of this.store.list(this.layout.records("quarantine", version) + folder, options)) {
      const entry = parseQuarantineName(key);
      if (entry) yield entry;
    }
  }

  read(entry: QuarantineEntry, options?: Abortable): Promise<QuarantineRecord> {
    return requireRecord<QuarantineRecord>(this.store, entry.object, options);
  }

  /** Undefined if the record has none, or they have been deleted. */
  readValues(entry: QuarantineEntry, options?: Abortable): Promise<QuarantinedValues | undefined> {
    const name = entry.object.slice(this.layout.records("quarantine").length);
    const key = this.layout.records("values") + name;
    return readRecord<QuarantinedValues>(this.store, key, options);
  }

  async create(
    record: QuarantineRecord,
    { values, sides }: QuarantinedValues,
    options?: Abortable,
  ): Promise<QuarantineEntry> {
    const { source, version, revision, failed_at, error } = record;
    const fields = [Math.floor(source.time), source.id, Date.parse(failed_at), `r${revision}`, error.code];
    const name = `${keyHash(source.key)}/${fields.join(".")}.json`;
    if (values.length > 0 || sides !== undefined) {
      await this.store.create(this.layout.records("values", version) + name, encodeRecord({ values, sides }), options);
    }
    const key = this.layout.records("quarantine", version) + name;
    await this.store.create(key, encodeRecord(record), options);
    return parseQuarantineName(key)!;
  }
}
