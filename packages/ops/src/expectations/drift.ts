/** Schema drift: the fields that no earlier load had, and that the contract still does not read. */
import { allPlaces, type Column, type Contract, type Table } from "#contract";
import type { Dataset } from "#dataset";
import { type DecisionIndex, fieldId, UnknownFields, unlessDamaged, type VersionRecords } from "#ledger";
import type { Abortable } from "#store";
import type { DriftedField } from "#telemetry";
import { isoTime } from "../time.ts";
import { HORIZON_MS } from "./recent.ts";

/** A drifted field, without the name that takes a read. `row` has the receipt of the first file that had it. */
export interface NewField {
  readonly id: string;
  readonly row: number;
}

const MAX_RECEIPTS_READ = 10;

export class Drift {
  /** Newest first. */
  readonly fields: readonly NewField[];
  readonly #dataset: Dataset;
  readonly #records: VersionRecords;
  readonly #unknown: UnknownFields;

  constructor(dataset: Dataset, records: VersionRecords, decisions: DecisionIndex) {
    this.#dataset = dataset;
    this.#records = records;
    this.#unknown = new UnknownFields(records, decisions);
    const { contract } = dataset;
    const declared = new Set(declaredNames(contract).map(fieldId));
    this.fields = this.#unknown.findNew().filter(({ id, row }) => {
      const { loadedAt, revision } = records.entry(row);
      return loadedAt >= Date.now() - HORIZON_MS && (revision >= contract.revision || !declared.has(id));
    });
  }

  /** Names as many of these fields as a few receipts can. */
  async read(fields: readonly NewField[], options?: Abortable): Promise<DriftedField[]> {
    const byRow = [...Map.groupBy(fields, ({ row }) => row)].slice(0, MAX_RECEIPTS_READ);
    return (await Promise.all(byRow.map(([row, own]) => this.#readFrom(row, own, options)))).flat();
  }

  async #readFrom(row: number, fields: readonly NewField[], options?: Abortable): Promise<DriftedField[]> {
    const entry = this.#records.entry(row);
    const receipt = await unlessDamaged(this.#dataset.ledger.receipts.read(entry, options));
    return fields.flatMap(({ id }) => {
      const field = receipt?.manifest.unknown_fields.find((name) => fieldId(name) === id);
      if (field === undefined || this.#isInsideKnownField(field, row)) return [];
      return { id, field, key: receipt!.source.key, load: entry.load, first_seen_at: isoTime(entry.arrival) };
    });
  }

  /** A `json` column reads all that is inside it. And once a revision reads `a.b`, the rest of an old `a` is not new. */
  #isInsideKnownField(field: string, row: number): boolean {
    const { contract } = this.#dataset;
    const jsonPaths = contract.tables.flatMap((table) =>
      table.columns.flatMap((column) => (column.type === "json" ? pathsOf(contract, table, column) : [])),
    );
    return ancestorsOf(field).some(
      (path) => jsonPaths.includes(path) || this.#unknown.wasSeenBefore(fieldId(path), row),
    );
  }
}

/** Each name under which a manifest could have listed something that the contract reads, or reads a part of. */
function declaredNames(contract: Contract): string[] {
  const paths = contract.tables.flatMap((table) =>
    table.columns.flatMap((column) => {
      const { at, fromDocument } = column;
      // A gap in a fixed-width line is named by its first position.
      if (at) return Array.from({ length: at.end - at.start }, (_, index) => `(column ${at.start + index + 1})`);
      return fromDocument ? [fromDocument.text] : pathsOf(contract, table, column);
    }),
  );
  const headers = contract.csv.embedded.map(({ header }) => header);
  return [...headers, ...paths, ...paths.flatMap(ancestorsOf)];
}

/** The places of a column or of a nested table's array, each from the start of the record. */
function pathsOf(contract: Contract, table: Table, field: Column | Table): string[] {
  const parent = contract.tables.find(({ name }) => name === table.nested?.parent);
  const prefixes = parent ? pathsOf(contract, parent, table).map((path) => [path]) : [[]];
  return allPlaces(table, field).flatMap(({ keys }) => prefixes.map((prefix) => [...prefix, ...keys].join(".")));
}

function ancestorsOf(path: string): string[] {
  return Array.from(path.matchAll(/\./g), ({ index }) => path.slice(0, index));
}
