import type { Abortable } from "#store";
import { Inputs } from "./inputs.ts";
import { OutputObjects } from "./layout.ts";
import { encodeRecord, readRecord } from "./record.ts";

/** A registered contract. A version and revision, once registered, never change their meaning. */
export interface ContractRecord {
  readonly version: number;
  readonly revision: number;
  readonly registered_at: string;
  /** The hash of the parsed contract, which comments and formatting do not affect. */
  readonly sha256: string;
  /** The YAML as it was written. */
  readonly text: string;
}

export class Contracts extends OutputObjects {
  readonly inputs = new Inputs(this.store, this.layout);

  /** The numbers of every registered contract, in no particular order. */
  async list(options?: Abortable): Promise<Pick<ContractRecord, "version" | "revision">[]> {
    const keys = await Array.fromAsync(this.store.list(this.layout.records("contracts"), options));
    const names = keys.map((key) => /\/v(\d+)\/r(\d+)\.json$/.exec(key)).filter((name) => name !== null);
    return names.map(([, version, revision]) => ({ version: Number(version), revision: Number(revision) }));
  }

  read(version: number, revision: number, options?: Abortable): Promise<ContractRecord | undefined> {
    return readRecord<ContractRecord>(this.store, this.#key(version, revision), options);
  }

  /** Does nothing if that version and revision exist already. */
  async create(record: ContractRecord, options?: Abortable): Promise<void> {
    await this.store.create(this.#key(record.version, record.revision), encodeRecord(record), options);
  }

  url(version: number, revision: number): string {
    return this.store.url(this.#key(version, revision));
  }

  #key(version: number, revision: number): string {
    return `${this.layout.records("contracts", version)}r${revision}.json`;
  }
}
