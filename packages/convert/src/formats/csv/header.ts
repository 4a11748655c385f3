// Matches a row of names to the fields that a contract reads.
import { allPlaces, type Contract, type FieldPath, REASONS_FIELD, type Table } from "#contract";
import { unwrapExcelText } from "../../values/excel-text.ts";

/** Names match in any letter case and without outer white space or `="…"`. Inner runs of white space, `-` and `_` match. */
export function normalizeHeader(name: string): string {
  return (unwrapExcelText(name) ?? name)
    .normalize()
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, "_");
}

/** The name that tells a cell from an earlier one with the same header, or names one that has no header. */
export function nameByPosition(name: string, position: number): string {
  return `${name.trim()} (column ${position})`.trim();
}

/** Where a field is in a row: its cell and, if that cell holds JSON, the field's whole path. */
interface CellLocation {
  readonly cell: number;
  readonly embeddedKeys: readonly string[] | null;
}

/** Something that a header must hold: a column, or the array of a nested table. */
interface ExpectedField {
  readonly fieldPaths: readonly FieldPath[];
  readonly isArray: boolean;
  readonly mayBeAbsent?: boolean;
  readonly optional?: boolean;
}

/** What a contract expects of the header of one table's file. */
export class ExpectedHeader {
  readonly fields: readonly ExpectedField[];
  /** Every name that a header may use for those fields. */
  readonly knownNames: ReadonlySet<string>;
  /** Those of them that give a position, as in `id (column 2)`, each with its two parts. */
  readonly positioned = new Map<string, { readonly name: string; readonly position: number }>();
  readonly #embedded: ReadonlyMap<string, string>;

  constructor(contract: Contract, table: Table) {
    const columns = table.columns.filter((column) => column.fieldPaths.length > 0);
    const children = contract.tables.filter(({ nested }) => nested?.parent === table.name);
    this.#embedded = new Map(contract.csv.embedded.map(({ field, header }) => [field, header]));
    this.fields = [
      ...columns.map((column) => ({ ...column, fieldPaths: allPlaces(table, column), isArray: false })),
      ...children.map((child) => ({ fieldPaths: allPlaces(table, child), isArray: true })),
    ];
    const pathNames = this.fields.flatMap(({ fieldPaths }) => fieldPaths.map(({ text }) => text));
    this.knownNames = new Set([...pathNames, ...this.#embedded.values()]);
    for (const known of this.knownNames) {
      const [, name = "", position] = /^(?:(.*) )?\(column ([1-9]\d*)\)$/s.exec(known) ?? [];
      if (position) this.positioned.set(known, { name, position: Number(position) });
    }
  }

  /** The header as the contract itself writes it, for `header: exact` and `header: none`. */
  get names(): string[] {
    return [
      ...new Set(this.fields.map(({ fieldPaths }) => this.embeddingHeader(fieldPaths[0]!) ?? fieldPaths[0]!.text)),
    ];
  }

  /** Returns the header of the cell whose JSON holds this path, if `csv.embedded` names one. */
  embeddingHeader(path: FieldPath): string | undefined {
    return this.#embedded.get(path.keys[0] ?? "");
  }
}

/** A row of names, compared with what the contract expects. */
export class Header {
  readonly names: readonly string[];
  readonly missing: readonly ExpectedField[];
  /** How many of the expected fields it has. */
  readonly foundFields: number;
  /** The cells that the contract reads. */
  readonly usedCells = new Set<number>();
  /** The names that the contract reads and that appear twice. */
  readonly duplicateNames = new Set<string>();
  /** The cell that holds the reasons in a file from `headrace rejects`, or -1. */
  readonly reasonsCell: number;
  readonly #expected: ExpectedHeader;
  readonly #normalize: (name: string) => string;
  readonly #cellsByName: Map<string, number[]>;
  /** The cell for each of the contract's names that gives a position, if that cell has the right header. */
  readonly #cellsByPosition = new Map<string, number>();

  /** With `isExact`, names must match character for character. */
  constructor(names: readonly string[], expected: ExpectedHeader, isExact: boolean) {
    this.names = names;
    this.#expected = expected;
    this.#normalize = isExact ? (name) => name : normalizeHeader;
    this.#cellsByName = Map.groupBy(names.keys(), (cell) => this.#normalize(names[cell]!));
    this.reasonsCell = names.indexOf(REASONS_FIELD);
    for (const [known, { name, position }] of expected.positioned) {
      const cell = this.#cellsByName.get(this.#normalize(name))?.find((at) => this.#positionOf(at) === position);
      if (cell !== undefined && cell < this.namedCells) this.#cellsByPosition.set(known, cell);
    }
    const absent = expected.fields.filter(({ fieldPaths, isArray }) => {
      // Every path is located, even after one is found, so that `usedCells` is complete.
      const locations = fieldPaths.map((path) => this.locate(path, isArray));
      return locations.every((location) => location === null);
    });
    this.missing = absent.filter(({ mayBeAbsent }) => !mayBeAbsent);
    this.foundFields = expected.fields.length - absent.length;
  }

  /** Whether it has every required field. If no field is required, it must still have one, or any row would match. */
  get matches(): boolean {
    return this.missing.length === 0 && (this.usedCells.size > 0 || this.#expected.fields.length === 0);
  }

  /** The number of cells up to the last one that has a name. */
  get namedCells(): number {
    return this.names.findLastIndex((name) => name.trim() !== "") + 1;
  }

  locate(path: FieldPath, isArray: boolean): CellLocation | null {
    const direct = isArray ? null : this.#find(path.text);
    const header = this.#expected.embeddingHeader(path);
    // A cell that is declared to hold JSON is read as JSON, even when its header is the whole text of the path.
    if (direct !== null && !(header !== undefined && path.keys.length === 1 && this.#find(header) === direct))
      return { cell: direct, embeddedKeys: null };
    const cell = header === undefined ? null : this.#find(header);
    return cell === null ? null : { cell, embeddedKeys: path.keys };
  }

  /** Lists the cells that the contract does not read, each under a unique name. */
  unknownCells(): { cell: number; name: string }[] {
    return this.names.slice(0, this.namedCells).flatMap((written, cell) => {
      if (this.usedCells.has(cell) || cell === this.reasonsCell) return [];
      const name = written.trim();
      const isFirstOfName = name !== "" && this.#cellsByName.get(this.#normalize(written))![0] === cell;
      return [{ cell, name: isFirstOfName ? name : nameByPosition(name, this.#positionOf(cell)) }];
    });
  }

  /** Counts from 1, and leaves out the reasons, so that a file of rejects has the positions of its source. */
  #positionOf(cell: number): number {
    return this.reasonsCell >= 0 && this.reasonsCell < cell ? cell : cell + 1;
  }

  #find(name: string): number | null {
    const similar = this.#cellsByName.get(this.#normalize(name)) ?? [];
    // A contract may itself read two names that normalize alike. Each then takes the cell that is written as it is, and
    // leaves any that the contract reads by position.
    const isAvailable = (at: number): boolean => {
      const written = this.names[at]!.trim();
      if (this.#cellsByPosition.values().some((taken) => taken === at)) return false;
      return written === name || !this.#expected.knownNames.has(written);
    };
    const [cell = this.#cellsByPosition.get(name), another] =
      similar.length > 1 ? similar.filter(isAvailable) : similar;
    if (cell === undefined) return null;
    if (another !== undefined) this.duplicateNames.add(name);
    this.usedCells.add(cell);
    return cell;
  }
}
