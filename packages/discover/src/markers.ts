/** Ready markers: the objects, such as `a.csv.done`, that a vendor writes to say that a file or a batch is complete. */
import { keyHash, type Source, type SourceFile } from "#ledger";

/** Files that are copied together with their marker may land in any order, within this long of it. */
export const MARKER_TOLERANCE_MS = 2000;

/** A `ready_marker` or `checksum` setting: fixed text around the key of a file or the name of a batch. */
export class MarkerPattern {
  readonly #before: string;
  readonly #after: string;

  constructor(pattern: string) {
    [this.#before = "", this.#after = ""] = pattern.split(/\{key\}|\{batch\}/);
  }

  /** Whether a marker's key starts with the name that it marks, and so is listed after a file of that name. */
  get startsWithName(): boolean {
    return this.#before === "";
  }

  get isInsideFolder(): boolean {
    return this.startsWithName && this.#after.startsWith("/");
  }

  keyFor(name: string): string {
    return this.#before + name + this.#after;
  }

  /** How the keys start for all the names that start with `start`. */
  prefixFor(start: string): string {
    return this.#before + start;
  }

  /** The name that this key marks. Undefined if the key is not a marker. */
  nameMarkedBy(key: string): string | undefined {
    const end = key.length - this.#after.length;
    const fits = end > this.#before.length && key.startsWith(this.#before) && key.endsWith(this.#after);
    return fits ? key.slice(this.#before.length, end) : undefined;
  }
}

/**
 * Holds back each file of a listing until its `{key}` marker is listed. A marker covers only what was there when it was
 * written, so yesterday's marker does not release today's half-written file of the same name.
 */
export class MarkerGate {
  readonly #pattern: MarkerPattern;
  readonly #waiting = new Map<string, Source[]>();
  /** The times of the markers that may still be needed. Markers are never removed, so keys are hashed to save memory. */
  readonly #markedAt = new Map<number, number>();

  constructor(pattern: MarkerPattern) {
    this.#pattern = pattern;
  }

  /** The waiting sources that a marker releases. Undefined if the file is not a marker. */
  releasedBy(file: SourceFile): Source[] | undefined {
    const key = this.#pattern.nameMarkedBy(file.key);
    if (key === undefined) return undefined;
    // Its time of arrival is used, since a copied marker may have kept an old modification time.
    const markedAt = file.order / 1000;
    const { ready = [], newer } = Object.groupBy(this.#waiting.get(key) ?? [], (source) =>
      isCovered(source, markedAt) ? "ready" : "newer",
    );
    if (newer) this.#waiting.set(key, newer);
    else this.#waiting.delete(key);
    if (newer || !this.#pattern.startsWithName) this.#markedAt.set(numericHash(key), markedAt);
    return ready;
  }

  /** Returns whether a source's marker has been listed already. If not, the source is kept waiting. */
  admit(source: Source): boolean {
    if (isCovered(source, this.#markedAt.get(numericHash(source.key)) ?? -Infinity)) return true;
    this.#waiting.set(source.key, [...(this.#waiting.get(source.key) ?? []), source]);
    return false;
  }

  *waiting(): Generator<{ source: Source; reason: string }> {
    for (const [key, sources] of this.#waiting) {
      const why = this.#markedAt.has(numericHash(key)) ? "is older than it, and must be written again" : "is missing";
      for (const source of sources) yield { source, reason: `its marker ${this.#pattern.keyFor(key)} ${why}` };
    }
  }
}

/** When a file was last written. A modification time in the future cannot be right, so its arrival is used instead. */
export function lastWrittenAt({ modifiedAt, order }: SourceFile): number {
  return Math.min(modifiedAt, order / 1000);
}

function isCovered({ files: [file] }: Source, markedAt: number): boolean {
  return lastWrittenAt(file!) <= markedAt + MARKER_TOLERANCE_MS;
}

/** 52 bits of the key's hash, which a number holds exactly. */
export function numericHash(key: string): number {
  return Number.parseInt(keyHash(key).slice(0, 13), 16);
}
