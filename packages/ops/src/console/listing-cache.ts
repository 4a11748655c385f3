/**
 * Every page is served from one reading of the queue and of each dataset's index, so the console holds an index once, and
 * a store without one is listed once. Only two things list the input: the backlog in a status, and a search among records
 * whose keys the index lacks. No other answer waits for those.
 */
import pLimit from "p-limit";
import type { Dataset } from "#dataset";
import { readDatasetHistory } from "#ledger";
import { type DeadLetterRef, findDeadLetters, type ListedDeadLetter, readListed } from "../dlq/list.ts";
import { type Expectations, readExpectations } from "../expectations/index.ts";
import type { OpsContext } from "../index.ts";
import { DATASETS_AT_ONCE, type LedgerStats, type StatusReport } from "../status/index.ts";
import type { InputSurvey } from "../status/input-survey.ts";
import type { WatchOptions } from "../status/ledger-view.ts";
import { isoTime } from "../time.ts";
import { type Activity, type ActivityRange, activityOf } from "./activity.ts";
import {
  type ByDataset,
  type DatasetView,
  type PartialStatus,
  readStatus,
  readViews,
  surveyInputs,
} from "./dataset-view.ts";
import { type LoadQuery, type LoadRow, readLoadPage } from "./load-page.ts";
import { type DeadLetterList, type DeadLetterQuery, type Page, readDeadLetterPage } from "./pages.ts";
import { type Cached, RefreshingCache } from "./refreshing-cache.ts";
import { listSources, type SourceList } from "./source-list.ts";
import { hasEveryKey, listStoredNames, NO_NAMES, type StoredNames, searchSources } from "./source-search.ts";

/** An answer, with the time of the oldest listing that it comes from. */
export type Dated<Answer> = Answer & { readonly as_of: string };

export interface PublishedTables
  extends Pick<LedgerStats, "tables" | "unpublished_since" | "publish_error" | "version" | "current_version"> {
  /** The dataset's setting. */
  readonly publish: boolean;
}

interface ListingQuery {
  /** Waits for a new listing, however long that takes. */
  readonly fresh?: boolean | undefined;
  readonly dataset?: string | undefined;
}

function dated<Answer>(asOf: number, answer: Answer): Dated<Answer> {
  return { as_of: isoTime(asOf), ...answer };
}

/** Keeps the console's listings between requests, and serves pages from them. */
export class ListingCache {
  readonly #context: () => OpsContext;
  readonly #options: WatchOptions;
  readonly #views: RefreshingCache<ByDataset<DatasetView>>;
  readonly #surveys: RefreshingCache<ByDataset<InputSurvey>>;
  readonly #storedNames = new WeakMap<Dataset, RefreshingCache<StoredNames>>();
  /** When each dead letter was replayed or ignored through this console. It is hidden until a listing catches up. */
  readonly #resolvedAt = new Map<string, number>();

  /** `context` is called for each listing, since the config may change and Redis may come and go. */
  constructor(context: () => OpsContext, options: WatchOptions) {
    this.#context = context;
    this.#options = options;
    this.#views = new RefreshingCache(() => readViews(context(), options));
    // Against an older view, every file that has loaded since would count as backlog.
    this.#surveys = new RefreshingCache(async () => surveyInputs((await this.#views.get(true)).value, options));
  }

  /** Reads the indexes before any request needs them. A failure is reported to the first request that does. */
  warm(): void {
    this.#views.prefetch();
  }

