import type { Abortable, CheckWritableOptions, Store } from "#store";
import type { IndexSnapshot } from "./indexing/index-snapshot.ts";
import { LedgerIndex, type StampOptions } from "./indexing/ledger-index.ts";
import { RefusalCache } from "./indexing/refusal-cache.ts";
import { Claims } from "./records/claims.ts";
import { Contracts } from "./records/contracts.ts";
import { DataObjects } from "./records/data-objects.ts";
import { Decisions } from "./records/decisions.ts";
import { Expiries } from "./records/expiries.ts";
import { OutputLayout, OutputObjects } from "./records/layout.ts";
import { Loads } from "./records/loads.ts";
import type { Manifest } from "./records/manifest.ts";
import { Quarantine } from "./records/quarantine.ts";
import { type ReceiptEntry, Receipts } from "./records/receipts.ts";
import { type ContractNumbers, ContractRegistry } from "./state/contract-registry.ts";
import { DecisionIndex } from "./state/decision-index.ts";

interface StampedHistory {
  readonly decisions: DecisionIndex;
  readonly versions: readonly { readonly contract: ContractNumbers }[];
}

/**
 * Everything that the output holds for one dataset, in every version. The classes of `records/` read and write the
 * objects that docs/storage.md describes, and `indexing/` spares readers a listing of them all. Only the modules of
 * `state/` work out what those records mean.
 */
export class Ledger extends OutputObjects {
  readonly dataset: string;
  readonly claims = new Claims(this.store, this.layout);
  readonly contracts = new ContractRegistry(new Contracts(this.store, this.layout));
  readonly dataObjects = new DataObjects(this.store, this.layout);
  readonly decisions = new Decisions(this.store, this.layout);
  readonly expiries = new Expiries(this.store, this.layout);
  readonly loads = new Loads(this.store, this.layout);
  readonly quarantine = new Quarantine(this.store, this.layout);
  readonly receipts = new Receipts(this.store, this.layout);
  readonly refusalCache = new RefusalCache(this.store, this.layout);
  readonly index: LedgerIndex = new LedgerIndex(this);
  #decisionIndex = new DecisionIndex([]);

  constructor(output: Store, dataset: string) {
    super(output, new OutputLayout(dataset));
    this.dataset = dataset;
  }

  /** The operators' decisions as they stand. It costs one listing, and they are interpreted again only if the log changed. */
  async readDecisions(options?: Abortable): Promise<DecisionIndex> {
    const log = await this.decisions.list(options);
    if (log !== this.#decisionIndex.log) this.#decisionIndex = new DecisionIndex(log);
    return this.#decisionIndex;
  }

  /** The manifest of a receipt's load or, if a reload has replaced that load, of the reload. */
  async readCurrentManifest(entry: ReceiptEntry, decisions: DecisionIndex, options?: Abortable): Promise<Manifest> {
    const reload = decisions.replacementFor(entry);
    if (reload) return this.decisions.readManifest(reload.decision, options);
    return (await this.receipts.read(entry, options)).manifest;
  }

  /** A stamp is text that changes with any record, decision or contract. Undefined if `index` is not stored yet. */
  stampOf(index: IndexSnapshot, { decisions, versions }: StampedHistory): string | undefined {
    const indexed = this.index.stampOf(index);
    const contracts = versions.map(({ contract }) => contract);
    return indexed === undefined ? undefined : `${indexed};${stampOfRules(decisions, contracts)}`;
  }

  /** Whether nothing has been recorded, decided or registered since a stamp was made. It reads none of the records. */
  async hasStamp(stamp: string, options: StampOptions): Promise<boolean> {
    const [indexed, rules] = stamp.split(";");
    if ((await this.index.readStamp(options)) !== indexed) return false;
    return stampOfRules(await this.readDecisions(options), await this.contracts.listNewest(options)) === rules;
  }

  /** Every guarantee rests on create-only writes, so a store without them is refused before anything is loaded. */
  checkWritable(options?: CheckWritableOptions): Promise<void> {
    return this.store.checkWritable(this.layout.probe, options);
  }

  /**
   * Tries each kind of write that a worker makes, and leaves nothing behind. The real write goes among the claims,
   * because a least-privilege policy lets a worker delete nothing else in the output.
   */
  async probeWrites(options?: Abortable): Promise<void> {
    const { store, layout } = this;
    await store.probeWrite(layout.records("claims"), options);
    const folders = [layout.loads, layout.audits, layout.records("receipts"), `${layout.records("index")}inbox/`];
    await Promise.all(folders.map((folder) => store.checkPermission("write", folder, options)));
  }
}

function stampOfRules({ log }: DecisionIndex, contracts: readonly ContractNumbers[]): string {
  return [
    log.length,
    log.at(-1)?.decided_at,
    ...contracts.map(({ version, revision }) => `v${version}r${revision}`),
  ].join();
}
