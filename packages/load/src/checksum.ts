/** Reads one file's checksum, and judges the file's stored bytes by it. */
import type { FileProblem } from "#convert";
import type { Checksum } from "#ledger";
import type { StoredDigests } from "#runner";
import type { Abortable, ObjectVersion, Store } from "#store";
import { algorithmOf, findDigests } from "./checksum-text.ts";

/** Room for a list of about ten thousand files. */
const MAX_BYTES = 1_000_000;
/** A key that is delivered daily has many versions, and a file's own checksum is among the first that follow it. */
const MAX_VERSIONS = 10;

/** It has either the version of the checksum that fits the file, or an error. */
export interface Verdict {
  readonly newest: Checksum;
  readonly fitting?: Checksum;
  readonly error?: FileProblem;
}

export class FileChecksum {
  readonly key: string;
  /** The versions that could be meant for the file, oldest first, each with the digests that it gives for it. */
  readonly #versions: readonly { readonly object: ObjectVersion; readonly digests: readonly string[] }[];
  readonly #fileKey: string;

  private constructor(key: string, fileKey: string, versions: { object: ObjectVersion; digests: string[] }[]) {
    this.key = key;
    this.#fileKey = fileKey;
    this.#versions = versions;
  }

  /**
   * A checksum may be written before or after its file. So in a versioned bucket, the version that was there when the
   * file arrived counts, and so do the later ones.
   */
  static async read(store: Store, key: string, file: ObjectVersion, { signal }: Abortable): Promise<FileChecksum> {
    const listed = await Array.fromAsync(store.listVersions(key, { through: key, signal }));
    const first = Math.max(
      0,
      listed.findLastIndex(({ modifiedAt }) => modifiedAt < file.modifiedAt),
    );
    const versions = [];
    for (const object of new Set([...listed.slice(first, first + MAX_VERSIONS), ...listed.slice(-1)])) {
      const bytes = object.size > MAX_BYTES ? Buffer.alloc(0) : await store.get(object, { signal });
      if (bytes) versions.push({ object, digests: findDigests(bytes, file.key) });
    }
    return new FileChecksum(key, file.key, versions);
  }

  /** Undefined if the checksum is missing. */
  get newest(): ObjectVersion | undefined {
    return this.#versions.at(-1)?.object;
  }

  /** The digests to take of the file. One that has none yet may be given one while the file is read. */
  get algorithms(): (keyof StoredDigests)[] {
    const algorithms = new Set(this.#versions.flatMap(({ digests }) => digests.map(algorithmOf)));
    return algorithms.size > 0 ? [...algorithms] : ["sha256"];
  }

  /** The checksum must exist. */
  judge(actual: StoredDigests): Verdict {
    const { object, digests } = this.#versions.at(-1)!;
    // If its versions disagree, nothing says which of them was meant for this file.
    const [meant, other] = new Set(this.#versions.flatMap((version) => version.digests));
    const newest = { ...object, ...(meant && !other && { digest: meant }) };
    for (const version of this.#versions.toReversed()) {
      const digest = version.digests.find((each) => each === actual[algorithmOf(each)]);
      if (digest) return { newest, fitting: { ...version.object, digest } };
    }
    const summary = this.#describeMismatch(object, digests.at(-1), actual);
    const advice = "It loads by itself once the file or its checksum has been sent again, and the two agree.";
    return { newest, error: { code: "bad_checksum", message: `${summary} ${advice}`, summary, file: this.#fileKey } };
  }

  /** Nothing but a digest is quoted, since the object may hold anything. */
  #describeMismatch({ size }: ObjectVersion, digest: string | undefined, actual: StoredDigests): string {
    if (size > MAX_BYTES) return `${this.key} is over ${MAX_BYTES / 1e6} MB, which is too large for a checksum.`;
    if (!digest) return `${this.key} holds no SHA-256 or MD5 for ${this.#fileKey}.`;
    const name = algorithmOf(digest) === "md5" ? "MD5" : "SHA-256";
    return `The ${name} of ${this.#fileKey} is ${actual[algorithmOf(digest)]}, but ${this.key} gives ${digest}.`;
  }
}
