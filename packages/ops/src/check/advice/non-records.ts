/**
 * Recognises the bad rows of a CSV file that are not records: totals, notes at the end, and units below the header.
 * Loosening a column would load them, and a row of totals would then double the sum. So they get cures of their own.
 * A record that is cut short or lacks a value looks much the same, so a row counts only on positive evidence.
 */
import { type Contract, RECORD_COLUMN } from "#contract";
import type { Accepted, FileLayout, ProblemKind, WrittenTable } from "#convert";
import type { ProblemGroup } from "../causes.ts";
import { problemExcerpt } from "../excerpt.ts";
import { openTable } from "../scratch-parquet.ts";
import type { BadRecord, Survey } from "../survey.ts";
import { HAS_TOTAL, isNote, isSparse, isUnits, type Row, rowOf } from "./csv-rows.ts";
import { editColumn } from "./edit.ts";
import { notePattern, totalPattern } from "./footer-patterns.ts";
import { joinCautions, setting, show, type Tiers } from "./proposal.ts";
import { findTotals, type Total } from "./totals.ts";

export interface NonRecords {
  readonly group: ProblemGroup;
  /** The problems that each row has as a record. */
  readonly problems: readonly (readonly ProblemKind[])[];
  readonly tiers: Tiers;
}

const MAX_EDGE_ROWS = 10;
/** It keeps this many of the first bad records, and as many again that speak of a total. */
const MAX_SUSPECTS = 1000;
const MAX_ROW_LENGTH = 10_000;
const MAX_EXAMPLES = 3;
const MAX_LABELS = 10;

/** Keeps the few bad records of a source that may be such rows, and judges them once it has seen them all. */
export class NonRecordFinder {
  readonly #contract: Contract;
  readonly #suspects: BadRecord[] = [];
  /** The latest bad records of each table. */
  readonly #last = new Map<string, BadRecord[]>();

  constructor(contract: Contract) {
    this.#contract = contract;
  }

  notice(bad: BadRecord): BadRecord {
    const { table, raw } = bad.problems[0]!;
    if (raw.length > MAX_ROW_LENGTH) return bad;
    const { length } = this.#suspects;
    if (length < MAX_SUSPECTS || (length < 2 * MAX_SUSPECTS && HAS_TOTAL.test(raw))) this.#suspects.push(bad);
    this.#last.set(table, [...(this.#last.get(table) ?? []).slice(1 - MAX_EDGE_ROWS), bad]);
    return bad;
  }

