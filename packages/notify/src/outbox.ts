/**
 * What one receiver has been told of one dataset, and what it has yet to accept. One write changes both, so a
 * notification is stored before it is sent, is never made twice, and is the same each time that it is sent.
 *
 * Any number of processes may share an outbox. Its state is the object with the highest number. A writer creates the
 * next number, and then deletes the lower ones. A paused writer may create a number that has been deleted, but nobody
 * reads that object, and the writer sees the higher one and starts again.
 */
import { encodeRecord, type Ledger, readRecord, unlessDamaged } from "#ledger";
import { type Abortable, isLocked, type ObjectVersion, type Store } from "#store";
import type { Notification } from "./notification.ts";

/** In a fleet, the publishers write the outboxes of `published`, and the monitor writes those of `health`. */
export type Topic = "health" | "published";

export interface OutboxState<Told> {
  readonly told: Told;
  /** Oldest first, which is the order in which they are sent. */
  readonly pending: readonly Notification[];
  /** Nobody sends before this time: another process is sending, or the receiver has asked for a pause. */
  readonly not_before?: number | undefined;
  /** Why the first pending notification was last not accepted. */
  readonly failure?: { readonly at: string; readonly message: string } | undefined;
}

const NAME = /\/(\d{10})\.json$/;

const numberOf = (object: ObjectVersion | undefined): number => Number(object ? NAME.exec(object.key)![1] : 0);

export class Outbox<Told> {
  readonly #store: Store;
  readonly #folder: string;
  #known: { readonly key: string; readonly id: string; readonly state: OutboxState<Told> } | undefined;

  constructor({ store, layout }: Ledger, topic: Topic, receiver: string) {
    this.#store = store;
    this.#folder = `${layout.records("notifications")}${topic}/${receiver}/`;
  }

  /** Every outbox that is stored, even of a receiver that the config no longer has. */
  static async listAll<Told>(ledger: Ledger, topic: Topic, { signal }: Abortable): Promise<Outbox<Told>[]> {
    const folder = `${ledger.layout.records("notifications")}${topic}/`;
    const keys = await Array.fromAsync(ledger.store.list(folder, { signal }));
    const receivers = new Set(keys.map((key) => key.slice(folder.length).split("/")[0]!));
    return Array.from(receivers, (receiver) => new Outbox(ledger, topic, receiver));
  }

  /** Undefined if it has never been written, or is damaged. While nothing changes, it costs one listing. */
  async read(options: Abortable): Promise<OutboxState<Told> | undefined> {
    return (await this.#readNewest(options)).state;
  }

  /**
   * Stores what `change` makes of the state, unless that is undefined, and says whether it did. After a lost race,
   * `change` is called again, perhaps on a state that has its change already.
   */
  async update(
    change: (state?: OutboxState<Told>) => Promise<OutboxState<Told> | undefined> | OutboxState<Told> | undefined,
    options: Abortable,
  ): Promise<boolean> {
    for (;;) {
      const newest = await this.#readNewest(options);
      const state = await change(newest.state);
      if (!state) return false;
      const key = `${this.#folder}${String(newest.number + 1).padStart(10, "0")}.json`;
      const created = await this.#store.create(key, encodeRecord(state), options);
      if (!created) continue;
      const objects = await this.#list(options);
      for (const older of objects.slice(0, -1)) await this.#delete(older, options);
      if (objects.at(-1)?.key !== key) continue;
      this.#known = { key, id: objects.at(-1)!.id, state };
      return true;
    }
  }

  async #readNewest(options: Abortable): Promise<{ number: number; state: OutboxState<Told> | undefined }> {
    for (;;) {
      const object = (await this.#list(options)).at(-1);
      const number = numberOf(object);
      if (!object) return { number, state: undefined };
      const { key, id } = object;
      if (key === this.#known?.key && id === this.#known.id) return { number, state: this.#known.state };
      const reading = readRecord<OutboxState<Told>>(this.#store, key, options);
      const state = await unlessDamaged(reading.then((record) => record ?? ("deleted" as const)));
      if (state === "deleted") continue;
      this.#known = state && { key, id, state };
      return { number, state };
    }
  }

  async #delete(object: ObjectVersion, options: Abortable): Promise<void> {
    try {
      await this.#store.delete(object, options);
    } catch (error) {
      if (!isLocked(error)) throw error;
    }
  }

  async #list({ signal }: Abortable): Promise<ObjectVersion[]> {
    const objects = await Array.fromAsync(this.#store.listVersions(this.#folder, { signal }));
    return objects.filter(({ key }) => NAME.test(key));
  }
}
