/** Notifications from the commands and the monitor. Only a config with `notify` loads this. */
import pLimit from "p-limit";
import type { Dataset } from "#dataset";
import { HealthNotifier, PublishNotifier, receiversOf, type SendOptions } from "#notify";
import type { PublishedTable, Publisher } from "#publish";
import { DATASETS_AT_ONCE, readStatus, type StatusReading } from "../status/index.ts";
import { type CommandOutcome, observe } from "./observe.ts";

const COMMAND_WAIT_MS = 10_000;

/** Sends in the background while a command goes on. No failure of a receiver or of an outbox reaches the command. */
export class CommandNotifier {
  readonly #options: SendOptions;
  readonly #limit = pLimit(DATASETS_AT_ONCE);
  readonly #work: Promise<unknown>[] = [];

  constructor({ signal, emit, waitMs = COMMAND_WAIT_MS }: SendOptions) {
    this.#options = { signal, emit, waitMs };
  }

  /** Makes a pass, and tells of what it published. */
  async publish(publisher: Publisher, pass: () => Promise<PublishedTable[]>): Promise<PublishedTable[]> {
    const notifier = new PublishNotifier(publisher.dataset, this.#options);
    let tables: PublishedTable[] | undefined;
    await notifier.prepare();
    try {
      return (tables = await pass());
    } finally {
      this.#work.push(notifier.tell(publisher, tables));
    }
  }

  /** Call it once the command has finished with the dataset. */
  tellHealth(dataset: Dataset, outcome: CommandOutcome): void {
    if (receiversOf(dataset, "health").length === 0) return;
    // This rejects only when the signal is aborted, which `finish` reports.
    this.#work.push(this.#tellHealth(dataset, outcome).catch(() => {}));
  }

  async finish(): Promise<void> {
    await Promise.all(this.#work);
    this.#options.signal.throwIfAborted();
  }

  async #tellHealth(dataset: Dataset, outcome: CommandOutcome): Promise<void> {
    const { signal } = this.#options;
    const notifier = new HealthNotifier(dataset, this.#options);
    try {
      // This fails within seconds, while a reading would keep retrying.
      if (outcome.runError) await dataset.ledger.checkWritable({ signal });
    } catch {
      signal.throwIfAborted();
      return notifier.tellOfOutage();
    }
    await notifier.tell(observe(await this.#limit(() => readStatus(dataset, null, { signal })), outcome));
  }
}

/** Gives the function that takes each of the monitor's readings. What it starts goes on until the signal is aborted. */
export function notifyOnReadings(datasets: readonly Dataset[], options: SendOptions): (reading: StatusReading) => void {
  const notifiers = new Map(datasets.map((dataset) => [dataset.name, new HealthNotifier(dataset, options)]));
  return (reading) => void notifiers.get(reading.report.dataset)!.tell(observe(reading));
}
