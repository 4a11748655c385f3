/**
 * A log of the input locations that a version has been used with. It lies among the contracts, because whoever registers
 * a contract also writes it. Each name holds a hash of the record, so a listing tells whether the input has changed.
 */
import { hash } from "node:crypto";
import type { Abortable } from "#store";
import { OutputObjects } from "./layout.ts";
import { encodeRecord, requireRecord } from "./record.ts";

export interface InputRecord {
  readonly input: string;
  /** The output's location at the time, which shows where the input should be after both have moved together. */
  readonly output: string;
}

const NAME = /\/inputs\/(\d{10})\.[0-9a-f]{32}\.json$/;

export class Inputs extends OutputObjects {
  /** Oldest first. */
  async read(version: number, options?: Abortable): Promise<InputRecord[]> {
    const keys = await this.#list(version, options);
    return Promise.all(keys.map((key) => requireRecord<InputRecord>(this.store, key, options)));
  }

  async isLatest(version: number, input: string, options?: Abortable): Promise<boolean> {
    return (await this.#list(version, options)).at(-1)?.endsWith(this.#nameEnd(input)) ?? false;
  }

  /** Does nothing if this input is the latest already. */
  async add(version: number, input: string, options?: Abortable): Promise<void> {
    const latest = (await this.#list(version, options)).at(-1);
    if (latest?.endsWith(this.#nameEnd(input))) return;
    const number = String(latest ? Number(NAME.exec(latest)![1]) + 1 : 1).padStart(10, "0");
    const record: InputRecord = { input, output: this.store.location };
    await this.store.create(this.#folder(version) + number + this.#nameEnd(input), encodeRecord(record), options);
  }

  async #list(version: number, options?: Abortable): Promise<string[]> {
    return (await Array.fromAsync(this.store.list(this.#folder(version), options))).filter((key) => NAME.test(key));
  }

  #folder(version: number): string {
    return `${this.layout.records("contracts", version)}inputs/`;
  }

  #nameEnd(input: string): string {
    return `.${hash("sha256", JSON.stringify([input, this.store.location])).slice(0, 32)}.json`;
  }
}
