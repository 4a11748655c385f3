// Formats the output of `check`: each file's status, its table previews, and the causes of its bad records.
import type { Counts } from "#convert";
import type { LoadResult } from "#load";
import type { CheckedSource, CheckFindings, Comparison, Preview } from "#ops/check";
import { describeCauses, describeExcerpts, describeRemedy } from "./advice.ts";
import { describeFileError, type ResultError } from "./run-report.ts";
import {
  alignRows,
  columnWidths,
  describeCounts,
  displayPath,
  escapeControls,
  formatCount,
  paint,
  plural,
  tableWidth,
  terminalWidth,
  type TextRow,
  truncate,
  wrap,
} from "./text.ts";

const PREVIEW_INDENT = "  ";
const MAX_VALUE_WIDTH = 40;
const MAX_NAME_WIDTH = 32;

/** Describes one file at a time, and keeps the totals. Tables are previewed only for the first file that has rows. */
export class CheckReport {
  readonly #files = { valid: 0, quarantined: 0, failed: 0, skipped: 0 };
  #records = 0;
  #badRecords = 0;
  #previewed = false;

  describe({ result, findings }: CheckedSource): string {
    const { status } = result;
    this.#files[status === "valid" || status === "quarantined" || status === "failed" ? status : "skipped"]++;
    if (result.status === "valid") {
      this.#records += result.counts.loaded;
      this.#badRecords += result.counts.quarantined;
    }
    const blocks = [describeFile(result, findings)];
    if (findings !== null) {
      const isAllBad = findings.causes.length > 0 && findings.counts?.loaded === 0;
      if (!this.#previewed && !isAllBad) blocks.push(...findings.previews.map(describePreview));
      this.#previewed ||= findings.previews.some(({ rows }) => rows > 0);
      blocks.push(...describeCauses(findings.causes), ...describeBudget(result, findings));
    }
    return `${blocks.map((lines) => lines.join("\n")).join("\n\n")}\n`;
  }

  summary(): string {
    const { valid, quarantined, failed, skipped } = this.#files;
    const sentences = [
      valid > 0 && `${plural(valid, "file")} would load, with ${plural(this.#records, "record")}.`,
      this.#badRecords > 0 && paint("yellow", `${plural(this.#badRecords, "bad record")} would go to the audit.`),
      quarantined > 0 && paint("red", `${plural(quarantined, "file")} would be quarantined.`),
      failed > 0 && paint("red", `${plural(failed, "file")} could not be checked.`),
      skipped > 0 && paint("yellow", `${plural(skipped, "file")} would be skipped.`),
    ];
    return wrap(paint("bold", sentences.filter(Boolean).join(" ")), 0);
  }
}

function describeFile(result: LoadResult, findings: CheckFindings | null): string[] {
  const colour = result.status === "valid" ? "green" : "error" in result ? "red" : "yellow";
  const lines = [`${paint(colour, result.status)}  ${paint("bold", displayPath(result.source))}`];
  if ("reason" in result) lines.push(wrap(`  ${escapeControls(result.reason)}`, 2));
  if ("error" in result) {
    const { code, message, limit }: ResultError = result.error;
    // The counts in this code's message may cover only part of the file. The counts of the whole file follow below.
    const isOverBudget = code === "too_many_bad_records";
    const cause = isOverBudget ? `Too many records are bad: max_bad allows ${limit}.` : message;
    lines.push(describeFileError(code, cause));
  }
  if (findings?.excerpt) lines.push(...describeExcerpts([findings.excerpt]));
  lines.push(...describeRemedy(findings?.remedy ?? null, 2));
  if (findings?.counts) lines.push(wrap(`  ${describeOutcomes(findings.counts)}`, 2));
  const unknown = escapeControls(findings?.unknownFields.join(", ") ?? "");
  if (findings?.unknownFields.length) lines.push(wrap(`  ${paint("yellow", "No column reads:")} ${unknown}`, 4));
  return lines;
}

function describeOutcomes({ read, loaded, repaired, quarantined, duplicates, filtered, skipped }: Counts): string {
  const others = describeCounts({ bad: quarantined, duplicates, filtered, skipped });
  const good = `${formatCount(loaded)} good${repaired > 0 ? ` (${formatCount(repaired)} repaired)` : ""}`;
  return `${formatCount(read)} read: ${good}${others && `, ${others}`}`;
}

function describeBudget(result: LoadResult, { counts }: CheckFindings): string[][] {
  const isOverBudget = "error" in result && result.error.code === "too_many_bad_records";
  if (!isOverBudget || !counts?.loaded) return [];
  const budget = paint("green", `max_bad: ${counts.quarantined}`);
  return [
    [wrap(`  To load the file without its ${plural(counts.quarantined, "bad record")}, set ${budget} or more.`, 2)],
  ];
}

export function describeComparison({ needs, reasons, set }: Comparison, against: string): string {
  const from = `The change from ${escapeControls(against)} needs`;
  if (needs === "nothing") return paint("bold", `${from} nothing: the two contracts say the same.`);
  const state = set === null ? paint("green", "and has one.") : paint("red", `so set ${set}`);
  const effect =
    needs === "revision"
      ? "It applies to files that are not loaded yet, and the tables stay as they are."
      : "A version is a new output tree, into which the files are loaded again.";
  const why = reasons.map((reason) => wrap(`  - ${escapeControls(reason)}`, 4));
  return [wrap(paint("bold", `${from} a new ${needs}, ${state}`), 0), ...why, wrap(paint("dim", effect), 0)].join("\n");
}

/** Shows a table's first rows. A table that is too wide gets one column per line, with as many values as fit. */
function describePreview({ table, rows, columns, totals }: Preview): string[] {
  const available = terminalWidth() - PREVIEW_INDENT.length;
  const fits = (grid: readonly TextRow[]): boolean => tableWidth(columnWidths(grid)) <= available;

  const cellsByColumn = columns.map((column) => previewCells(column, MAX_VALUE_WIDTH));
  let grid = (cellsByColumn[0] ?? []).map((_, row) => cellsByColumn.map((cells) => cells[row]!));
  let alignRight = columns.map(({ type }) => /^(?:int|decimal|double)/.test(type));
  if (!fits(grid)) {
    const maxWidth = Math.min(MAX_VALUE_WIDTH, Math.max(24, Math.floor(available / 4)));
    grid = columns.map((column) => previewCells(column, maxWidth));
    alignRight = [];
    // The name, the type and one value are always shown.
    while (grid[0]!.length > 3 && !fits(grid)) for (const cells of grid) cells.pop();
  }
  const sums = Object.entries(totals).map(([name, total]) => `, ${escapeControls(name)} totals ${total}`);
  const title = `${paint("cyan", table)}  ${paint("dim", plural(rows, "row") + sums.join(""))}`;
  return [title, ...alignRows(grid, alignRight)].map((line) => PREVIEW_INDENT + line);
}

/** A column's name, type and values. Only text is truncated: a number or a time is shown whole. */
function previewCells({ name, type, values }: Preview["columns"][number], maxWidth: number): string[] {
  const cells = values.map((value) => {
    if (value === null) return paint("dim", "null");
    if (type !== "string" && type !== "json") return value;
    return truncate(escapeControls(value.slice(0, 4 * maxWidth)) || '""', maxWidth);
  });
  return [paint("bold", truncate(escapeControls(name), MAX_NAME_WIDTH)), paint("dim", type), ...cells];
}
