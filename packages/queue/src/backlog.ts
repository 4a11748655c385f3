import { setTimeout as sleep } from "node:timers/promises";
import { PRIORITY_LIMIT } from "bullmq";
import pLimit from "p-limit";
import type { JobData, Queues } from "./queues.ts";

const JOBS_PER_WRITE = 200;

export interface Capacity {
  /** The most jobs in the queue. */
  readonly depth: number;
  /** How many datasets share them. */
  readonly datasets: number;
}

interface WriterOptions {
  readonly onAdded?: (data: JobData) => void;
  /** Awaited when a job finds the queue full, before it tries again. Without this, that job and the rest are deferred. */
  readonly onFull?: (() => Promise<void>) | undefined;
}

/** Adds jobs in batches, in the order given. If a write is interrupted, the next pass adds the rest. */
export interface JobWriter {
  /** How many jobs found no room. Once one has not, none after it is added, so none overtakes another of its key. */
  deferred: number;
  add(data: JobData): Promise<void>;
  flush(): Promise<void>;
}

interface DatasetUsage {
  jobs: number;
  lastTurn: number;
  /** By key, the id of the newest job. The deliveries of one key load one after another, so each can be compared with the last. */
  readonly newestJobs: Map<string, string>;
}

/**
 * Adds jobs to the queue, and keeps the queue fair to datasets in two ways.
 *
 * Capacity: half of the depth is reserved for the datasets in equal shares, and the other half goes to whichever asks.
 * So a flood of files in one dataset never shuts out another.
 *
 * Order: a job's BullMQ priority is its turn, which is one after its dataset's last turn and never before the turn that
 * workers have reached. Workers therefore take the datasets round-robin, and new arrivals cannot starve an old job.
 * Turns restart when the queue empties. Past BullMQ's highest priority number, jobs run in order of arrival.
 *
 * A producer's pass and its events share one backlog, which reads and writes one at a time. So together they keep to the
 * depth, and each puts its jobs after the other's.
 */
export class Backlog {
  /** The ids of the jobs that were in the queue when it was last read, or were added since. */
  readonly queued = new Set<string>();
  readonly #queues: Queues;
  readonly #reserved: number;
  readonly #shared: number;
  readonly #exclusively = pLimit(1);
  #datasets = new Map<string, DatasetUsage>();
  #currentTurn = 0;

  static async read(queues: Queues, capacity?: Capacity): Promise<Backlog> {
    const backlog = new Backlog(queues, capacity);
    await backlog.refresh();
    return backlog;
  }

  /** It knows of no jobs until it is refreshed. */
  constructor(queues: Queues, { depth, datasets }: Capacity = { depth: Infinity, datasets: 1 }) {
    this.#queues = queues;
    this.#reserved = Math.max(1, Math.floor(depth / 2 / datasets));
    this.#shared = depth - this.#reserved * datasets;
  }

  async refresh(): Promise<void> {
    await this.#exclusively(async () => {
      const [open, turn] = await Promise.all([this.#queues.openJobs(), this.#queues.nextTurn()]);
      this.#currentTurn = turn;
      this.#datasets = new Map();
      this.queued.clear();
      for (const { data, priority } of open.sort((a, b) => a.priority - b.priority)) {
        this.queued.add(data.job.id);
        const usage = this.#usageOf(data.job.dataset);
        usage.jobs++;
        usage.lastTurn = priority;
        usage.newestJobs.set(data.job.source.key, data.job.id);
      }
    });
  }

  async waitForRoom(dataset: string, signal?: AbortSignal): Promise<void> {
    while (!this.#hasRoom(dataset)) {
      await sleep(1000, undefined, { signal });
      await this.refresh();
    }
  }

  writer({ onAdded, onFull }: WriterOptions = {}): JobWriter {
    let batch: JobData[] = [];
    const writer: JobWriter = {
      deferred: 0,
      async add(data) {
        if (batch.push(data) >= JOBS_PER_WRITE) await writer.flush();
      },
      flush: async () => {
        while (batch.length > 0 && writer.deferred === 0) {
          batch = await this.#exclusively(() => this.#write(batch, onAdded));
          if (batch.length === 0 || !onFull) break;
          await onFull();
        }
        writer.deferred += batch.splice(0).length;
      },
    };
    return writer;
  }

  /** Returns the jobs from the first that found no room. */
  async #write(jobs: readonly JobData[], onAdded: WriterOptions["onAdded"]): Promise<JobData[]> {
    // BullMQ would silently drop these, after they had taken a turn.
    const absent = jobs.filter(({ job }) => !this.queued.has(job.id));
    const entries: { data: JobData; turn: number }[] = [];
    for (const data of absent) {
      const { id, dataset, source } = data.job;
      if (!this.#hasRoom(dataset)) break;
      const usage = this.#usageOf(dataset);
      usage.jobs++;
      usage.lastTurn = Math.min(Math.max(usage.lastTurn, this.#currentTurn) + 1, PRIORITY_LIMIT);
      entries.push({ data: { ...data, after: usage.newestJobs.get(source.key) }, turn: usage.lastTurn });
      usage.newestJobs.set(source.key, id);
    }
    if (entries.length > 0) await this.#queues.addJobs(entries);
    for (const { data } of entries) {
      this.queued.add(data.job.id);
      onAdded?.(data);
    }
    return absent.slice(entries.length);
  }

  #hasRoom(dataset: string): boolean {
    if (this.#usageOf(dataset).jobs < this.#reserved) return true;
    let borrowed = 0;
    for (const { jobs } of this.#datasets.values()) borrowed += Math.max(0, jobs - this.#reserved);
    return borrowed < this.#shared;
  }

  #usageOf(dataset: string): DatasetUsage {
    let usage = this.#datasets.get(dataset);
    if (!usage) this.#datasets.set(dataset, (usage = { jobs: 0, lastTurn: 0, newestJobs: new Map() }));
    return usage;
  }
}
