// Describes a CSV file's rows to the kernel.
import type { CsvOptions } from "#contract";
import type { KernelFormat } from "../../fast-path/driver.ts";
import { kernel, type Pointer } from "../../fast-path/kernel.ts";
import { canPlanShape, type KernelPlan, NO_LIMIT } from "../../fast-path/plan.ts";
import type { CellLayout } from "./cell-layout.ts";
import type { CellRouter } from "./cells.ts";
import type { RepeatedHeaders } from "./repeated-header.ts";
import type { RowWidth } from "./row-width.ts";
import type { CellSplitter } from "./splitter.ts";

/** The parts of the general path that the kernel must agree with. */
export interface RowRules {
  readonly options: CsvOptions;
  readonly splitter: CellSplitter;
  readonly router: CellRouter;
  readonly width: RowWidth;
  readonly repeatedHeaders: RepeatedHeaders;
  /** Whether a row that spans lines must be checked for stray quotes. */
  readonly checksFolds: boolean;
}

/** Returns false for a file of which the kernel can read no row. */
export function kernelFormat(rules: RowRules): KernelFormat | false {
  const { escapesFormulas, layouts } = rules.router;
  // The kernel takes a zero byte for the end of its input.
  if (escapesFormulas || rules.splitter.delimiter.includes(0)) return false;
  const suits = layouts
    .flatMap(({ targets }) => targets)
    .every(({ shapes }) => shapes.length <= 1 && shapes.every(canPlanShape));
  return suits && { read: "readRows", describe: (plan) => describeRows(plan, rules) };
}

function describeRows(plan: KernelPlan, rules: RowRules): Pointer {
  const { layouts, probe } = rules.router;
  if (!probe) return describeDialect(plan, rules, layouts[0]!);
  const dialects = layouts.map((layout) => (layout.absent.length > 0 ? 0 : describeDialect(plan, rules, layout)));
  const dialect = describeDialect(plan, rules, probe);
  kernel.exports.setVariantDialects(dialect, plan.addPointers(dialects));
  return dialect;
}

function describeDialect(plan: KernelPlan, rules: RowRules, { targets }: CellLayout): Pointer {
  const { options, router, splitter, width, repeatedHeaders } = rules;
  const wasm = kernel.exports;
  const shapes = targets.slice(0, width.named).map(({ columns, shapes: [embedded], extraKey, isForOtherVariants }) => {
    // A cell with no shape must be empty.
    if (isForOtherVariants) return 0;
    const cell = plan.addCell(columns, embedded);
    const key = embedded && router.row.table.extra ? JSON.stringify(embedded.path) : extraKey;
    if (key !== null) wasm.setExtraKey(cell, ...plan.addText(key));
    return cell;
  });
  const cells = wasm.allocate(4 * width.cells);
  new Int32Array(wasm.memory.buffer, cells, width.cells).fill(0).set(shapes);
  const comment = options.comment === null ? -1 : Buffer.from(options.comment)[0]!;
  const { delimiter, quote, escape } = splitter;
  const dialect = wasm.addDialect(cells, width.cells, ...plan.addText(delimiter), quote, escape, comment);
  // Rows that stray quotes have folded into one have the delimiters of two rows or more.
  const foldedDelimiters = rules.checksFolds ? 2 * (width.named - 1) : NO_LIMIT;
  wasm.setQuoting(dialect, options.escapes === "backslash", options.multiline, foldedDelimiters);
  if (options.longRows === "cut" && width.named === width.cells) wasm.cutLongRows(dialect);
  // Where no column would reject a name, a filtered row is a second header if it has names in any of its cells.
  const mayFilter = plan.columns.some(({ column }) => column.only !== null || column.drop.length > 0);
  const cellsToCheck =
    mayFilter && !repeatedHeaders.someColumnRejectsNames ? width.cells : repeatedHeaders.cellsToCheck;
  for (const name of repeatedHeaders.names) wasm.addHeaderName(dialect, ...plan.addText(name), cellsToCheck);
  return dialect;
}
