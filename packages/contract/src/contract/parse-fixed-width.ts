// Checks that a contract's positions and options suit fixed-width files.
import type { Setting } from "../yaml/setting.ts";
import type { Table } from "./contract.ts";
import type { ContractOptions } from "./schema.ts";

/** The keys under `csv` that are about lines and not about delimited cells. */
const LINE_OPTIONS = [
  "header_line",
  "skip_after_header",
  "comment",
  "footer",
  "final_newline",
  "line_length",
  "short_rows",
];
const NEEDS_FORMAT = "only applies to fixed-width files: set format: fixed";

export function checkFixedWidth(root: Setting, options: ContractOptions, tables: readonly Table[]): void {
  const { format = [], csv = {} } = options;
  if (!format.includes("fixed")) {
    for (const { name, columns } of tables)
      for (const column of columns)
        if (column.at) root.at("tables", name, "columns", column.name, "at").fail(NEEDS_FORMAT);
    if (csv.line_length !== undefined) root.at("csv", "line_length").fail(NEEDS_FORMAT);
    return;
  }
  for (const table of tables) checkPositions(root.at("tables", table.name), table, csv.line_length ?? Infinity);
  if (format.length === 1) checkEveryOptionApplies(root, options, tables);
}

function checkPositions(setting: Setting, { nested, columns }: Table, lineLength: number): void {
  if (nested) setting.at("each").fail("a fixed-width line holds no array, so format: fixed cannot fill a nested table");
  const read = columns.filter(({ fieldPaths }) => fieldPaths.length > 0);
  const placed = read.map(({ name, at }) => {
    const column = setting.at("columns", name);
    if (at === null) return column.fail("under format: fixed, give its characters, counted from 1, as in at: 11-20");
    if (at.end > lineLength) column.at("at").fail(`ends after csv.line_length, which is ${lineLength}`);
    return { name, ...at };
  });
  // One column may be a part of another, as a year is of a date. Any other overlap is a miscount.
  const enclosing: typeof placed = [];
  for (const column of placed.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    while ((enclosing.at(-1)?.end ?? Infinity) <= column.start) enclosing.pop();
    const outer = enclosing.at(-1);
    if (outer && outer.end < column.end)
      setting.at("columns", column.name, "at").fail(`overlaps ${outer.name}, which includes character ${outer.end}`);
    enclosing.push(column);
  }
}

/** Refuses the options that would have no effect in a contract that reads nothing but fixed-width files. */
function checkEveryOptionApplies(root: Setting, { csv = {} }: ContractOptions, tables: readonly Table[]): void {
  for (const [key, setting] of root.at("csv").entries()) {
    if (LINE_OPTIONS.includes(key) || (key === "header" && csv.header === "none")) continue;
    setting.fail(`does not apply to fixed-width files. The keys that do are ${LINE_OPTIONS.join(", ")}`);
  }
  if (csv.skip_after_header && csv.header_line === undefined)
    root.at("csv", "skip_after_header").fail("needs csv.header_line, as without it a fixed-width file has no header");
  for (const table of tables) {
    for (const { name, fromDocument } of table.columns) {
      if (fromDocument)
        root.at("tables", table.name, "columns", name, "from_document").fail("a fixed-width file has no document");
    }
  }
}
