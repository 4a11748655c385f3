/**
 * Checksums beside files, such as `a.csv.sha256`. Like a ready marker, one holds its file back. Unlike one, it may come
 * first, since its content says which bytes it covers. Only a worker reads that content: a producer can only list.
 */
import type { DatasetConfig } from "#contract";
import { keyHash, readRefusalDetails, type Source, type SourceFile } from "#ledger";
import { type Abortable, compareKeys, type ObjectVersion } from "#store";
import type { SourceClassifier } from "./classifier.ts";
import type { DiscoveredSource } from "./job.ts";
import { MarkerPattern, numericHash } from "./markers.ts";

/** How long a file that is sent again waits for its new checksum, before it is judged by the old one. */
const MAX_WAIT_MS = 3_600_000;

/** A `checksum` setting. With `{key}` each file has its own, and with `{batch}` the files of a batch share a list. */
export class ChecksumPattern extends MarkerPattern {
  readonly isPerFile: boolean;

  constructor(pattern: string) {
    super(pattern);
    this.isPerFile = pattern.includes("{key}");
  }

  static of({ checksum }: Pick<DatasetConfig, "checksum">): ChecksumPattern | null {
    return checksum ? new ChecksumPattern(checksum) : null;
  }

  keyOf(source: Pick<Source, "key">, file: Pick<SourceFile, "key">): string {
    return this.keyFor(this.isPerFile ? file.key : source.key);
  }
}

/** Identifies a version of a checksum by one number, to save memory. It is 0 if the checksum is empty. */
export function checksumTag({ id, size }: ObjectVersion): number {
  return size === 0 ? 0 : numericHash(id);
}

/**
 * Why `file` must wait for the checksum under `key`, which is missing if it has no `tag`. `loaded` is the file's last
 * delivery. A checksum that fitted that one cannot fit a file which the listing shows to be different.
 */
export function whyChecksumWaits(
  file: SourceFile,
  key: string,
  tag: number | undefined,
  loaded: SourceFile | undefined,
): string | undefined {
  if (!tag) return `its checksum ${key} is ${tag === undefined ? "missing" : "empty"}`;
  const isStale =
    loaded?.checksum &&
    checksumTag(loaded.checksum) === tag &&
    (loaded.size !== file.size || loaded.etag !== file.etag);
  if (!isStale || Date.now() - file.order / 1000 > MAX_WAIT_MS) return undefined;
  return `its checksum ${key} is that of the last delivery, and must be written again`;
}

/** Takes the checksums out of a listing, and holds back each of its sources until the listing has passed theirs. */
export class ChecksumGate {
  readonly #classifier: SourceClassifier;
  readonly #pattern: ChecksumPattern;
  /** The tag of each checksum, by the hash of its key. Without `archive` checksums stay, and there may be millions. */
  readonly #tags = new Map<number, number>();
  #position = "";

  constructor(classifier: SourceClassifier, pattern: ChecksumPattern) {
    this.#classifier = classifier;
    this.#pattern = pattern;
  }

  async *withoutChecksums(listing: AsyncIterable<SourceFile>): AsyncGenerator<SourceFile> {
    const { checksum, readyMarker } = this.#classifier.dataset.settings;
    for await (const object of listing) {
      this.#position = object.key;
      const isChecksum = this.#pattern.nameMarkedBy(object.key) !== undefined;
      if (isChecksum) this.#tags.set(numericHash(object.key), checksumTag(object));
      if (!isChecksum || checksum === readyMarker) yield object;
    }
  }

  /** `sources` must come from `withoutChecksums`. Those that it holds back keep their order. */
  async *admit(sources: AsyncIterable<DiscoveredSource>, options: Abortable): AsyncGenerator<DiscoveredSource> {
    const held = new Set<DiscoveredSource>();
    for await (const found of sources) {
      if (this.#needsChecksum(found)) held.add(found);
      else yield found;
      for (const first of held) {
        if (!this.#hasPassed(first.job.source)) break;
        held.delete(first);
        yield await this.#classify(first, options);
      }
    }
    for (const found of held) yield await this.#classify(found, options);
  }

  /** What an earlier version has loaded needs none, since it may be older than the setting. */
  #needsChecksum(found: DiscoveredSource): boolean {
    const { states } = this.#classifier;
    const { id } = found.job.source;
    if (found.state === "pending") return states.stateOf(id) === "new" && !states.hasLoadedEarlier(id);
    if (found.state !== "quarantined" || found.isCorrected) return false;
    return states.quarantined.get(id)!.refusals.at(-1)?.code === "bad_checksum";
  }

  #hasPassed(source: Source): boolean {
    return source.files.every((file) => compareKeys(this.#pattern.keyOf(source, file), this.#position) < 0);
  }

  #tagOf(source: Source, file: SourceFile): number | undefined {
    return this.#tags.get(numericHash(this.#pattern.keyOf(source, file)));
  }

  async #classify(found: DiscoveredSource, options: Abortable): Promise<DiscoveredSource> {
    const { states, dataset } = this.#classifier;
    const { source } = found.job;
    if (found.state === "quarantined") {
      // It is tried again whenever a checksum has been written since it was refused.
      const refusal = states.quarantined.get(source.id)!.refusals.at(-1)!;
      const { files } = (await readRefusalDetails(dataset.ledger, refusal, options)).source;
      const tags = files.flatMap((file) =>
        file.checksum ? { refused: checksumTag(file.checksum), now: this.#tagOf(source, file) } : [],
      );
      return { ...found, isDue: tags.every(({ now }) => now) && tags.some(({ refused, now }) => now !== refused) };
    }

    // Only a key that is sent again costs a request.
    const last = states.records.key(keyHash(source.key)).deliveries.at(-1);
    const before = last ? (await dataset.ledger.receipts.read(last, options)).source.files : [];
    for (const file of source.files) {
      const loaded = before.find(({ key }) => key === file.key);
      if (loaded?.id === file.id) continue;
      const reason = whyChecksumWaits(file, this.#pattern.keyOf(source, file), this.#tagOf(source, file), loaded);
      if (reason === undefined) continue;
      const waiting = this.#classifier.skippedUnlessFix(source, "waiting", reason);
      const { unlessFix } = waiting.job;
      return unlessFix
        ? { ...waiting, job: { ...waiting.job, unlessFix: { ...unlessFix, isForChecksum: true } } }
        : waiting;
    }
    return found;
  }
}
