/** Which loads entered and left a dataset's tables between two publications. It writes nothing. */
import type { Ledger } from "#ledger";
import type { Abortable } from "#store";
import type { PassRecord } from "./pass-cache.ts";
import { PublicationLog, StoredLoads } from "./publication-log.ts";

/** A publication that the tables have reached. Before the first there is no series, and the number is 0. */
export interface PublicationCursor {
  readonly publication: number;
  readonly series?: string;
  /** It tells two publications of one number apart, as after their log was restored from a backup. */
  readonly published_at?: number | undefined;
  /** When each table was created, by name. */
  readonly tables?: Readonly<Record<string, number>>;
}

export interface LoadChanges {
  readonly cursor: PublicationCursor;
  /** Whether the tables do not continue from the first publication, or there is none. `added` then has every load. */
  readonly rebuilt: boolean;
  /** Loads' hashes. One whose rows have changed is in both lists. */
  readonly added: readonly string[];
  readonly removed: readonly string[];
}

export class PublicationReader {
  readonly #log: PublicationLog;

  constructor(ledger: Ledger) {
    this.#log = new PublicationLog(ledger);
  }

  /** Where the last finished pass left the tables. */
  async readCursor(options: Abortable): Promise<PublicationCursor> {
    const finished = await this.#log.readLastFinished(options);
    if (!finished) return { publication: 0 };
    const { series, loads_changed_in: publication = finished.number } = finished.entry;
    return { publication, series, published_at: await this.#log.readTime(publication, options) };
  }

  /** Whether a table has been deleted and made again since the cursor, so that its versions have begun again at 0. */
  hasRecreatedTable(from: PublicationCursor, pass: PassRecord): boolean {
    return pass.tables.some(({ name, state }) => state.createdTime > (from.tables?.[name] ?? Infinity));
  }

  /** Undefined unless the pass has gone beyond the cursor. If it ended just there, this makes no request. */
  async readChanges(from: PublicationCursor, pass: PassRecord, options: Abortable): Promise<LoadChanges | undefined> {
    const { publication, publishedAt } = pass.tables.find(({ kind }) => kind === "loads")!.state;
    const isRecreated = this.hasRecreatedTable(from, pass);
    if (!isRecreated && publication === from.publication && publishedAt === from.published_at) return undefined;
    const { entry: last, segments } = await this.#log.readLast(options);
    // Since the pass, another has begun a new series. Its own publisher will ask again.
    if (!last || (await this.#log.readEntry(publication, options))?.series !== last.series) return undefined;
    const continues =
      !isRecreated &&
      from.series === last.series &&
      from.published_at === (await this.#log.readTime(from.publication, options));
    if (continues && publication <= from.publication) return undefined;

    const start = continues ? from.publication : 0;
    const stored = new StoredLoads(segments.flat(), last.next_id);
    const [added, removed]: [string[], string[]] = [[], []];
    for (let id = 1; id < last.next_id; id++) {
      const [was, is] = [stored.isLiveIn(id, start), stored.isLiveIn(id, publication)];
      if (was !== is) (is ? added : removed).push(stored.newest(id).load);
    }
    const tables = Object.fromEntries(pass.tables.map(({ name, state }) => [name, state.createdTime]));
    const cursor = { publication, series: last.series, published_at: publishedAt, tables };
    return { cursor, rebuilt: !continues, added, removed };
  }
}
