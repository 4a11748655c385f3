// Matches a file's fields to a contract's paths.
import { allPlaces, type Column, type Contract, type FieldPath, type Table, testedFields } from "#contract";
import type { ParquetLayout, Spelling } from "../../conversion.ts";
import { normalizeHeader } from "../csv/header.ts";
import { isWrittenAsObject, type RowStyle } from "./assemble.ts";
import type { Field, Struct } from "./schema.ts";
import { adaptColumn, columnId, spellingOf } from "./spellings.ts";

export class Binding implements RowStyle {
  /** The file's row, with the contract's names for the fields that it finds only in another case or spacing. */
  readonly root: Struct;
  readonly mapsAsLists = new Set<Field>();
  readonly jsonAsText = new Set<Field>();
  readonly layout: ParquetLayout;
  readonly #spellings: Record<string, Spelling[]> = {};
  readonly #contract: Contract;

  constructor(root: Struct, contract: Contract, table: Table) {
    this.#contract = contract;
    this.root = withNames(root, new Set([...topLevelNames(contract, table).values()].flat()));
    this.#bind(table, [this.root]);
    const { fields } = this.root;
    const isText = (field: Field): boolean =>
      field.kind === "leaf" &&
      (field.type.name === "text" || (field.type.name === "json" && this.jsonAsText.has(field)));
    const texts = fields.filter(
      (field) => isText(field) && readersOf(table, field.name).some(({ type }) => type !== "string"),
    );
    const namesOf = (list: readonly Field[]): string[] => list.map(({ name }) => name);
    this.layout = { format: "parquet", names: namesOf(fields), texts: namesOf(texts), spellings: this.#spellings };
  }

  /** `rows` are the fields from which a table takes its rows. Variants may give it several. */
  #bind(table: Table, rows: readonly Field[]): void {
    const names = table.nested ? [] : this.root.fields.map(({ name }) => name);
    const findAll = (paths: readonly FieldPath[]): Field[] =>
      rows.flatMap((row) => paths.flatMap((path) => this.#find(row, placeAmong(names, path).keys) ?? []));
    for (const child of childrenOf(this.#contract, table)) {
      const arrays = findAll(allPlaces(table, child)).filter((field) => field.kind === "list" || field.kind === "map");
      for (const array of arrays) this.mapsAsLists.add(array);
      this.#bind(
        child,
        arrays.map(({ element }) => element),
      );
    }
    for (const column of table.columns) {
      const fields = findAll(pathsOf(table, column));
      const spellings = fields.map(spellingOf);
      if (adaptColumn(column, spellings) !== column) this.#spellings[columnId(table, column)] = spellings;
      if (column.type !== "json") for (const field of fields) this.jsonAsText.add(field);
    }
  }

  #find(field: Field | undefined, [key, ...rest]: readonly string[]): Field | undefined {
    if (key === undefined || field === undefined) return field;
    if (field.kind === "leaf") return undefined;
    if (field.kind === "struct")
      return this.#find(
        field.fields.find(({ name }) => name === key),
        rest,
      );
    const isObject = field.kind === "map" && isWrittenAsObject(field, this);
    return this.#find(isObject ? field.element.fields[1] : field.element, rest);
  }
}

/** The columns that take the whole of a top-level field. */
export function readersOf(table: Table, name: string): Column[] {
  return table.columns.filter((column) => pathsOf(table, column).some(({ text }) => text === name));
}

/** As in CSV, a top-level name that is the whole text of a path comes first. pandas flattens objects to such names. */
export function placeAmong(names: readonly string[], path: FieldPath): FieldPath {
  return path.keys.length > 1 && names.includes(path.text) ? { ...path, keys: [path.text] } : path;
}

/** For each column and nested table that is read from a row, the top-level names under which it may be. */
export function topLevelNames(contract: Contract, table: Table): Map<Column | Table, string[]> {
  const columns = [...table.columns.filter(({ fromPath }) => fromPath === null), ...testedFields(table)];
  const namesIn = (paths: readonly FieldPath[]): string[] =>
    paths.flatMap(({ keys, text }) => [...keys.slice(0, 1), text]);
  return new Map<Column | Table, string[]>([
    ...columns.map((column): [Column, string[]] => [column, namesIn(pathsOf(table, column))]),
    ...childrenOf(contract, table).map((child): [Table, string[]] => [child, namesIn(allPlaces(table, child))]),
  ]);
}

/** A row has no document around it, so `from_document` reads from the row, as it does in NDJSON. */
function pathsOf(table: Table, column: Column): FieldPath[] {
  return column.fromDocument ? [column.fromDocument] : allPlaces(table, column);
}

function childrenOf({ tables }: Contract, { name }: Table): Table[] {
  return tables.filter(({ nested }) => nested?.parent === name);
}

/** Names match as a CSV header's do, unless that would be ambiguous. Warehouses export them in upper case. */
function withNames(root: Struct, wanted: ReadonlySet<string>): Struct {
  const own = new Set(root.fields.map(({ name }) => name));
  const missing = Map.groupBy(wanted.difference(own), normalizeHeader);
  const unread = Map.groupBy(own.difference(wanted), normalizeHeader);
  const fields = root.fields.map((field) => {
    const key = normalizeHeader(field.name);
    const isMatch = !wanted.has(field.name) && missing.get(key)?.length === 1 && unread.get(key)!.length === 1;
    return isMatch ? { ...field, name: missing.get(key)![0]! } : field;
  });
  return { ...root, fields };
}
