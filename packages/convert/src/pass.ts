import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { type Format, formatOf, isBatched, type Table } from "#contract";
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
  MEMBERS_KEY,
  type MemoryBounds,
} from "./conversion.ts";
import { FileError } from "./errors.ts";
import { FORMATS, LINE_SCANNERS } from "./formats/registry.ts";
import { HashedPayload, type PayloadDigest } from "./input/payload.ts";
import { AuditWriter } from "./output/audit.ts";
import { OutputTable } from "./output/table.ts";
import { Recorder } from "./records/recorder.ts";
import { readFormatOfFix } from "./rejects/first-reasons.ts";
import { FixMarks } from "./rejects/fix-marks.ts";
import type { Segmenting } from "./segments/first-pass.ts";
import { MemberLog } from "./zip/member-log.ts";

/** Some tables, and the file that fills them. An optional table may have none, and a zip may have several members. */
interface SourcePart {
  files: InputFile[];
  readonly tables: OutputTable[];
  loadedRecords: number;
  /** These two are those of the file that was read last. */
  recorder?: Recorder;
  layout?: FormatLayout | undefined;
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
  readonly #records = new Map<InputFile, number>();
  /** Null unless the files are a zip's members. */
  readonly #members: MemberLog | null;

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
    this.#members = files[0]?.member === undefined ? null : new MemberLog();
    this.#audit = new AuditWriter(join(scratch, "_audit.parquet"), request);
    for (const spec of contract.tables) {
      const parent = this.#tables.find((table) => table.spec.name === spec.nested?.parent);
      const table = new OutputTable(spec, parent ?? null, request);
      const own = files.filter((file) => (file.table ?? spec.name) === spec.name);
      if (parent) this.#parts.find(({ tables }) => tables.includes(parent))!.tables.push(table);
      else this.#parts.push({ files: own, tables: [table], loadedRecords: 0 });
    }
    const fileTables = isBatched(contract) ? this.#parts.map(({ tables }) => tables[0]!.spec.name) : [undefined];
    if (!fix || fileTables.some((name) => name === files[0]!.table)) return;
    // No table takes the file, but it must still be hashed.
    for (const [index, part] of this.#parts.entries()) part.files = index === 0 ? [...files] : [];
    const summary = "The file's marks do not name a table that has a file under this contract.";
    const detail = "Deliver it to the dataset that it came from, or export the rejects again.";
    this.error = new FileError("bad_rejects", summary, { detail, file: files[0]!.name });
  }

  get layouts(): FileLayout[] {
    if (this.#members) return this.#members.layouts;
    return this.#parts.map(({ tables, layout = null }) => ({ tables: tables.map(({ spec }) => spec.name), layout }));
  }

  get firstFileTables(): Table[] {
    return this.#parts.find(({ files }) => files.length > 0)!.tables.map(({ spec }) => spec);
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
    for (const [part, file] of this.#parts.flatMap((part) => part.files.map((file) => [part, file] as const))) {
      const { quarantined } = this.tally.counts;
      const named = (error: FileError): FileError => error.inFile(file, this.#parts.length > 1);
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
        const tables = part.tables.map(({ spec }) => spec.name);
        if (this.tally.counts.quarantined > quarantined)
          this.#members?.noteLayout(file.member!, tables, part.layout ?? null);
        this.#members?.noteAuditRows(file.member!, this.#audit.file.writer.totalRows);
      }
    }
  }

  /** Completes the Parquet files. */
  finish(digests: ReadonlyMap<InputFile, PayloadDigest>): Omit<Accepted, "status" | "hashes" | "sizes"> {
    const written = this.#parts.flatMap(({ files, tables, loadedRecords }) => {
      const hashes = files.map((file) => digests.get(file)!.sha256);
      return tables.map((table) => [table.spec.name, table.finish(hashes, table.parent ? table.rows : loadedRecords)]);
    });
    const { fix, files } = this.#request;
    const footer = {
      [LAYOUTS_KEY]: JSON.stringify(this.layouts),
      ...(fix && { [FIXED_LOAD_KEY]: fix.load }),
      ...(this.#members && { [MEMBERS_KEY]: JSON.stringify(this.#members.audited) }),
    };
    return {
      counts: this.tally.counts,
      records: files.map((file) => this.#records.get(file)!),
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
    const format = this.marks ? await readFormatOfFix(contract, file) : formatOf(contract, file.name);
    if (format === null) throw new Error(`${file.name} has no format that the contract reads`);
    const shared = { file, contract, bounds: this.#bounds, tally: this.tally };
    const constraints = this.#constraints.forFile(part.tables);
    const recorder = new Recorder(
      part.tables,
      { ...shared, audit: this.#audit, constraints, marks: this.marks },
      part.recorder,
    );
    [part.recorder, part.layout] = [recorder, undefined];
    const setLayout = (layout: FormatLayout, dialect?: CsvDialect): void =>
      void Object.assign(part, { layout, dialect: part.dialect ?? dialect });
    const segmenting = this.#beginSegmenting(part, file, format);
    await FORMATS[format].read({ ...shared, payload, scratch, captures, recorder, setLayout, segmenting });
    // Rejects are only a few of a file's records, and a file that loads nothing has no nulls to doubt.
    const renamed = this.tally.renamedFields.takeError();
    if (renamed && recorder.loaded > 0 && !this.tally.isRejectsFile) throw renamed;
    part.loadedRecords += recorder.loaded;
    this.#records.set(file, recorder.record - 1 - recorder.recordsBefore);
    for (const { writer } of part.tables) writer.endSourceFile();
    // The next file of a batch needs the memory.
    if (this.#parts.length > 1 && file === part.files.at(-1)) for (const table of part.tables) table.flush();
  }

  /** The marks of fixed rejects must be read in sequence, and a segment's result is its encoded rows. */
  #beginSegmenting(part: SourcePart, { name, member }: InputFile, format: Format): Segmenting | undefined {
    const { contract, captures, compression, writer, scratch, fix, discardsRows } = this.#request;
    if (fix || discardsRows || !LINE_SCANNERS[format]) return undefined;
    this.#segmenting.firstPass?.beginFile();
    const tables = part.tables.map(({ spec }) => spec.name);
    const rules = { contract, captures, maxBad: this.#request.maxBad ?? contract.maxBad, bounds: this.#bounds };
    const file = { id: randomUUID(), name, member, format, tables, ...rules, compression, writer, scratch };
    return { ...this.#segmenting, file };
  }
}
