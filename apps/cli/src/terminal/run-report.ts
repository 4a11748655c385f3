import type { FileProblem, RecordProblem } from "#convert";
import type { LoadResult } from "#load";
import type { PublishedTable } from "#publish";
import type { DriftedField } from "#telemetry";
import { EXIT } from "../process.ts";
import { formatTables } from "../publishing.ts";
import { describeDrift } from "./drift.ts";
import { print, printJson } from "./output.ts";
import { displayPath, escapeControls, formatTable, paint, plural, wrap } from "./text.ts";

type ResultStatus = LoadResult["status"];
export type ResultError = { code: string } & Omit<FileProblem, "code">;

const COLOURS = {
  loaded: "green",
  valid: "green",
  duplicate: "dim",
  unchanged: "dim",
  ignored: "dim",
  waiting: "yellow",
  unmatched: "yellow",
  quarantined: "red",
  failed: "red",
} as const satisfies Record<ResultStatus, string>;

const RECORD_COLUMNS = ["read", "loaded", "repaired", "quarantined", "duplicates", "filtered", "skipped"] as const;
export const MAX_PROBLEMS_SHOWN = 5;
const MAX_SKIPPED_SHOWN = 10;
const CORRECTED =
  "A later file of this name has loaded, so --retry passes over this one. Ignore it, or replay it by its id.";

interface DatasetTotals {
  readonly files: Map<string, number>;
  /** Counts only the records of files that this command converted. */
  readonly records: Map<string, number>;
  output?: string;
}

/**
 * Prints load results as they arrive, and sets the exit code. Without `--json`, it lists only the files that need
 * attention, followed by a summary. It keeps totals and not results, so its memory does not grow with the run.
 */
export class RunReport {
  /** The tables that were published afterwards. The summary names them in place of their loads' folder. */
  tables: readonly PublishedTable[] = [];
  readonly #json: boolean;
  readonly #totals = new Map<string, DatasetTotals>();
  readonly #drift: string[] = [];
  readonly #startedAt = performance.now();
  #hasListedFiles = false;

  constructor(json = false) {
    this.#json = json;
  }

