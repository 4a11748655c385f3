import { readFileSync } from "node:fs";
import { findPackageJSON } from "node:module";
import type { Budget, Config, ContractFile } from "#contract";
import { MANY_COLUMNS, shrinkHeap } from "#convert/garbage";
import { type ProgressOptions, ThreadPool } from "./pool.ts";
import { Scratch } from "./scratch.ts";
import type { DigestedConversion, DigestRequest } from "./stored-digests.ts";
import type { StoredFile } from "./stored-file.ts";
import type { ThreadTask } from "./thread.ts";

const { version } = JSON.parse(readFileSync(findPackageJSON(".", import.meta.url)!, "utf8")) as { version: string };

/** This release, as manifests and quarantine records name it. */
export const WRITER = `headrace ${version}`;

/** The default of `limits.records` for fixed rejects, whose manifest lists the original number of every record. */
const MAX_FIXED_RECORDS = 1_000_000;

/** What to convert, and by which rules. */
export interface ConversionSpec {
  readonly contractFile: ContractFile;
  readonly files: readonly StoredFile[];
  /** What the contract's `path` captured from the source's key. */
  readonly captures: Readonly<Record<string, string>>;
  readonly compression: Config["compression"];
  /** Overrides the contract's `max_bad`. `unlimited` also lifts `min_records`, so the audit lists every bad record. */
  readonly maxBad?: Budget | "unlimited" | undefined;
  /** Set when the source is known to have loaded, as any in the archive has. */
  readonly hasLoaded?: boolean | undefined;
  /** Given for a file of fixed rejects. */
  readonly fix?: ThreadTask["fix"];
  /** Asks for digests of the files as they are stored, to compare with their checksums. */
  readonly digests?: DigestRequest | undefined;
}

/** Runs conversions on a pool of threads, with scratch space for their files. Calls beyond the pool's size wait. */
export class Runner {
  readonly scratch = new Scratch();
  readonly #pool: ThreadPool;

  constructor(threads: number) {
    this.#pool = new ThreadPool(threads);
  }

  /**
   * Converts a source and passes the result to `use`. The Parquet files are removed when `use` ends. A problem with the
   * source's content is a result; any other failure is a LoadError, or the signal's reason.
   */
  convert<T>(
    spec: ConversionSpec,
    options: ProgressOptions,
    use: (conversion: DigestedConversion) => Promise<T>,
  ): Promise<T> {
    if (spec.contractFile.contract.tables.some(({ columns }) => columns.length > MANY_COLUMNS)) shrinkHeap();
    return this.scratch.use(async (folder) => use(await this.#pool.convert(taskFor(spec, folder), options)));
  }

  /** Call this once every conversion has ended or been aborted. */
  async close(): Promise<void> {
    await this.#pool.close();
    await this.scratch.close();
  }
}

/** The only place where a conversion request is built, so every command converts a source in the same way. */
function taskFor(spec: ConversionSpec, scratch: string): ThreadTask {
  const { contractFile, files, captures, compression, maxBad, fix, digests } = spec;
  const { contract, sha256 } = contractFile;
  const isArchived = files.some((file) => file.archived);
  const hasLoaded = spec.hasLoaded === true || isArchived;
  const limits = hasLoaded ? contract.limitsOnceLoaded : contract.limits;
  const records = limits.records ?? (fix && !hasLoaded ? MAX_FIXED_RECORDS : null);
  // Headrace compressed the archive's copy itself, so however far it expands, it is not a decompression bomb.
  const expansion = isArchived ? Infinity : limits.expansion;
  const minRecords = maxBad === "unlimited" ? 0 : contract.minRecords;
  return {
    files,
    captures,
    compression,
    fix,
    digests,
    contract: { ...contract, minRecords, limits: { ...limits, expansion, records } },
    contractKey: `${sha256} ${expansion} ${minRecords} ${hasLoaded} ${records}`,
    maxBad: maxBad === "unlimited" ? { count: Infinity } : maxBad,
    scratch,
    // Parquet readers parse the writer's name in this form.
    writer: `headrace version ${version}`,
  };
}
