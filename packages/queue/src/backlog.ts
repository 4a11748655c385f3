import { setTimeout as sleep } from "node:timers/promises";
import { PRIORITY_LIMIT } from "bullmq";
import type { JobData, Queues } from "./queues.ts";

const JOBS_PER_WRITE = 200;

export interface Capacity {
  /** The most jobs in the queue. */
  readonly depth: number;
  /** How many datasets share them. */
  readonly datasets: number;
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
 */
export class Backlog {
  /** The ids of the jobs that were in the queue when it was read. BullMQ silently drops a second add of one. */
  readonly queued = new Set<string>();
  readonly #queues: Queues;
  readonly #reserved: number;
  readonly #shared: number;
  #datasets = new Map<string, DatasetUsage>();
  #currentTurn = 0;

  static async read(queues: Queues, capacity: Capacity = { depth: Infinity, datasets: 1 }): Promise<Backlog> {
    const backlog = new Backlog(queues, capacity);
    await backlog.#refresh();
    return backlog;
  }

  private constructor(queues: Queues, { depth, datasets }: Capacity) {
    this.#queues = queues;
    this.#reserved = Math.max(1, Math.floor(depth / 2 / datasets));
    this.#shared = depth - this.#reserved * datasets;
  }

  hasRoom(dataset: string): boolean {
    if (this.#usageOf(dataset).jobs < this.#reserved) return true;
    let borrowed = 0;
    for (const { jobs } of this.#datasets.values()) borrowed += Math.max(0, jobs - this.#reserved);
    return borrowed < this.#shared;
  }

  async waitForRoom(dataset: string, signal?: AbortSignal): Promise<void> {
    while (!this.hasRoom(dataset)) {
      await sleep(1000, undefined, { signal });
      await this.#refresh();
    }
  }

  /** Adds jobs in batches. If a write is interrupted, the next pass adds the rest. */
  writer(): { add(data: JobData): Promise<void>; flush(): Promise<void> } {
    const batch: { data: JobData; turn: number }[] = [];
    const flush = async (): Promise<void> => {
      if (batch.length > 0) await this.#queues.addJobs(batch.splice(0));
    };
    const add = async (data: JobData): Promise<void> => {
      const usage = this.#usageOf(data.job.dataset);
      usage.jobs++;
      usage.lastTurn = Math.min(Math.max(usage.lastTurn, this.#currentTurn) + 1, PRIORITY_LIMIT);
      const { id, source } = data.job;
      batch.push({ data: { ...data, after: usage.newestJobs.get(source.key) }, turn: usage.lastTurn });
      usage.newestJobs.set(source.key, id);
      if (batch.length >= JOBS_PER_WRITE) await flush();
    };
    return { add, flush };
  }

  async #refresh(): Promise<void> {
    const [open, turn] = await Promise.all([this.#queues.openJobs(), this.#queues.nextTurn()]);
    this.#currentTurn = turn;
    this.#datasets = new Map();
    for (const { data, priority } of open.sort((a, b) => a.priority - b.priority)) {
      this.queued.add(data.job.id);
      const usage = this.#usageOf(data.job.dataset);
      usage.jobs++;
      usage.lastTurn = priority;
      usage.newestJobs.set(data.job.source.key, data.job.id);
    }
  }

  #usageOf(dataset: string): DatasetUsage {
    let usage = this.#datasets.get(dataset);
    if (!usage) this.#datasets.set(dataset, (usage = { jobs: 0, lastTurn: 0, newestJobs: new Map() }));
    return usage;
  }
}
