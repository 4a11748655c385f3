import type { Emit } from "#telemetry";
import { type DeadLetterRef, findDeadLetters, type ListedDeadLetter, readListed } from "../dlq/list.ts";
import type { OpsContext } from "../index.ts";
import { type StatusReport, statusDespiteRedis } from "../status/index.ts";
import { isoTime } from "../time.ts";
import { type Activity, type ActivityRange, activityOf } from "./activity.ts";
import {
  type DeadLetterList,
  type DeadLetterQuery,
  type LoadQuery,
  type LoadRow,
  type Page,
  readDeadLetterPage,
  readLoadPage,
} from "./pages.ts";
import { type Cached, RefreshingCache } from "./refreshing-cache.ts";
import { type ListedSource, listSources } from "./source-list.ts";

/** An answer, with the time of the listing that it comes from. */
export type Dated<Answer> = Answer & { readonly as_of: string };

interface Freshness {
  /** Waits for a new listing, however long that takes. */
  readonly fresh?: boolean | undefined;
}

function dated<Answer>({ asOf }: Cached<unknown>, answer: Answer): Dated<Answer> {
  return { as_of: isoTime(asOf), ...answer };
}

/** Keeps the console's listings between requests, and serves pages from them. */
export class ListingCache {
  readonly #context: () => OpsContext;
  readonly #statuses: RefreshingCache<StatusReport[]>;
  readonly #deadLetters: RefreshingCache<DeadLetterRef[]>;
  readonly #sources: RefreshingCache<ListedSource[]>;
  readonly #keys = new Map<string, string>();
  /** When each dead letter was replayed or ignored through this console. It is hidden until a listing catches up. */
  readonly #resolvedAt = new Map<string, number>();

  /** `context` is called for each listing, since the config may change and Redis may come and go. */
  constructor(context: () => OpsContext, options: { readonly signal: AbortSignal; readonly emit: Emit }) {
    this.#context = context;
    this.#statuses = new RefreshingCache(() => statusDespiteRedis(context(), options));
    this.#deadLetters = new RefreshingCache(async () =>
      (await findDeadLetters(context())).sort((a, b) => b.failedAt - a.failedAt),
    );
    this.#sources = new RefreshingCache(async () => {
      const lists = await Promise.all(context().datasets.map((dataset) => listSources(dataset, options)));
      return lists.flat().sort((a, b) => b.at - a.at);
    });
  }

  /** Makes the first listings before any request needs them. A failure is reported to the first request that does. */
  async warm(): Promise<void> {
    await Promise.allSettled([this.#deadLetters.get(), this.#sources.get(), this.#statuses.get()]);
  }

  /** Marks every listing as out of date, and hides the dead letters that have just been resolved. */
  invalidate(resolved: readonly ListedDeadLetter[] = []): void {
    for (const { job } of resolved) this.#resolvedAt.set(job.id, Date.now());
    for (const cache of [this.#statuses, this.#deadLetters, this.#sources]) cache.invalidate();
  }

  /** Whether a dataset is paused is cheap to read, so that is never taken from the cache. */
  async statuses({ fresh }: Freshness): Promise<Dated<{ datasets: StatusReport[] }>> {
    const cached = await this.#statuses.get(fresh);
    const datasets = cached.value.map(async (report) => {
      const dataset = this.#context().datasets.find(({ name }) => name === report.dataset);
      if (!dataset || "error" in report) return report;
      return { ...report, paused_at: (await dataset.ledger.readDecisions()).pausedAt };
    });
    return dated(cached, { datasets: await Promise.all(datasets) });
  }

  async activity({
    range,
    fresh,
  }: Freshness & { readonly range: ActivityRange }): Promise<Dated<{ datasets: Activity[] }>> {
    const cached = await this.#sources.get(fresh);
    const names = this.#context().datasets.map(({ name }) => name);
    return dated(cached, { datasets: activityOf(cached.value, names, range) });
  }

  async loads(query: Freshness & LoadQuery): Promise<Dated<Page<LoadRow>>> {
    const cached = await this.#sources.get(query.fresh);
    return dated(cached, await readLoadPage(cached.value, query, this.#keys));
  }

  async deadLetters(query: Freshness & DeadLetterQuery): Promise<Dated<DeadLetterList>> {
    const cached = await this.#unresolved(query);
    return dated(cached, await readDeadLetterPage(cached.value, query));
  }

  /** Throws a UsageError if no dead letter has this name. */
  async deadLetter(name: string): Promise<ListedDeadLetter> {
    const cached = (await this.#unresolved({})).value.find(({ id }) => id === name);
    return readListed(cached ?? (await findDeadLetters(this.#context(), [name]))[0]!);
  }

  async #unresolved({ fresh }: Freshness): Promise<Cached<DeadLetterRef[]>> {
    const { value, asOf } = await this.#deadLetters.get(fresh);
    for (const [id, time] of this.#resolvedAt) if (time <= asOf) this.#resolvedAt.delete(id);
    return { asOf, value: value.filter(({ id }) => !this.#resolvedAt.has(id)) };
  }
}
