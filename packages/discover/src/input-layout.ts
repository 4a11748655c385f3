/**
 * Which keys of an input decide each other's states. They share a name: a file's key, or a batch's name. Nothing here
 * makes a request.
 */
import { hasLooseBatches, readsAsZip } from "#contract";
import type { Dataset } from "#dataset";
import type { Source } from "#ledger";
import { ChecksumPattern } from "./checksums.ts";
import type { KeyRange } from "./key-ranges.ts";
import { MarkerPattern } from "./markers.ts";
import { keyFilter, matchKey } from "./matching.ts";

/** Of the suffixes that a compressed file may have, in any case, this one sorts last. */
const LAST_COMPRESSION_SUFFIX = ".zst";

/** Some keys, together with all that share their names. */
export interface Selection {
  /** Where their markers and checksums are. These may hold other keys too, which `hasMarker` rules out. */
  readonly markers: readonly KeyRange[];
  /** These may hold other keys too, which `hasFile` rules out. */
  readonly files: readonly KeyRange[];
  hasMarker(key: string): boolean;
  hasFile(key: string): boolean;
  hasSource(source: Source): boolean;
}

export class InputLayout {
  readonly #dataset: Dataset;
  readonly #marker: MarkerPattern | null;
  readonly #checksum: ChecksumPattern | null;
  /** The patterns of a batch's files. Null if each file is a source by itself. */
  readonly #files: readonly string[] | null;

  constructor(dataset: Dataset) {
    const { contract, settings } = dataset;
    this.#dataset = dataset;
    this.#marker = settings.readyMarker === null ? null : new MarkerPattern(settings.readyMarker);
    this.#checksum = ChecksumPattern.of(settings);
    this.#files = hasLooseBatches(contract) ? contract.tables.flatMap(({ file }) => file ?? []) : null;
  }

  get hasBatches(): boolean {
    return this.#files !== null;
  }

  /** Whether a file's state can depend on another key. */
  get hasCompanions(): boolean {
    return this.hasBatches || this.#marker !== null || this.#checksum !== null;
  }

  /**
   * Whether a name's files can be found without reading through those of all the others. They cannot if a wildcard comes
   * before `{batch}`. A folder can only be read whole, so there each batch needs a folder of its own.
   */
  get isSearchable(): boolean {
    const narrows = this.#dataset.input.kind === "folder" ? /^[^*]*\{batch\}[^*]*\// : /^[^*]*\{batch\}/;
    return this.#files?.every((pattern) => narrows.test(pattern)) ?? true;
  }

  /** The name that a key has as a file. Undefined for a marker, a checksum, and a file that fits no batch. */
  nameOfFile(key: string): string | undefined {
    if (this.#checksum?.nameMarkedBy(key) !== undefined) return undefined;
    if (!this.#files) return this.#marker?.nameMarkedBy(key) === undefined ? key : undefined;
    const match = matchKey(this.#dataset.contract, key, this.#dataset.settings);
    if (match.kind === "file") return key;
    return match.kind === "batch" ? match.batch : undefined;
  }

  /** The name that a key has as a file, a marker or a checksum. */
  nameOf(key: string): string | undefined {
    const covered = this.#checksum?.nameMarkedBy(key);
    if (covered !== undefined) return this.#checksum!.isPerFile ? this.nameOfFile(covered) : covered;
    return this.nameOfFile(key) ?? this.#marker?.nameMarkedBy(key);
  }

  /** Where the files of a name can be. A pattern narrows that only as far as its first wildcard. */
  fileRanges(name: string): KeyRange[] {
    if (!this.#files || readsAsZip(this.#dataset.contract, name)) return [onlyKey(name)];
    return this.#files.map((pattern) => {
      const [fixed, ...rest] = pattern.split("*");
      const prefix = fixed!.replaceAll("{batch}", () => name);
      return rest.length > 0 ? { prefix } : { prefix, through: prefix + LAST_COMPRESSION_SUFFIX };
    });
  }

  /** Where the marker and the checksums of a name can be. */
  markerRanges(name: string): KeyRange[] {
    const markers = this.#marker ? [onlyKey(this.#marker.keyFor(name))] : [];
    const checksum = this.#checksum;
    if (!checksum) return markers;
    if (!this.#files || !checksum.isPerFile) return [...markers, onlyKey(checksum.keyFor(name))];
    return [...markers, ...this.fileRanges(name).map(({ prefix }) => ({ prefix: checksum.prefixFor(prefix) }))];
  }

  select(keys: Iterable<string>): Selection {
    const names = new Set<string>();
    /** The keys that belong to no batch. Each is a source by itself, if it exists. */
    const strays = new Set<string>();
    for (const key of keys) {
      if (key === "") continue;
      const name = this.nameOf(key);
      if (name === undefined) strays.add(key);
      if (name !== undefined || !key.includes("/")) names.add(name ?? key);
    }
    const hasFile = (key: string): boolean => strays.has(key) || names.has(this.nameOfFile(key) ?? "");
    return {
      markers: [...names].flatMap((name) => this.markerRanges(name)),
      files: [...[...names].flatMap((name) => this.fileRanges(name)), ...[...strays].map(onlyKey)],
      hasMarker: (key) => this.nameOfFile(key) === undefined && names.has(this.nameOf(key) ?? ""),
      hasFile,
      hasSource: ({ key, files }) => names.has(key) || files.some((file) => hasFile(file.key)),
    };
  }
}

/** Tests whether a change to a key could matter to a dataset. A marker or a checksum does, whatever `include` says. */
export function relevanceFilter(dataset: Dataset): (key: string) => boolean {
  const [layout, isIncluded] = [new InputLayout(dataset), keyFilter(dataset.settings)];
  return (key) => isIncluded(key) || layout.nameOf(key) !== layout.nameOfFile(key);
}

function onlyKey(key: string): KeyRange {
  return { prefix: key, through: key };
}
