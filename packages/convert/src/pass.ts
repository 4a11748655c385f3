import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { type Format, formatOf, formatOfFix, isBatched, type Table } from "#contract";
import type { KeyConstraints } from "./checks/keys.ts";
import { Tally } from "./checks/tally.ts";
import {
  type Accepted,
  type ConversionRequest,
  type CsvDialect,
  type FileLayout,
  FIXED_LOAD_KEY,
  type FormatLayout,
  type InputFile,
  LAYOUTS_KEY,
  type MemoryBounds,
} from "./conversion.ts";
import { FileError } from "./errors.ts";
import { FORMATS, LINE_SCANNERS } from "./formats/registry.ts";
import { HashedPayload, type PayloadDigest } from "./input/payload.ts";
import { AuditWriter } from "./output/audit.ts";
import { OutputTable } from "./output/table.ts";
import { Recorder } from "./records/recorder.ts";
import { FixMarks } from "./rejects/fix-marks.ts";
import type { Segmenting } from "./segments/first-pass.ts";

/** One file of the source, and the tables that it fills. The file of an optional table may be absent. */
interface SourcePart {
  file: InputFile | undefined;
  readonly tables: OutputTable[];
  loadedRecords: number;
  layout?: FormatLayout;
  dialect?: CsvDialect | undefined;
}

/** Reads all the files of a source once, into Parquet files in scratch. */
export class Pass {
  readonly tally: Tally;
  /** Null unless the source is a file of fixed rejects. */
  readonly marks: FixMarks | null;
  /** The error that stopped records from being read, if there was one. */
  error: FileError | null = null;
  readonly #request: ConversionRequest;
  readonly #bounds: MemoryBounds;
  readonly #constraints: KeyConstraints;
  readonly #segmenting: Omit<Segmenting, "file">;
  readonly #audit: AuditWriter;
  readonly #parts: SourcePart[] = [];

  constructor(
    request: ConversionRequest,
    bounds: MemoryBounds,
    constraints: KeyConstraints,
    segmenting: Omit<Segmenting, "file">,
  ) {
    const { contract, files, scratch, fix } = request;
    this.#request = request;
    this.#bounds = bounds;
    this.#constraints = constraints;
    this.#segmenting = segmenting;
    this.tally = new Tally(contract, request.maxBad ?? contract.maxBad, fix !== undefined);
    this.marks = fix ? new FixMarks({ load: fix.load, table: files[0]!.table ?? null }) : null;
    this.#audit = new AuditWriter(join(scratch, "_audit.parquet"), request);
    for (const spec of contract.tables) {
      const parent = this.#tables.find((table) => table.spec.name === spec.nested?.parent);
      const table = new OutputTable(spec, parent ?? null, request);
      const file = files.find((file) => (file.table ?? spec.name) === spec.name);
      if (parent) this.#parts.find(({ tables }) => tables.includes(parent))!.tables.push(table);
      else this.#parts.push({ file, tables: [table], loadedRecords: 0 });
    }
    const fileTables = isBatched(contract) ? this.#parts.map(({ tables }) => tables[0]!.spec.name) : [undefined];
    if (!fix || fileTables.some((name) => name === files[0]!.table)) return;
    // No table takes the file, but it must still be hashed.
    for (const [index, part] of this.#parts.entries()) part.file = index === 0 ? files[0] : undefined;
    const summary = "The file's marks do not name a table that has a file under this contract.";
    const detail = "Deliver it to the dataset that it came from, or export the rejects again.";
    this.error = new FileError("bad_rejects", summary, { detail, file: files[0]!.name });
  }

  get layouts(): FileLayout[] {
    return this.#parts.map(({ tables, layout = null }) => ({ tables: tables.map(({ spec }) => spec.name), layout }));
  }

  get firstFileTables(): Table[] {
    return this.#parts.find(({ file }) => file)!.tables.map(({ spec }) => spec);
  }

  get #tables(): OutputTable[] {
    return this.#parts.flatMap(({ tables }) => tables);
  }

