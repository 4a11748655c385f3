/** The Delta tables that a dataset has, and what each must become. */
import { hash } from "node:crypto";
import {
  type Contract,
  hasDeletes,
  type OutputType,
  outputColumns,
  publishedColumns,
  RECORD_COLUMN,
  type Table,
} from "#contract";
import type { Dataset } from "#dataset";
import type { Abortable } from "#store";
import { type Part, partOf } from "./contents.ts";
import {
  type DataFile,
  DeltaTable,
  keepsFiles,
  type TableColumn,
  type TableDefinition,
  type TableState,
} from "./delta/index.ts";
import type { Publication } from "./publication.ts";
import { PublicationLog } from "./publication-log.ts";

/**
 * - `rows`: a table of the current contract.
 * - `retired`: a table that only other versions of the contract have. It is kept empty.
 * - `deletes`: the winning deletes of a merge, which keep older records from bringing their keys back. It is private.
 * - `loads`: the current loads.
 */
export type TargetKind = "rows" | "retired" | "deletes" | "loads";

export interface TablePlace {
  readonly kind: TargetKind;
  readonly name: string;
  /** The table's key in the output. */
  readonly root: string;
}

export interface Target extends TablePlace {
  /** Only for `rows`. */
  readonly table: Table | undefined;
  readonly delta: DeltaTable;
  /** Undefined if the table does not exist yet. */
  readonly state: TableState | undefined;
  readonly definition: TableDefinition;
  /** The publication that it must reach. */
  readonly publication: number;
  /** When that was made. It is known only if the table is behind. */
  readonly publishedAt: number | undefined;
  /** The publication that its files reflect, or 0 if none of them can stay. */
  readonly reached: number;
}

/** What a target needs in order to reach its publication. Nothing has been written to the output. */
export interface Change {
  readonly add: readonly Part[];
  readonly remove: readonly DataFile[];
}

export interface TableOpener {
  /** Gives a table that is to be read or committed to in another way than usual, as for a repair. */
  readonly openTable?: ((root: string) => DeltaTable | undefined) | undefined;
}

const typed = (kind: Exclude<OutputType["kind"], "decimal">, ...names: string[]): TableColumn[] =>
  names.map((name) => ({ name, type: { kind } }));

export const LOADS_COLUMNS = [
  ...typed("string", "dataset", "source", "key", "source_file_sha256", "load"),
  ...typed("int32", "version", "revision", "deliveries"),
  ...typed("timestamp", "modified_at", "loaded_at"),
  ...typed("json", "captures"),
  ...typed("boolean", "complete"),
  ...typed("int64", "read", "loaded", "repaired", "quarantined", "duplicates", "filtered", "skipped"),
];

/** The files of a table can stay only while this property does. */
const LAYOUT_PROPERTY = "headrace.layout";

/** The tables that any of these versions of the contract has, in the order of their commits: children before parents. */
export function placesOf({ ledger: { layout } }: Dataset, current: Contract, all: readonly Contract[]): TablePlace[] {
  const own = current.tables.map(({ name }) => name).reverse();
  const others = new Set(
    all.flatMap(({ tables }) => tables.map(({ name }) => name)).filter((name) => !own.includes(name)),
  );
  const deletes = { name: "_deletes", root: `${layout.records("publications")}deletes` };
  return [
    ...own.map((name) => ({ kind: "rows" as const, name, root: layout.deltaTable(name) })),
    ...[...others].map((name) => ({ kind: "retired" as const, name, root: layout.deltaTable(name) })),
    ...(all.some(hasDeletes) ? [{ kind: "deletes" as const, ...deletes }] : []),
    // No table's name can start with `_`.
    { kind: "loads", name: own.includes("loads") || others.has("loads") ? "_loads" : "loads", root: layout.loadsTable },
  ];
}

/** `known` has the states that were last seen, by root. A table that is not needed, and was never made, is left out. */
export async function readTargets(
  dataset: Dataset,
  publication: Pick<Publication, "current" | "header" | "number" | "last">,
  known: Readonly<Record<string, TableState | undefined>>,
  { signal, asUnpublished, openTable }: Abortable & TableOpener & { readonly asUnpublished?: boolean },
): Promise<Target[]> {
  const { contract, history } = publication.current;
  const { last, header } = publication;
  const log = new PublicationLog(dataset.ledger);
  const times = new Map([[last.number, last.entry && Date.parse(last.entry.published_at)]]);
  async function timeOf(number: number): Promise<number | undefined> {
    if (!times.has(number)) times.set(number, await log.readTime(number, { signal }));
    return times.get(number);
  }

  const contracts = history.versions.map((version) => version.contract);
  const targets: Target[] = [];
  // Reading against the order of the commits never shows a parent that is ahead of its children.
  for (const place of placesOf(dataset, contract, contracts).reverse()) {
    const delta = openTable?.(place.root) ?? new DeltaTable(dataset.ledger.store, place.root, { signal });
    const state = asUnpublished ? undefined : await delta.read(known[place.root]);
    const table = place.kind === "rows" ? contract.tables.find(({ name }) => name === place.name) : undefined;
    const kind = place.kind === "deletes" && !hasDeletes(contract) ? "retired" : place.kind;
    if (kind === "retired" && !state) continue;
    const layout = hash("sha256", JSON.stringify([header.series, table?.partitionBy])).slice(0, 32);
    const definition = {
      ...(kind === "retired" ? state!.definition : shapeOf(kind, contract, table)),
      properties: { [LAYOUT_PROPERTY]: layout },
    };
    const canStay =
      state?.definition.properties[LAYOUT_PROPERTY] === layout &&
      keepsFiles(state.definition, definition) &&
      // A log that has been restored gives the numbers and the ids after that point out again, to other loads.
      (state.publishedAt === undefined || state.publishedAt === (await timeOf(state.publication)));
    const reached = canStay ? state.publication : 0;
    const { rows_changed_in, loads_changed_in = publication.number } = header;
    const wanted = (kind === "retired" && reached) || (kind === "loads" ? loads_changed_in : rows_changed_in);
    let publishedAt: number | undefined;
    if (reached < wanted) publishedAt = wanted > last.number ? Date.parse(header.published_at) : await timeOf(wanted);
    targets.unshift({ ...place, kind, table, delta, state, definition, reached, publication: wanted, publishedAt });
  }
  return targets;
}

export function isBehind({ reached, publication }: Target): boolean {
  return reached < publication;
}

/** The files that a change starts from, each with its contents. There are none if the table is built afresh. */
export function filesOf({ state, delta, reached }: Target): { file: DataFile; part: Part }[] {
  return reached === 0 ? [] : state!.files.map((file) => ({ file, part: partOf(file, delta.key(file.path)) }));
}

function shapeOf(kind: TargetKind, contract: Contract, table: Table | undefined): Omit<TableDefinition, "properties"> {
  if (kind === "loads") return { columns: LOADS_COLUMNS, partitionBy: [] };
  if (table)
    return { columns: publishedColumns(contract, table), partitionBy: table.partitionBy.map(({ name }) => name) };
  const first = contract.tables[0]!;
  const names = [RECORD_COLUMN, ...first.key, contract.merge!.orderBy?.name];
  return { columns: outputColumns(contract, first).filter(({ name }) => names.includes(name)), partitionBy: [] };
}
