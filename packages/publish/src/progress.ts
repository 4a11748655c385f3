/**
 * How far publishing has got, for those who watch it. Unlike the tables' logs it holds no cell value, so a monitor may
 * read it. Publishing never relies on it, and every pass puts it right if it is missing or out of date.
 */
import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { CachedObject, type CurrentLoads, type DatasetHistory, type Ledger } from "#ledger";
import type { Abortable } from "#store";

/** What a pass started from. */
export interface PassInput {
  /** The ledger's stamp, which changes with every record. */
  readonly stamp: string | undefined;
  /** From `digestOfLoads`. */
  readonly digest: string;
  /** When the pass began to read the ledger, in milliseconds since 1970. */
  readonly startedAt: number;
}

export interface TableSummary {
  readonly name: string;
  readonly root: string;
  readonly version: number;
  readonly rows: number;
  readonly files: number;
}

export interface FinishedPass extends PassInput {
  readonly tables: readonly TableSummary[];
}

export interface Progress {
  readonly pass?: FinishedPass | undefined;
  /** Why the passes since that one have failed. */
  readonly failure?: { readonly code: string; readonly message: string } | undefined;
}

export class ProgressRecord {
  readonly #object: CachedObject<Progress>;

  constructor({ store, layout }: Ledger) {
    this.#object = new CachedObject(store, `${layout.records("cache")}progress`);
  }

  async read(options: Abortable): Promise<Progress> {
    return (await this.#object.read(options)) ?? {};
  }

  recordPass(pass: FinishedPass, options: Abortable): Promise<void> {
    return this.#object.write({ pass }, options);
  }

  /** For a pass that found nothing to do. It writes only if the record says otherwise. */
  async confirmPass(pass: FinishedPass, options: Abortable): Promise<void> {
    const { pass: stored, failure } = await this.read(options);
    const isSame = stored?.stamp === pass.stamp && isDeepStrictEqual(stored?.tables, pass.tables);
    if (failure || !isSame) await this.recordPass(pass, options);
  }

  async recordFailure({ code, message }: NonNullable<Progress["failure"]>, options: Abortable): Promise<void> {
    const { pass, failure } = await this.read(options);
    if (failure?.message !== message) await this.#object.write({ pass, failure: { code, message } }, options);
  }
}

/**
 * Names the contract and the set of current loads, so a duplicate or a quarantined file leaves it as it is. Under
 * `merge` it names their deliveries instead, since a duplicate can change which record wins. It makes no object for a
 * load, which keeps it quick and small at a million of them.
 */
export function digestOfLoads({ current, decisions }: DatasetHistory, loads: CurrentLoads): string {
  const { contract, records } = current!;
  const hashes = records.receipts.hash(contract.merge ? "sourceId" : "load");
  const prefixes = new Float64Array(loads.rows.length)
    .map((_, index) => Number.parseInt(hashes.at(loads.rows[index]!).slice(0, 13), 16))
    .sort();
  let distinct = 0;
  for (const prefix of prefixes) if (prefix !== prefixes[distinct - 1]) prefixes[distinct++] = prefix;
  const reloads = decisions.inForce("reload").filter(({ version }) => version === contract.version);
  const parts = [
    contract.version,
    contract.revision,
    hash("sha256", prefixes.subarray(0, distinct)),
    ...loads.fixes.map(({ load }) => load),
    ...reloads.map(({ replacement }) => replacement),
  ];
  return hash("sha256", parts.join());
}