  /**
   * Reads every file, and adds any that `digests` lacks. A refused source is still hashed to its end, because its
   * load may already exist. Only an exceeded limit or broken compression stops the hashing, and those errors are
   * thrown.
   */
  async read(digests: Map<InputFile, PayloadDigest>): Promise<void> {
    for (const part of this.#parts) {
      const { file } = part;
      if (!file) continue;
      const named = (error: FileError): FileError => error.inFile(file.name, this.#parts.length > 1);
      const payload = new HashedPayload(file, this.#request.contract, !digests.has(file));
      try {
        if (!this.error) {
          await this.#readRecords(part, file, payload).catch((error: unknown) => {
            if (!(error instanceof FileError) || ["limit_exceeded", "bad_compression"].includes(error.code))
              throw error;
            this.error = error.code === "too_many_bad_records" ? error : named(error);
          });
        }
        if (!digests.has(file)) digests.set(file, await payload.readDigest());
      } catch (error) {
        throw error instanceof FileError ? named(error) : error;
      } finally {
        await payload.close();
      }
    }
  }

  /** Completes the Parquet files. */
  finish(digests: ReadonlyMap<InputFile, PayloadDigest>): Omit<Accepted, "status" | "hashes" | "sizes"> {
    const written = this.#parts.flatMap(({ file, tables, loadedRecords }) => {
      // A table with no file has no row that could carry a hash.
      const hash = file ? digests.get(file)!.sha256 : "0".repeat(64);
      return tables.map((table) => [table.spec.name, table.finish(hash, table.parent ? table.rows : loadedRecords)]);
    });
    const { fix } = this.#request;
    const footer = { [LAYOUTS_KEY]: JSON.stringify(this.layouts), ...(fix && { [FIXED_LOAD_KEY]: fix.load }) };
    return {
      counts: this.tally.counts,
      isRejectsFile: this.tally.isRejectsFile,
      unknownFields: [...this.tally.unknownFields],
      unjudgedTotals: [...this.tally.unjudgedTotals],
      problemKinds: [...this.tally.problemKinds.values()],
      tables: Object.fromEntries(written),
      audit: this.#audit.finish(footer),
      dialect: this.#parts.find(({ dialect }) => dialect)?.dialect ?? null,
    };
  }

  close(): void {
    for (const { file } of [this.#audit, ...this.#tables]) file.close();
  }

  async #readRecords(part: SourcePart, file: InputFile, payload: HashedPayload): Promise<void> {
    const { contract, captures, scratch } = this.#request;
    const format = (this.marks ? formatOfFix : formatOf)(contract, file.name);
    if (format === null) throw new Error(`${file.name} has no format that the contract reads`);
    const shared = { file, contract, bounds: this.#bounds, tally: this.tally };
    const constraints = this.#constraints.forFile(part.tables);
    const recorder = new Recorder(part.tables, { ...shared, audit: this.#audit, constraints, marks: this.marks });
    const setLayout = (layout: FormatLayout, dialect?: CsvDialect): void =>
      void Object.assign(part, { layout, dialect });
    const segmenting = this.#beginSegmenting(part, file.name, format);
    await FORMATS[format].read({ ...shared, payload, scratch, captures, recorder, setLayout, segmenting });
    // Rejects are only a few of a file's records, and a file that loads nothing has no nulls to doubt.
    const renamed = this.tally.renamedFields.takeError();
    if (renamed && recorder.loaded > 0 && !this.tally.isRejectsFile) throw renamed;
    part.loadedRecords = recorder.loaded;
    // The next file of a batch needs the memory.
    if (this.#parts.length > 1) for (const table of part.tables) table.flush();
  }

  /** The marks of fixed rejects must be read in sequence. */
  #beginSegmenting(part: SourcePart, name: string, format: Format): Segmenting | undefined {
    const { contract, captures, compression, writer, scratch, fix } = this.#request;
    if (fix || !LINE_SCANNERS[format]) return undefined;
    this.#segmenting.firstPass?.beginFile();
    const tables = part.tables.map(({ spec }) => spec.name);
    const rules = { contract, captures, maxBad: this.#request.maxBad ?? contract.maxBad, bounds: this.#bounds };
    const file = { id: randomUUID(), name, format, tables, ...rules, compression, writer, scratch };
    return { ...this.#segmenting, file };
  }
}