  async find(conversion: Accepted, { layouts, isPartial }: Survey): Promise<NonRecords[]> {
    const suspects = [...new Set([...this.#suspects, ...[...this.#last.values()].flat()])];
    const found: NonRecords[] = [];
    for (const file of layouts) {
      const rows = suspects
        .flatMap((bad) => rowOf(bad, this.#contract, file) ?? [])
        .sort((a, b) => a.record - b.record);
      const written = conversion.tables[file.tables[0]!]!;
      const totals = await findTotals(rows, written);
      const tail = isPartial ? [] : await findTail(rows, totals, written);
      // Where totals stand among the records too, one edit takes them all, and only the notes below are the footer.
      const hasSubtotals = totals.keys().some((row) => !tail.includes(row));
      const below = hasSubtotals ? tail.slice(tail.findLastIndex((row) => totals.has(row)) + 1) : tail;
      const footer = below.slice([...below, null].findIndex((row) => !row || totals.has(row) || isNote(row)));
      const subtotals = hasSubtotals ? rows.filter((row) => totals.has(row)) : [];
      found.push(
        ...this.#units(rows, file),
        ...this.#footer(footer, totals, file),
        ...this.#subtotals(subtotals, file),
      );
    }
    return found;
  }

  #units(rows: readonly Row[], file: FileLayout): NonRecords[] {
    const count = [...rows, null].findIndex((row, index) => row?.record !== index + 1 || !isUnits(row));
    const tiers = [[setting("csv", { skip_after_header: this.#contract.csv.skipAfterHeader + count })]];
    return this.#group(
      rows.slice(0, count),
      file,
      "This looks like units or a rule below the header, and not a record.",
      tiers,
    );
  }

  #footer(footer: readonly Row[], totals: ReadonlyMap<Row, Total>, file: FileLayout): NonRecords[] {
    const mismatch = footer.map((row) => totals.get(row)?.mismatch).find(Boolean);
    const doubt =
      mismatch &&
      `Its total of ${mismatch.column} is ${show(mismatch.stated)}, and the records add up to ${mismatch.sum}, so some may be missing. This footer does not check that.`;
    const propose = (isChecked: boolean): Tiers[number] => {
      const records = isChecked ? (footer[0]?.record ?? 0) - 1 : null;
      const patterns = footer.map((row) =>
        totals.has(row) ? totalPattern(row, isChecked ? totals.get(row)!.summed : []) : notePattern(row, records),
      );
      const caution = joinCautions([
        doubt,
        doubtAboutLabels(footer.filter((row) => totals.has(row))),
        "Every file must then end in such a footer.",
      ]);
      const lines = [...patterns, ...this.#contract.csv.footer];
      return [setting("csv", { footer: lines.length === 1 ? lines[0]! : lines }, { caution })];
    };
    const what = footer.some((row) => totals.has(row)) ? "a row of totals" : "a footer";
    const message = `This looks like ${what}, and not a record. It belongs in csv.footer.`;
    return this.#group(footer, file, message, [propose(true), propose(false)]);
  }

  /** A total can be dropped only by its label. */
  #subtotals(totals: readonly Row[], file: FileLayout): NonRecords[] {
    const byColumn = Map.groupBy(totals, ({ label }) => (/\p{L}/u.test(label.text) ? label.column : undefined));
    const edits = Array.from(byColumn).flatMap(([column, own]) => {
      const labels = new Set(own.map(({ label }) => label.text));
      if (!column || labels.size > MAX_LABELS) return [];
      return editColumn(file.tables[0]!, column.name, { drop: [...new Set([...column.drop, ...labels])] });
    });
    const message = "This looks like a total of other rows. Loaded as a record, it would count them twice.";
    return this.#group(
      totals,
      file,
      message,
      edits.length === byColumn.size ? [[{ edits, caution: doubtAboutLabels(totals) }]] : [],
    );
  }

  #group(rows: readonly Row[], file: FileLayout, message: string, tiers: Tiers): NonRecords[] {
    if (rows.length === 0) return [];
    const problems = rows.map((row) => row.problems[0]!);
    const group: ProblemGroup = {
      kind: { table: file.tables[0]!, column: null, code: problems[0]!.code, message },
      examples: problems.slice(0, MAX_EXAMPLES).map((problem) => problemExcerpt(problem, this.#contract, [file])),
      records: new Set(rows.map(({ id }) => id)),
      values: new Set(),
      problems,
      count: rows.length,
    };
    return [{ group, problems: rows.map((row) => row.problems), tiers }];
  }
}

function doubtAboutLabels(totals: readonly Row[]): string | undefined {
  const unsure = totals.find(({ label }) => /\p{L}/u.test(label.text) && !HAS_TOTAL.test(label.text));
  return unsure && `Only its sum marks ${show(unsure.label.text)} as a total, so make sure that it is no record.`;
}

/** The totals, notes and nearly empty rows that end the file. */
async function findTail(rows: readonly Row[], totals: ReadonlyMap<Row, Total>, written: WrittenTable): Promise<Row[]> {
  const tail: Row[] = [];
  for (const row of rows.slice(-MAX_EDGE_ROWS).reverse()) {
    if ((tail[0] && tail[0].record !== row.record + 1) || !(totals.has(row) || isNote(row) || isSparse(row))) break;
    tail.unshift(row);
  }
  if (tail.length === 0 || written.rows === 0) return tail;
  const lastLoaded = await (await openTable(written)).value(RECORD_COLUMN, written.rows - 1);
  return tail[0]!.record > Number(lastLoaded) ? tail : [];
}
