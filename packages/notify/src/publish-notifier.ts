import type { Dataset } from "#dataset";
import { type PublicationCursor, PublicationReader, type PublishedTable, type Publisher } from "#publish";
import type { Abortable } from "#store";
import type { News } from "./notification.ts";
import { receiversOf } from "./receivers.ts";
import { Sender, type SendOptions } from "./sender.ts";

/** Twice this many hashes keep a body under 100 kB, which is where some web frameworks stop reading. */
const MAX_LOADS = 500;

/** Tells a dataset's receivers which loads have entered and left its tables. Its methods never reject. */
export class PublishNotifier {
  readonly #senders: readonly Sender<PublicationCursor>[];
  readonly #publications: PublicationReader;
  readonly #options: Abortable;
  /** Where a new receiver begins. One whose outbox is lost later, as with the whole output, hears of every load. */
  #start: PublicationCursor | undefined;
  #isPrepared = false;

  constructor(dataset: Dataset, options: SendOptions) {
    const receivers = receiversOf(dataset, "published");
    this.#senders = receivers.map((receiver) => new Sender(dataset, "published", receiver, options));
    this.#publications = new PublicationReader(dataset.ledger);
    this.#options = { signal: options.signal };
  }

  /** Call it before each pass. A new receiver then hears of that pass, even after a crash, and of none before it. */
  async prepare(): Promise<void> {
    if (this.#isPrepared) return;
    const begin = async (told?: PublicationCursor): Promise<News<PublicationCursor> | undefined> =>
      told ? undefined : { told: (this.#start ??= await this.#publications.readCursor(this.#options)), contents: [] };
    this.#isPrepared = (await Promise.all(this.#senders.map((sender) => sender.record(begin)))).every(Boolean);
    if (this.#isPrepared) this.#start = undefined;
  }

  /** Call it as soon as a pass has ended, with the tables that it gave. After a failure, it sends only what is pending. */
  async tell({ lastPass }: Publisher, tables: readonly PublishedTable[] = []): Promise<void> {
    const findNews = async (told?: PublicationCursor): Promise<News<PublicationCursor> | undefined> => {
      if (!lastPass || tables.length === 0) return undefined;
      const from = told ?? this.#start ?? { publication: 0 };
      const changes = await this.#publications.readChanges(from, lastPass, this.#options);
      // A dataset's first tables are no news while they are empty.
      const isEmptyStart = from.series === undefined && changes?.added.length === 0;
      if (!changes || isEmptyStart) return told ? undefined : { told: from, contents: [] };
      const { cursor, rebuilt, added, removed } = changes;
      const data = {
        publication: cursor.publication,
        rebuilt,
        added_count: added.length,
        removed_count: removed.length,
        added: added.slice(0, MAX_LOADS),
        removed: removed.slice(0, MAX_LOADS),
        tables: tables.map(({ table, url, version, rows }) => ({ table, url, version, rows })),
      };
      const isNews = rebuilt || added.length + removed.length > 0;
      return { told: cursor, contents: isNews ? [{ type: "published", data }] : [] };
    };
    // What waits names versions of a table that is gone, and the news will name every load.
    const isOutdated = (told: PublicationCursor): boolean =>
      !!lastPass && this.#publications.hasRecreatedTable(told, lastPass);
    await Promise.all(this.#senders.map((sender) => sender.record(findNews, isOutdated).then(() => sender.send())));
  }
}
