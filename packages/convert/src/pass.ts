import { createHash } from "node:crypto";
import { join } from "node:path";
import { formatOf } from "#contract";
import {
  type Accepted,
  type Bounds,
  type ConversionRequest,
  type FileLayout,
  type InputFile,
  LAYOUTS_KEY,
  type WrittenTable,
} from "./conversion.ts";
import { CsvReader } from "./csv/reader.ts";
import { payloadOf } from "./input/payload.ts";
import { Pump } from "./input/pump.ts";
import { Window } from "./input/window.ts";
import { JsonDocumentReader } from "./json/document.ts";
import { JsonLinesReader } from "./json/lines.ts";
import type { Constraints } from "./keys/constraints.ts";
import { Audit } from "./output/audit.ts";
import { OutputTable } from "./output/table.ts";
import type { Reader } from "./reading.ts";
import { Recorder } from "./recorder.ts";
import { FileError } from "./errors.ts";
import { Tally } from "./tally.ts";

const READERS = { csv: CsvReader, json: JsonDocumentReader, ndjson: JsonLinesReader };

/** One file of the source, and the tables that it fills. An optional table's file may be absent. */
interface Part {
  readonly file: InputFile | undefined;
  readonly tables: OutputTable[];
  loaded: number;
  reader: Pick<Reader, "layout"> | null;
}

/** One reading of all the files of a source, into Parquet files in scratch. */
export class Pass {
  readonly tally: Tally;
  /** What stopped the reading of records, if anything did. */
  refusal: FileError | null = null;
  private readonly request: ConversionRequest;
  private readonly bounds: Bounds;
  private readonly constraints: Constraints;
  private readonly audit: Audit;
  private readonly parts: Part[] = [];

  constructor(request: ConversionRequest, bounds: Bounds, constraints: Constraints) {
    const { contract, files, scratch } = request;
    this.request = request;
    this.bounds = bounds;
    this.constraints = constraints;
    this.tally = new Tally(contract, request.maxBad ?? contract.maxBad);
    this.audit = new Audit(join(scratch, "_audit.parquet"), request);
    for (const spec of contract.tables) {
      const parent = this.parts
        .flatMap(({ tables }) => tables)
        .find((table) => table.spec.name === spec.nested?.parent);
      const table = new OutputTable(spec, parent ?? null, request);
      const file = files.find((one) => (one.table ?? spec.name) === spec.name);
      if (parent) this.parts.find(({ tables }) => tables.includes(parent))!.tables.push(table);
      else this.parts.push({ file, tables: [table], loaded: 0, reader: null });
    }
  }

  /**
   * Reads every file. A file that is refused is still hashed to its end, as its load may exist already; only a limit or
   * broken compression ends that, and is thrown. Hashes that are known from an earlier reading are not taken again.
   */
  async read(hashes: Map<InputFile, string>): Promise<void> {
    for (const part of this.parts) {
      const { file } = part;
      if (!file) continue;
      const hash = hashes.has(file) ? null : createHash("sha256");
      const records = this.open(part, file);
      try {
        for await (const chunk of payloadOf(file, this.request.contract.limits)) {
          hash?.update(chunk);
          this.attempt(file, () => records.push(chunk));
          if (this.refusal && !hash) return;
        }
        this.attempt(file, () => records.finish());
      } catch (error) {
        throw error instanceof FileError ? this.naming(file, error) : error;
      }
      if (hash) hashes.set(file, hash.digest("hex"));
    }
  }

  get layouts(): FileLayout[] {
    return this.parts.map(({ tables, reader }) => ({
      tables: tables.map(({ spec }) => spec.name),
      layout: reader?.layout ?? null,
    }));
  }

  /** Completes the Parquet files. */
  finish(hashes: ReadonlyMap<InputFile, string>): Pick<Accepted, "tables" | "audit" | "dialect"> {
    const tables = this.parts.flatMap(({ file, tables, loaded }) => {
      // A table with no file has no row to carry a hash.
      const hash = file ? hashes.get(file)! : "0".repeat(64);
      return tables.map((table): [string, WrittenTable] => [
        table.spec.name,
        table.finish(hash, table.parent ? table.rows : loaded),
      ]);
    });
    const { layouts } = this;
    const csv = layouts.map(({ layout }) => layout).find((layout) => layout?.format === "csv");
    return {
      tables: Object.fromEntries(tables),
      audit: this.audit.finish({ [LAYOUTS_KEY]: JSON.stringify(layouts) }),
      dialect: csv ? { delimiter: csv.delimiter, headerLine: csv.headerLine } : null,
    };
  }

  close(): void {
    for (const { file } of [this.audit, ...this.parts.flatMap(({ tables }) => tables)]) file.close();
  }

  private open(part: Part, file: InputFile): Pick<Pump, "push" | "finish"> {
    const { tally, audit, bounds } = this;
    const { contract, captures } = this.request;
    const format = formatOf(contract, file.name);
    if (format === null) throw new Error(`${file.name} has no format that the contract reads`);
    const window = new Window();
    const constraints = this.constraints.of(part.tables);
    const recorder = new Recorder(part.tables, {
      fileName: file.name,
      window,
      tally,
      audit,
      constraints,
      limits: contract.limits,
      rowGroupBytes: bounds.rowGroupBytes,
    });
    const reader = new READERS[format]({
      contract,
      fileName: file.name,
      captures,
      window,
      recorder,
      tally,
      batchRows: bounds.batchRows,
    });
    part.reader = reader;
    const pump = new Pump(window, reader, contract, bounds.scanBytes);
    return {
      push: (chunk) => pump.push(chunk),
      finish: () => {
        pump.finish();
        if (pump.empty && !contract.allowEmpty)
          throw new FileError("empty_file", "The file is empty.", {
            detail: "If it may be, set allow_empty.",
            option: "allow_empty",
          });
        part.loaded = recorder.loaded;
        part.reader = { layout: reader.layout };
        // The next file of a batch needs the memory.
        if (this.parts.length > 1) for (const table of part.tables) table.flush();
      },
    };
  }

  private attempt(file: InputFile, read: () => void): void {
    try {
      if (!this.refusal) read();
    } catch (error) {
      if (!(error instanceof FileError) || error.code === "limit_exceeded") throw error;
      this.refusal = error.code === "too_many_bad_records" ? error : this.naming(file, error);
    }
  }

  private naming(file: InputFile, refusal: FileError): FileError {
    return refusal.inFile(file.name, this.parts.length > 1);
  }
}
