import type { Column, ColumnType } from "./column.ts";
import type { Contract, Table } from "./contract.ts";
import { mayBeMissingInDelete } from "./merge.ts";

/** The two lineage columns, which come first in every table. */
export const HASH_COLUMN = "source_file_sha256";
export const RECORD_COLUMN = "source_record_number";

/** Holds the fields that no column reads, under `unknown_fields: keep`. */
export const EXTRA_COLUMN = "_extra";

/** The field in which `headrace rejects` gives a record's reasons. It is ignored if the record is sent again. */
export const REASONS_FIELD = "_rejected_because";

/** The key under which `_extra`, and a rejected record, hold what the record's document has outside `json.records`. */
export const DOCUMENT_FIELD = "_document";

/** No contract may give a column one of these names. */
export const RESERVED_NAMES = [HASH_COLUMN, RECORD_COLUMN, EXTRA_COLUMN, REASONS_FIELD];

export type OutputType =
  | { readonly kind: Exclude<ColumnType, "decimal"> }
  | { readonly kind: "decimal"; readonly precision: number; readonly scale: number };

/** A column of a table's Parquet files. */
export interface OutputColumn {
  readonly name: string;
  readonly type: OutputType;
  readonly optional: boolean;
  /** `declared` is a column under a table's `columns`. An inherited column keeps the role that it has in the parent. */
  readonly role: "lineage" | "position" | "declared" | "extra" | "derived";
  /** Whether its values are copied from the parent table's column of the same name. */
  readonly inherited: boolean;
}

type ContractTables = Pick<Contract, "tables" | "unknownFields" | "merge">;

/** Every column of a table's Parquet files, in order: lineage, inherited, position, declared, and `_extra`. */
export function outputColumns(contract: ContractTables, table: Table): OutputColumn[] {
  const keepsUnknownFields = contract.unknownFields === "keep" && table.nested === null;
  const asStored = (spec: Table): Table => ({
    ...spec,
    columns: spec.columns.map((own) => (mayBeMissingInDelete(contract, spec, own) ? { ...own, optional: true } : own)),
  });
  return [
    generatedColumn(HASH_COLUMN, "string", "lineage"),
    generatedColumn(RECORD_COLUMN, "int64", "lineage"),
    ...dataColumns(asStored(table), contract.tables.map(asStored)),
    ...(keepsUnknownFields ? [generatedColumn(EXTRA_COLUMN, "json", "extra")] : []),
  ];
}

/** The columns of a published table: those of its loads, and then the dates that `partition_by` derives. */
export function publishedColumns(contract: ContractTables, table: Table): OutputColumn[] {
  // Delta reads an empty partition value as null, so even a required string may be null there.
  const loaded = outputColumns(contract, table).map((column) =>
    column.type.kind === "string" && table.partitionBy.some(({ name }) => name === column.name)
      ? { ...column, optional: true }
      : column,
  );
  const derived = table.partitionBy
    .filter(({ unit }) => unit !== null)
    .map(({ name, source }) => ({
      ...generatedColumn(name, "date", "derived"),
      optional: loaded.find((column) => column.name === source)!.optional,
    }));
  return [...loaded, ...derived];
}

/** The inherited, position and declared columns of a table. `tables` must include the table's ancestors. */
export function dataColumns(table: Table, tables: readonly Table[]): OutputColumn[] {
  const declared = table.columns.map(declaredColumn);
  if (table.nested === null) return declared;
  const { parent, inherit, position } = table.nested;
  const parentColumns = dataColumns(tables.find(({ name }) => name === parent)!, tables);
  return [
    ...inherit.map((name) => ({ ...parentColumns.find((column) => column.name === name)!, inherited: true })),
    ...(position === null ? [] : [generatedColumn(position, "int32", "position")]),
    ...declared,
  ];
}

/** Writes a type as messages and SQL do, such as `string` or `decimal(18,2)`. */
export function formatType(type: OutputType): string {
  return type.kind === "decimal" ? `decimal(${type.precision},${type.scale})` : type.kind;
}

function declaredColumn({ name, type: kind, precision, scale, optional }: Column): OutputColumn {
  const type = kind === "decimal" ? { kind, precision, scale } : { kind };
  return { name, type, optional, role: "declared", inherited: false };
}

function generatedColumn(name: string, kind: Exclude<ColumnType, "decimal">, role: OutputColumn["role"]): OutputColumn {
  return { name, type: { kind }, optional: role === "extra", role, inherited: false };
}
