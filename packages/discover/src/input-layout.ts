/**
 * Which keys of an input decide each other's states. They share a name: a file's key, or a batch's name. Nothing here
 * makes a request.
 */
import { isBatched } from "#contract";
import type { Dataset } from "#dataset";
import type { Source } from "#ledger";
import type { KeyRange } from "./key-ranges.ts";
import { MarkerPattern } from "./markers.ts";
import { matchKey } from "./matching.ts";

/** Of the suffixes that a compressed file may have, in any case, this one sorts last. */
const LAST_COMPRESSION_SUFFIX = ".zst";

/** Some keys, together with all that share their names. */
export interface Selection {
  /** These cover the selection, and may hold other keys too. */
  readonly ranges: readonly KeyRange[];
  has(key: string): boolean;
  hasSource(source: Source): boolean;
}

export class InputLayout {
  readonly #dataset: Dataset;
  readonly #marker: MarkerPattern | null;
  /** The patterns of a batch's files. Null if each file is a source by itself. */
  readonly #files: readonly string[] | null;

  constructor(dataset: Dataset) {
    const { contract, settings } = dataset;
    this.#dataset = dataset;
    this.#marker = settings.readyMarker === null ? null : new MarkerPattern(settings.readyMarker);
    this.#files = isBatched(contract) ? contract.tables.flatMap(({ file }) => file ?? []) : null;
  }

  /** The name that a key has as a file. Undefined for a marker, and for a file that fits no batch. */
  nameOfFile(key: string): string | undefined {
    if (!this.#files) return this.#marker?.nameMarkedBy(key) === undefined ? key : undefined;
    const match = matchKey(this.#dataset.contract, key, this.#dataset.settings);
    return match.kind === "batch" ? match.batch : undefined;
  }

  /** The name that a key has as a file or as a marker. */
  nameOf(key: string): string | undefined {
    return this.nameOfFile(key) ?? this.#marker?.nameMarkedBy(key);
  }

  /** Where the files and the marker of a name can be. A pattern narrows that only as far as its first wildcard. */
  rangesOf(name: string): KeyRange[] {
    const files = this.#files?.map((pattern): KeyRange => {
      const [fixed, ...rest] = pattern.split("*");
      const prefix = fixed!.replaceAll("{batch}", () => name);
      return rest.length > 0 ? { prefix } : { prefix, through: prefix + LAST_COMPRESSION_SUFFIX };
    });
    return [...(files ?? [onlyKey(name)]), ...(this.#marker ? [onlyKey(this.#marker.keyFor(name))] : [])];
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
    const has = (key: string): boolean => strays.has(key) || names.has(this.nameOf(key) ?? "");
    return {
      ranges: [...[...names].flatMap((name) => this.rangesOf(name)), ...[...strays].map(onlyKey)],
      has,
      hasSource: ({ key, files }) => names.has(key) || files.some((file) => has(file.key)),
    };
  }
}

function onlyKey(key: string): KeyRange {
  return { prefix: key, through: key };
}
