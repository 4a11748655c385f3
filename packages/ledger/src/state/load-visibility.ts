/**
 * Whether readers see a delivery's rows, and what they see in its place. Only `CurrentLoads` and `currentVersion` decide
 * what is current, as they do for the tables. This file looks among their answers for a delivery's successor.
 */
import type { Abortable } from "#store";
import type { IndexSnapshot } from "../indexing/index-snapshot.ts";
import type { Ledger } from "../ledger.ts";
import { OUTCOMES, type ReceiptEntry } from "../records/receipts.ts";
import type { ContractNumbers } from "./contract-registry.ts";
import type { CurrentLoads } from "./current-loads.ts";
import { type DatasetHistory, readCurrentLoads, readDatasetHistory, type VersionHistory } from "./dataset-history.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { isAdditive } from "./key-history.ts";

export interface Visibility {
  /** Whether readers see the rows of its load, through this delivery or another with the same bytes. */
  readonly isCurrent: boolean;
  /** The delivery with other bytes that has taken its place in its own version. */
  readonly replacement: ReceiptEntry | undefined;
  /** Another delivery that readers see in its place: one with its bytes, its replacement, or itself in their version. */
  readonly currentDelivery: ReceiptEntry | undefined;
  /** For a duplicate, the delivery that committed its load. */
  readonly twin: ReceiptEntry | undefined;
}

export class LoadVisibility {
  /** The last one for each index, with the numbers of the contracts that were registered then. */
  static readonly #last = new WeakMap<IndexSnapshot, { visibility: LoadVisibility; contracts: string }>();
  readonly history: DatasetHistory;
  readonly #ledger: Ledger;
  /** Each is worked out when a delivery of that version is first asked about. */
  readonly #loads = new Map<VersionHistory, Promise<CurrentLoads>>();

  private constructor(ledger: Ledger, history: DatasetHistory) {
    this.#ledger = ledger;
    this.history = history;
  }

  /** It goes through all the loads, so it is worked out again only when a record, a decision or a contract is new. */
  static async read(ledger: Ledger, index: IndexSnapshot, { signal }: Abortable = {}): Promise<LoadVisibility> {
    const numbersOf = (all: readonly ContractNumbers[]): string =>
      all.map((it) => `${it.version}.${it.revision}`).join();
    const last = LoadVisibility.#last.get(index);
    const isUpToDate =
      last &&
      last.visibility.history.decisions === (await ledger.readDecisions({ signal })) &&
      last.contracts === numbersOf(await ledger.contracts.listNewest({ signal }));
    if (isUpToDate) return last.visibility;
    const history = await readDatasetHistory(ledger, { signal, index });
    const visibility = new LoadVisibility(ledger, history);
    LoadVisibility.#last.set(index, {
      visibility,
      contracts: numbersOf(history.versions.map(({ contract }) => contract)),
    });
    return visibility;
  }

  async readFor(receipt: ReceiptEntry): Promise<Visibility> {
    const { versions, current } = this.history;
    const version = versions.find((each) => each.version === receipt.version)!;
    const own = await this.#readIn(version, receipt);
    const counterpart = version === current ? receipt : current!.records.bySource(receipt.sourceId);
    const seen = version === current ? own : counterpart && (await this.#readIn(current!, counterpart));
    const currentDelivery = seen?.holder ?? seen?.replacement;
    return {
      isCurrent: version === current && own.holder !== undefined,
      replacement: own.replacement,
      currentDelivery: currentDelivery === receipt ? undefined : currentDelivery,
      twin: receipt.outcome === "duplicate" ? findCommitter(version, receipt.load) : undefined,
    };
  }

  async #readIn(
    version: VersionHistory,
    receipt: ReceiptEntry,
  ): Promise<{ holder?: ReceiptEntry | undefined; replacement?: ReceiptEntry | undefined }> {
    const { decisions } = this.history;
    const loads = await this.#readLoads(version);
    if (loads.has(receipt)) return { holder: receipt };
    const successor = decisions.withdrawalOf(receipt) ? undefined : findSuccessor(version, loads, receipt, decisions);
    return {
      holder: loads.deliveryOf(receipt.load),
      replacement: successor?.load === receipt.load ? undefined : successor,
    };
  }

  /** Callers share the result, so it takes none of their signals, and a failure is not kept. */
  #readLoads(version: VersionHistory): Promise<CurrentLoads> {
    if (!this.#loads.has(version)) {
      const reading = readCurrentLoads(this.#ledger, version, this.history.decisions);
      this.#loads.set(version, reading);
      reading.catch(() => this.#loads.delete(version));
    }
    return this.#loads.get(version)!;
  }
}

/** The current delivery that keeps this one from being current. Fixed rejects have none: they leave with their load. */
function findSuccessor(
  { rule, records, groups }: VersionHistory,
  loads: CurrentLoads,
  receipt: ReceiptEntry,
  decisions: DecisionIndex,
): ReceiptEntry | undefined {
  const key = records.key(receipt.keyHash);
  if (key.ownerOf(receipt.load)) return undefined;
  if (rule === "snapshot") return loads.rows.length > 0 ? records.entry(loads.rows[0]!) : undefined;
  if (!isAdditive(rule)) return groups?.currentFor(receipt, decisions) ?? key.judge(rule, decisions).accepted[0];
  // The same bytes may have grown under another key.
  return records
    .keysOfStages([receipt.load])
    .flatMap((history) => [...history.descendantsOf([receipt.load])])
    .flatMap((load) => loads.deliveryOf(load) ?? [])
    .at(-1);
}

function findCommitter({ records: { receipts, entry } }: VersionHistory, load: string): ReceiptEntry | undefined {
  const outcome = receipts.number("outcome");
  const rows = receipts.hash("load").find(load);
  const row = rows.find((each) => OUTCOMES[outcome(each)] === "loaded");
  return row === undefined ? undefined : entry(row);
}