  readonly add = (result: LoadResult): void => {
    const totals: DatasetTotals = this.#totals.get(result.dataset) ?? { files: new Map(), records: new Map() };
    this.#totals.set(result.dataset, totals);
    addCount(totals.files, result.status, 1);
    if (result.status === "loaded") {
      for (const [name, value] of Object.entries(result.counts)) addCount(totals.records, name, value);
    }
    if ("output" in result) totals.output = result.output.replace(/[^/]+\/?$/, "");
    if ("error" in result) process.exitCode ||= EXIT.failure;

    if (this.#json) return printJson(result);
    const isSkipped = result.status === "waiting" || result.status === "unmatched";
    if ("error" in result || (isSkipped && this.fileCount(result.status) <= MAX_SKIPPED_SHOWN)) {
      print(describeResult(result).join("\n"));
      this.#hasListedFiles = true;
    }
  };

  readonly addDrift = (dataset: string, drift: readonly DriftedField[]): void => {
    for (const sentence of describeDrift(drift))
      this.#drift.push(wrap(`${paint("yellow", "drift")}  ${paint("bold", dataset)}: ${escapeControls(sentence)}`, 2));
  };

  /** How many files ended with this status, or how many there were in all. */
  fileCount(status?: ResultStatus): number {
    const counts = [...this.#totals.values()].flatMap(({ files }) => [...files]);
    return counts.reduce((sum, [name, files]) => sum + (status === undefined || name === status ? files : 0), 0);
  }

  /** Prints the totals by dataset. A column is left out if it is zero for every dataset. */
  printSummary(): void {
    if (this.#json || this.#totals.size === 0) return;
    const datasets = [...this.#totals].sort(([a], [b]) => (a < b ? -1 : 1));
    const statuses = (Object.keys(COLOURS) as ResultStatus[]).filter((status) => this.fileCount(status) > 0);
    const outcomes = RECORD_COLUMNS.filter((name) => datasets.some(([, { records }]) => records.get(name)));
    const printTable = (title: string, kind: "files" | "records", keys: readonly string[]): void => {
      const rows = datasets.map(([name, totals]) => [name, ...keys.map((key) => totals[kind].get(key) ?? 0)]);
      if (keys.length > 0) print(`${formatTable([title.padEnd(7), ...keys], rows)}\n`);
    };
    if (this.#hasListedFiles) print();
    printTable("Files", "files", statuses);
    printTable("Records", "records", outcomes);
    const outputs = datasets.flatMap(([name, { output }]) =>
      output && !this.tables.some(({ dataset }) => dataset === name)
        ? [[name, paint("cyan", displayPath(output))]]
        : [],
    );
    if (outputs.length > 0) print(`${formatTable(["Parquet", ""], outputs)}\n`);
    if (this.tables.length > 0) print(`${formatTables(this.tables)}\n`);
    if (this.#drift.length > 0) print(`${this.#drift.join("\n")}\n`);
    print(this.#conclusion());
  }

  #conclusion(): string {
    const records = [...this.#totals.values()].reduce((sum, totals) => sum + (totals.records.get("loaded") ?? 0), 0);
    const seconds = ((performance.now() - this.#startedAt) / 1000).toFixed(1);
    const files = (status: ResultStatus): string => plural(this.fileCount(status), "file");
    const sentences = (["quarantined", "failed"] as const)
      .filter((status) => this.fileCount(status) > 0)
      .map((status) => paint("red", `${files(status)} ${status}.`));
    if (this.fileCount("loaded") > 0)
      sentences.unshift(`Loaded ${plural(records, "record")} from ${files("loaded")} in ${seconds} s.`);
    const hadLoaded = this.fileCount("unchanged") + this.fileCount("duplicate") > 0;
    const nothing = hadLoaded ? "Nothing new was loaded." : "No file was converted.";
    return paint("bold", sentences.join(" ") || nothing);
  }
}

function addCount(counts: Map<string, number>, key: string, by: number): void {
  counts.set(key, (counts.get(key) ?? 0) + by);
}

function describeResult(result: LoadResult): string[] {
  const title = `${paint(COLOURS[result.status], result.status)}  ${paint("bold", displayPath(result.source))}`;
  if ("reason" in result) return [`${title}  ${paint("dim", escapeControls(result.reason))}`];
  if (!("error" in result)) return [title];
  const { code, message, summary }: ResultError = result.error;
  // After its summary, this code's message only repeats the first of the problems that are listed below.
  const lines = [title, describeFileError(code, code === "too_many_bad_records" ? (summary ?? message) : message)];
  if (result.status === "failed") return lines;
  const shown = result.problems.slice(0, MAX_PROBLEMS_SHOWN);
  lines.push(...shown.map((problem) => wrap(`    ${describeProblem(problem)}`, 6)));
  if (result.problems.length > MAX_PROBLEMS_SHOWN) lines.push(paint("dim", "    and more"));
  if (result.corrected) lines.push(wrap(`  ${CORRECTED}`, 2));
  if (result.id) lines.push(paint("dim", `  id ${result.id}`));
  return lines;
}

export function describeFileError(code: string, message: string): string {
  return wrap(`  ${escapeControls(message)} ${paint("dim", `(${code})`)}`, 2);
}

export function describeProblem(problem: Omit<RecordProblem, "value" | "raw">): string {
  const { member, line, table, column, code, message } = problem;
  const where = `${member ? `${member}, ` : ""}line ${line}${column === null ? "" : `, ${table}.${column}`}:`;
  return `${paint("yellow", escapeControls(where))} ${escapeControls(message)} ${paint("dim", `(${code})`)}`;
}
