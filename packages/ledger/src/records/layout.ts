import type { Store } from "#store";

/** Identifies one load of one version of the contract. A manifest can be passed as one. */
export interface LoadRef {
  readonly version: number;
  readonly load: string;
}

type RecordKind =
  | "contracts"
  | "claims"
  | "receipts"
  | "quarantine"
  | "values"
  | "decisions"
  | "expiries"
  | "index"
  | "publications"
  | "notifications"
  | "cache";

/** The keys of a dataset's objects in the output. Each kind of record has its own prefix, so policies can name it. */
export class OutputLayout {
  readonly #dataset: string;

  constructor(dataset: string) {
    this.#dataset = dataset;
  }

  get loads(): string {
    return `${this.#dataset}/`;
  }

  load({ version, load }: LoadRef): string {
    return `${this.loads}v${version}/${load}`;
  }

  table(ref: LoadRef, table: string): string {
    return `${this.load(ref)}/${table}.parquet`;
  }

  manifest(ref: LoadRef): string {
    return `${this.load(ref)}/manifest.json`;
  }

  success(ref: LoadRef): string {
    return `${this.load(ref)}/_SUCCESS`;
  }

  /** A Delta table, whose place stays the same through the versions of the contract. */
  deltaTable(table: string): string {
    return `${this.loads}tables/${table}`;
  }

  /** The Delta table of the current loads. */
  get loadsTable(): string {
    return `${this.loads}loads`;
  }

  get audits(): string {
    return `_audit/${this.#dataset}/`;
  }

  audit({ version, load }: LoadRef): string {
    return `${this.audits}v${version}/${load}.parquet`;
  }

  /** The folder of one kind of record, or of one version's records of that kind. */
  records(kind: RecordKind, version?: number): string {
    return `_headrace/${this.#dataset}/${kind}/${version === undefined ? "" : `v${version}/`}`;
  }

  get probe(): string {
    return `_headrace/${this.#dataset}/probe`;
  }
}

/** The base of the classes that each read and write one kind of object in a dataset's output. */
export abstract class OutputObjects {
  readonly store: Store;
  readonly layout: OutputLayout;

  constructor(store: Store, layout: OutputLayout) {
    this.store = store;
    this.layout = layout;
  }
}