  /** Marks every listing as out of date, and hides the dead letters that have just been resolved. */
  invalidate(resolved: readonly ListedDeadLetter[] = []): void {
    for (const { job } of resolved) this.#resolvedAt.set(job.id, Date.now());
    for (const cache of [this.#views, this.#surveys]) cache.invalidate();
  }

  /** With `partial`, it starts the first listing of the inputs, and does not wait for it. */
  async statuses({
    fresh,
    partial,
  }: ListingQuery & { readonly partial?: boolean | undefined }): Promise<
    Dated<{ datasets: (StatusReport | PartialStatus)[] }>
  > {
    const waits = fresh || !partial || this.#surveys.hasValue;
    const [surveys, views] = await Promise.all([waits ? this.#surveys.get(fresh) : undefined, this.#views.get(fresh)]);
    // A dataset that is new in the config has no survey until the next listing.
    const shown = [...views.value].filter(([name]) => partial || surveys!.value.has(name));
    const datasets = await Promise.all(shown.map(([name, view]) => readStatus(view, surveys?.value.get(name))));
    if (!waits) this.#surveys.prefetch();
    return dated(Math.min(views.asOf, surveys?.asOf ?? Infinity), { datasets });
  }

  async activity(query: ListingQuery & { readonly range: ActivityRange }): Promise<Dated<{ datasets: Activity[] }>> {
    const { value, asOf } = await this.#chosenViews(query);
    return dated(asOf, { datasets: value.map((view) => activityOf(view, query.range)) });
  }

  /** The decisions are read anew, so that a dismissal shows at once. */
  async expectations(query: ListingQuery & { readonly dataset: string }): Promise<Dated<Expectations>> {
    const { value, asOf } = await this.#chosenViews(query);
    const view = value[0]!;
    return dated(asOf, await readExpectations(view, await readDatasetHistory(view.dataset.ledger, view)));
  }

  async loads(query: ListingQuery & LoadQuery): Promise<Dated<Page<LoadRow>>> {
    const { value, asOf } = await this.#chosenViews(query);
    const text = query.q?.trim();
    const lists = await pLimit(DATASETS_AT_ONCE).map(value.flatMap(listSources), async (all) =>
      text ? searchSources(all, text, await this.#namesFor(all, query)) : { ...all, refused: [] },
    );
    return dated(asOf, await readLoadPage(lists, query));
  }

  /** From the publisher's record of its progress, since the console's role may not read the tables' logs. */
  async tables(dataset: Dataset, { fresh }: ListingQuery): Promise<Dated<PublishedTables>> {
    const { value, asOf } = await this.#chosenViews({ fresh, dataset: dataset.name });
    const { stats } = value[0]!;
    if ("error" in stats) throw stats.error;
    const { tables, unpublished_since, publish_error, version, current_version } = stats;
    const { publish } = dataset.settings;
    return dated(asOf, { publish, tables, unpublished_since, publish_error, version, current_version });
  }

  async deadLetters(query: ListingQuery & DeadLetterQuery): Promise<Dated<DeadLetterList>> {
    const { value, asOf } = await this.#unresolved(query);
    return dated(asOf, await readDeadLetterPage(value, query));
  }

  /** Throws a UsageError if no dead letter has this name. */
  async deadLetter(name: string): Promise<ListedDeadLetter> {
    const cached = (await this.#unresolved({})).value.find(({ id }) => id === name);
    return readListed(cached ?? (await findDeadLetters(this.#context(), [name]))[0]!);
  }

  /** The view of the chosen dataset, or of all. Throws if one of them could not be read. */
  async #chosenViews({ fresh, dataset }: ListingQuery): Promise<Cached<DatasetView[]>> {
    const { value, asOf } = await this.#views.get(fresh);
    // A dataset that is new in the config has no view until the next listing.
    if (dataset && !value.has(dataset) && !fresh) return this.#chosenViews({ dataset, fresh: true });
    const chosen: DatasetView[] = [];
    for (const [name, view] of value) {
      if (dataset && name !== dataset) continue;
      if ("error" in view) {
        this.#views.invalidate();
        throw view.error;
      }
      chosen.push(view);
    }
    return { asOf, value: chosen };
  }

  async #unresolved(query: ListingQuery): Promise<Cached<DeadLetterRef[]>> {
    const { value, asOf } = await this.#chosenViews(query);
    for (const [id, time] of this.#resolvedAt) if (time <= asOf) this.#resolvedAt.delete(id);
    const refs = value.flatMap(({ deadLetters }) => deadLetters);
    return { asOf, value: refs.filter(({ id }) => !this.#resolvedAt.has(id)) };
  }

  async #namesFor(list: SourceList, { fresh }: ListingQuery): Promise<StoredNames> {
    const { dataset } = list.view;
    if (listSources(list.view).every(hasEveryKey)) {
      this.#storedNames.delete(dataset);
      return NO_NAMES;
    }
    const cache = this.#storedNames.get(dataset) ?? new RefreshingCache(() => listStoredNames(dataset, this.#options));
    this.#storedNames.set(dataset, cache);
    return (await cache.get(fresh)).value;
  }
}
