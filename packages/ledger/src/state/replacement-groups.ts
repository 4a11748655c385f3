/**
 * Under `replace_by`, the files that share those captures form a group, and the newest of them replaces the others.
 *
 * - A file's captures are those that its receipt recorded, so a later change of `path` moves no load to another group.
 * - Files under different keys are ordered as snapshots are: by `arrival` as first recorded, and then by key.
 */
import { type Contract, matchPath } from "#contract";
import { type Abortable, compareKeys } from "#store";
import type { IndexSnapshot } from "../indexing/index-snapshot.ts";
import { readDetails } from "../indexing/scan.ts";
import type { VersionRecords } from "../indexing/version-records.ts";
import type { Ledger } from "../ledger.ts";
import type { Manifest } from "../records/manifest.ts";
import type { ReceiptEntry } from "../records/receipts.ts";
import type { DecisionIndex } from "./decision-index.ts";
import { snapshotTime } from "./key-history.ts";

/** Adds the captures of the receipts that the index knows only by name, by reading their bodies. */
export async function readCaptures(ledger: Ledger, index: IndexSnapshot, options: Abortable): Promise<IndexSnapshot> {
  return index.withBlocks(await readDetails(ledger, index, Infinity, options));
}

export class ReplacementGroups {
  readonly #contract: Contract;
  readonly #records: VersionRecords;
  /** By the values of its captures, the rows of each group's receipts. It is built on first use. */
  #groups: Map<string, number[]> | undefined;

  /** `records` must come from `readCaptures`. A receipt whose body could not be read is in no group. */
  constructor(contract: Contract, records: VersionRecords) {
    this.#contract = contract;
    this.#records = records;
  }

  /** Of the rows that are current under their own keys, those that a file under another key has replaced. */
  *replacedRows(isCurrent: (row: number) => boolean, decisions: DecisionIndex): Generator<number> {
    for (const all of this.#byCaptures.values()) {
      const rows = all.filter(isCurrent);
      if (rows.length < 2) continue;
      const { keyHash } = this.#newest(rows, decisions)!;
      yield* rows.filter((row) => this.#records.entry(row).keyHash !== keyHash);
    }
  }

  /** The current delivery of the group that a receipt is in. */
  currentFor(receipt: ReceiptEntry, decisions: DecisionIndex): ReceiptEntry | undefined {
    return this.#newest(this.#rowsOf(this.#records.details(receipt)?.captures), decisions);
  }

  /** Whether the group of a file that has no receipt here has loaded a later one, under another key. */
  hasLaterThan(key: string, time: number): boolean {
    const records = this.#records;
    return records.keys(this.#rowsOf(matchPath(this.#contract.path!, key))).some((history) =>
      history.deliveries.some((other) => {
        const otherKey = this.#keyOf(other);
        return otherKey !== key && (snapshotTime(history, other, true) - time || compareKeys(otherKey, key)) > 0;
      }),
    );
  }

  /** The newest of these rows that is still current under its own key. */
  #newest(rows: readonly number[], decisions: DecisionIndex): ReceiptEntry | undefined {
    const members = new Set(rows);
    let newest: { receipt: ReceiptEntry; time: number } | undefined;
    for (const history of this.#records.keys(rows)) {
      const receipt = history.judge("replace", decisions).accepted.find((it) => members.has(this.#records.rowOf(it)));
      if (!receipt) continue;
      const time = snapshotTime(history, receipt, true);
      const sign = newest ? time - newest.time || compareKeys(this.#keyOf(receipt), this.#keyOf(newest.receipt)) : 1;
      if (sign > 0) newest = { receipt, time };
    }
    return newest?.receipt;
  }

  #keyOf(receipt: ReceiptEntry): string {
    return this.#records.details(receipt)?.key ?? "";
  }

  #rowsOf(captures: Manifest["captures"] | null | undefined): readonly number[] {
    return (captures && this.#byCaptures.get(this.#nameOf(captures))) ?? [];
  }

  /** No capture holds a slash. */
  #nameOf(captures: Manifest["captures"]): string {
    return this.#contract.replaceBy.map((name) => captures[name]).join("/");
  }

  get #byCaptures(): Map<string, number[]> {
    if (this.#groups) return this.#groups;
    const groups = new Map<string, number[]>();
    for (const [row, { captures }] of this.#records.receipts.scan("details")) {
      const name = this.#nameOf(captures);
      if (groups.has(name)) groups.get(name)!.push(row);
      else groups.set(name, [row]);
    }
    return (this.#groups = groups);
  }
}
