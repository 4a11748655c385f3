import { hash } from "node:crypto";
import type { Dataset } from "#dataset";
import { findHealthNews, type HealthTold, NOTHING_TOLD, type Observation } from "./health-news.ts";
import { createNotification, type Notification } from "./notification.ts";
import { receiversOf } from "./receivers.ts";
import { Sender, type SendOptions } from "./sender.ts";

const HOUR = 3_600_000;
const OUTAGE = "output_unavailable";

/** Tells a dataset's receivers of its dead letters, troubles and drift. Its methods never reject. */
export class HealthNotifier {
  readonly #dataset: Dataset;
  readonly #senders: readonly Sender<HealthTold>[];
  /** The outboxes that could not be used, with when their receivers were told so. No store can remember that. */
  readonly #outages = new Map<Sender<HealthTold>, number | undefined>();

  constructor(dataset: Dataset, options: SendOptions) {
    this.#dataset = dataset;
    this.#senders = receiversOf(dataset, "health").map((receiver) => new Sender(dataset, "health", receiver, options));
  }

  async tell(seen: Observation): Promise<void> {
    await Promise.all(this.#senders.map((sender) => this.#tell(sender, seen)));
  }

  /** For a command that has found the output unusable. */
  async tellOfOutage(): Promise<void> {
    await Promise.all(this.#senders.map((sender) => sender.sendUnstored(this.#describeOutage(Date.now()))));
  }

  async #tell(sender: Sender<HealthTold>, seen: Observation): Promise<void> {
    const toldAt = this.#outages.get(sender);
    const isRecorded = await sender.record((told = NOTHING_TOLD) =>
      findHealthNews(toldAt === undefined ? told : withOutage(told, toldAt), seen, sender.receiver),
    );
    if (isRecorded) {
      this.#outages.delete(sender);
      return sender.send();
    }
    // One failure may be a blip, so a watcher tells of the second in a row.
    const isDue = this.#outages.has(sender) && toldAt === undefined;
    const isTold = isDue && (await sender.sendUnstored(this.#describeOutage(seen.at)));
    this.#outages.set(sender, isTold ? seen.at : toldAt);
  }

  /** Every process makes the same notification during one hour, so that a receiver can drop the repeats. */
  #describeOutage(now: number): Notification {
    const { name, ledger } = this.#dataset;
    const message = `Headrace cannot read or write its records in ${ledger.store.location}. Its log says why.`;
    const time = now - (now % HOUR);
    const data = { count: 1, troubles: [{ code: OUTAGE, message, new: true }] };
    const id = hash("sha256", JSON.stringify([name, time, message])).slice(0, 32);
    return createNotification(name, { type: "unhealthy", data }, { id, time });
  }
}

/** Adds what was told while nothing could be stored, so that a recovery follows it. */
function withOutage(told: HealthTold, toldAt: number): HealthTold {
  const troubles = { ...told.troubles, [OUTAGE]: { open: true, flaps: OUTAGE in told.troubles } };
  return { ...told, troubles, unhealthy_since: told.unhealthy_since ?? toldAt };
}
