// Builds a table's `partition_by`. Partitions shape only the published table, and never a load.
import type { Setting } from "../yaml/setting.ts";
import { suggestChoices } from "../yaml/suggestions.ts";
import type { Partition, Table } from "./contract.ts";
import { dataColumns, RESERVED_NAMES } from "./output-columns.ts";

/** Each further column multiplies the number of files. */
const MAX_PARTITION_COLUMNS = 4;

/** `earlier` includes the table's ancestors. */
export function parsePartitions(
  setting: Setting,
  entries: readonly string[],
  table: Table,
  earlier: readonly Table[],
): Partition[] {
  if (entries.length > MAX_PARTITION_COLUMNS) {
    setting.fail(`can have ${MAX_PARTITION_COLUMNS} columns at most. Keep those that queries filter by most`);
  }
  const names = dataColumns(table, earlier).map(({ name }) => name);
  const partitions = entries.map((text, index) => {
    const item = setting.at(index);
    if (entries.indexOf(text) !== index) item.fail(`${text} comes twice`);
    const partition = parsePartition(item, text, table, earlier);
    const taken = partition.unit && names.find((name) => name.toLowerCase() === partition.name.toLowerCase());
    if (taken) item.fail(`this adds the column ${partition.name}, but ${taken} exists. Rename it, or partition by it`);
    return partition;
  });
  if (entries.length > 0 && names.every((name) => entries.includes(name))) {
    setting.fail("with every column in it, each distinct row would have a file of its own. Leave some out");
  }
  return partitions;
}

function parsePartition(item: Setting, text: string, table: Table, earlier: readonly Table[]): Partition {
  const types = new Map(dataColumns(table, earlier).map(({ name, type }) => [name, type.kind]));
  // A column's name may be any text, even one that looks like a call.
  const [, unit = null, source = text] = (types.has(text) ? null : /^(\w+)\((.+)\)$/s.exec(text)) ?? [];
  if (unit !== null && unit !== "day" && unit !== "month") {
    item.fail(`${unit}() is unknown. Write a column's name, day(${source}) or month(${source})`);
  }
  if (RESERVED_NAMES.includes(source)) {
    item.fail(`Headrace adds ${source} itself, and it cannot be a partition. Name one of the table's own columns`);
  }
  const type =
    types.get(source) ??
    item.fail(`${table.name} has no column ${source}. ${suggestChoices(source, [...types.keys()])}`);
  if (unit === null) {
    if (type === "timestamp") item.fail(`each instant would be a partition. Write day(${source}) or month(${source})`);
    if (type === "double" || type === "json") {
      item.fail(`a ${type} value has no single spelling to name a partition. Use a string, a whole number or a date`);
    }
    return { name: source, source, unit, timezone: null };
  }
  if (type !== "date" && type !== "timestamp") {
    item.fail(`${unit}() takes a date or a timestamp, and ${source} is ${type}. Change its type, or name it alone`);
  }
  const timezone = type === "timestamp" ? icuZoneId(timeZoneOf(source, table, earlier) ?? "UTC") : null;
  return { name: `${source}_${unit}`, source, unit, timezone };
}

/** An inherited column has the time zone of the column that it copies. */
function timeZoneOf(name: string, { columns, nested }: Table, earlier: readonly Table[]): string | null {
  const column = columns.find((candidate) => candidate.name === name);
  return column ? column.timezone : timeZoneOf(name, earlier.find((table) => table.name === nested!.parent)!, earlier);
}

/** `Intl` also takes a bare offset, such as `+0530`. ICU, and so DuckDB, knows that only as `GMT+05:30`. */
function icuZoneId(zone: string): string {
  if (zone === "UTC") return zone;
  const { timeZone } = new Intl.DateTimeFormat("en", { timeZone: zone }).resolvedOptions();
  return /^[+-]/.test(timeZone) ? `GMT${timeZone}` : timeZone;
}
