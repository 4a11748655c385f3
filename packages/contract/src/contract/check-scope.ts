import { refuse } from "../usage-error.ts";
import { suggestChoices } from "../yaml/suggestions.ts";
import { quoteName } from "./check-syntax.ts";
import type { Table } from "./contract.ts";
import { dataColumns, type OutputColumn } from "./output-columns.ts";

/** Resolves the names in one check: its own table's columns and, inside a sum or a count, those of one nested table. */
export class CheckScope {
  /** False while the check has named nothing. */
  hasReadRow = false;
  readonly #table: Table;
  readonly #tables: readonly Table[];
  /** The tables that are nested in the check's own, at any depth. */
  readonly #nested: Table[] = [];
  /** Set inside a sum or a count. Its table is null until a name has given it. */
  #aggregate: { table: Table | null } | null = null;

  constructor(table: Table, tables: readonly Table[]) {
    this.#table = table;
    this.#tables = tables;
    for (const other of tables)
      if ([table, ...this.#nested].some(({ name }) => name === other.nested?.parent)) this.#nested.push(other);
  }

  get columnNames(): string[] {
    return [this.#table, ...this.#nested].flatMap((table) => this.#columnsOf(table).map(({ name }) => name));
  }

  /** `parts` are a column, or a table and a column. */
  findColumn(parts: readonly string[]): { table: string; column: OutputColumn } {
    if (parts.length > 2) refuse(`${parts.join(".")} is neither a column nor table.column`);
    const name = parts.at(-1)!;
    const table = parts.length === 1 || parts[0] === this.#table.name ? this.#table : this.#enter(parts[0]!, name);
    const columns = this.#columnsOf(table);
    const column = columns.find((column) => column.name === name);
    this.hasReadRow = true;
    if (column) return { table: table.name, column };
    const choices = suggestChoices(
      name,
      columns.map((column) => quoteName(column.name)),
    );
    return refuse(`${table.name} has no column ${name}. ${this.#adviceFor(name, table) ?? choices}`);
  }

  /** Resolves the argument of a sum or a count with `work`, and finds which table it runs over. */
  inAggregate<T>(kind: string, work: () => T): { table: string; result: T } {
    if (this.#aggregate) refuse("a sum or a count cannot be inside another");
    if (this.#nested.length === 0) refuse(`${kind} runs over a nested table, and ${this.#table.name} has none`);
    const aggregate: { table: Table | null } = (this.#aggregate = { table: null });
    const result = work();
    this.#aggregate = null;
    const example = `${kind}(${this.#nested[0]!.name}${kind === "sum" ? ".column" : ""})`;
    return { table: aggregate.table?.name ?? refuse(`${kind} must name a nested table, as in ${example}`), result };
  }

  /** Makes the current count run over the nested table with this name. Returns false if there is none. */
  runOver([name, ...rest]: readonly string[]): boolean {
    const table = this.#nested.find((table) => table.name === name);
    if (!table || rest.length > 0) return false;
    this.#aggregate!.table = table;
    return (this.hasReadRow = true);
  }

  #enter(name: string, column: string): Table {
    const table = this.#nested.find((table) => table.name === name);
    if (!table) {
      const names = this.#nested.map((nested) => nested.name);
      const advice = name === this.#table.nested?.parent ? inherit(column) : suggestChoices(name, names);
      return refuse(`no table ${name} is nested in ${this.#table.name}. ${advice}`);
    }
    if (!this.#aggregate) return refuse(`${name} has many rows, so ${name}.${column} must be in sum() or count()`);
    this.#aggregate.table ??= table;
    return this.#aggregate.table === table ? table : refuse("one sum or count runs over one table");
  }

  /** Advice for a name that `table` lacks, if it is found nearby. */
  #adviceFor(name: string, table: Table): string | undefined {
    if (table !== this.#table) return undefined;
    const has = (other: Table): boolean => this.#columnsOf(other).some((column) => column.name === name);
    if (/^null$/i.test(name)) return "A comparison with null always passes. To require a value, remove optional";
    if (this.#tables.some((other) => other.name === table.nested?.parent && has(other))) return inherit(name);
    const owner = this.#nested.find(has);
    if (owner) return `Write ${owner.name}.${quoteName(name)}, in sum() or count()`;
    return this.#nested.some((other) => other.name === name)
      ? `For its number of rows, write count(${name})`
      : undefined;
  }

  #columnsOf(table: Table): OutputColumn[] {
    return dataColumns(table, this.#tables);
  }
}

function inherit(column: string): string {
  return `To use the parent's ${column}, add it to inherit`;
}
