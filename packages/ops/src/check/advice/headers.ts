// Proposes cures for a CSV file whose header was not found, or does not fit.
import type { Column, Table } from "#contract";
import type { FileProblem } from "#convert";
import { normalizeHeader } from "#convert/sampling";
import { splitCells } from "../excerpt.ts";
import { editColumn } from "./edit.ts";
import { isNearName, sameField, withAlias } from "./names.ts";
import { type Proposal, readStartAsText, type Situation, setting, type Tiers } from "./proposal.ts";

/** A line, split at one delimiter. */
interface Candidate {
  readonly line: number;
  readonly delimiter: string;
  readonly names: readonly string[];
  readonly missing: readonly Column[];
}

const USUAL_DELIMITERS = [",", ";", "\t", "|"];
const MAX_NAMES_TRIED = 3;
const MAX_LINES = 1000;
const MAX_LINE_LENGTH = 100_000;

export async function proposeForHeader(situation: Situation, error: FileProblem): Promise<Tiers> {
  const { contract } = situation;
  const { file, sheet } = error;
  const start = await (sheet === undefined ? readStartAsText(situation, file) : situation.readSheetStart(file, sheet));
  const lines = start.split(/\r\n?|\n/, MAX_LINES);
  const readsField = ({ fieldPaths }: Column): boolean => fieldPaths[0]?.text === error.field;
  const tables = contract.tables.filter(({ nested }) => nested === null);
  const table = tables.find(({ columns }) => columns.some(readsField)) ?? tables[0]!;
  const columns = table.columns.filter(({ fieldPaths }) => fieldPaths.length > 0);
  if (contract.csv.header === "none")
    return [
      USUAL_DELIMITERS.map((delimiter) => setting("csv", { delimiter })).filter(() => error.option === "csv.delimiter"),
    ];

  const expected = contract.csv.delimiter === null || sheet !== undefined ? USUAL_DELIMITERS : [contract.csv.delimiter];
  const others = lines.slice(0, 5).flatMap((line) => /[^\p{L}\p{N}_"' .()-]{1,3}| /u.exec(line) ?? []);
  const wanted = columns.map(({ fieldPaths }) => fieldPaths.map(({ text }) => normalizeHeader(text)));
  const candidates = [...new Set([...expected, ...USUAL_DELIMITERS, ...others])].flatMap((delimiter) =>
    lines.map((text, index): Candidate => {
      const names = splitCells(text.slice(0, MAX_LINE_LENGTH), delimiter, contract.csv.quote);
      const found = new Set(names.map(normalizeHeader));
      const missing = columns.filter((_, at) => !wanted[at]!.some((name) => found.has(name)));
      return { line: index + 1, delimiter, names, missing };
    }),
  );
  const header = candidates.reduce((best, other) => (other.missing.length < best.missing.length ? other : best));

  if (header.missing.length === columns.length) {
    const caution = "The cells are then read in the order of the contract's columns, and line 1 is a record.";
    const isHeaderless = candidates.some(
      ({ line, names }) => line === 1 && names.length === columns.length && names.some((name) => /^[-+]?\d/.test(name)),
    );
    return [isHeaderless ? [setting("csv", { header: "none" }, { caution })] : []];
  }
  if (!expected.includes(header.delimiter)) return [[setting("csv", { delimiter: header.delimiter })]];
  const missing = header.missing.filter(({ mayBeAbsent }) => !mayBeAbsent);
  if (missing.length > 0) return [forMissingColumns(table, header, missing)];
  const caution = "Take this only if the lines above the header hold no records.";
  return [
    forLikeHeaders(table, header),
    contract.csv.header === "exact" ? [setting("csv", { header: "find" })] : [],
    // A problem at or below the header is a second header or a lost record, which pinning the first would let through.
    (error.line ?? 0) < header.line ? [setting("csv", { header_line: header.line }, { caution })] : [],
  ];
}

/** A column has been renamed if an unread header has nearly its name, or if it is the only one of each. */
function forMissingColumns(table: Table, { names }: Candidate, missing: readonly Column[]): Proposal[] {
  const read = new Set(table.columns.flatMap(({ fieldPaths }) => fieldPaths.map(({ text }) => normalizeHeader(text))));
  const unread = [...new Set(names)].filter((name) => name !== "" && !read.has(normalizeHeader(name)));
  const isOnlyPair = missing.length === 1 && unread.length === 1;
  const near = missing.map(({ fieldPaths }) =>
    unread.filter((name) => isOnlyPair || isNearName(name, fieldPaths[0]!.text)),
  );

  /** `pick` chooses among the headers that are near to one column. With null, no column is renamed. */
  function propose(pick: number | null): Proposal {
    const renamed = new Map<Column, string>();
    for (const [at, column] of pick === null ? [] : missing.entries()) {
      const free = near[at]!.filter((name) => !renamed.values().some((taken) => taken === name));
      if (free.length > 0) renamed.set(column, free[pick!] ?? free[0]!);
    }
    const absent = missing.filter((column) => !renamed.has(column)).map(({ name }) => name);
    const edits = missing.map((column) => {
      const alias = renamed.get(column);
      const asNull = { optional: column.optional ? undefined : true, may_be_absent: true };
      return editColumn(table.name, column.name, alias === undefined ? asNull : { aliases: withAlias(column, alias) });
    });
    const cautions = Array.from(renamed, ([column, alias]) => sameField(alias, column));
    if (absent.length > 0)
      cautions.push(
        `In such a file, ${absent.join(" and ")} ${absent.length > 1 ? "are" : "is"} null in every record.`,
      );
    return { edits, caution: cautions.join(" "), isLossy: absent.length > 0 };
  }
  const picks = Math.min(MAX_NAMES_TRIED, Math.max(...near.map(({ length }) => length)));
  return [...Array.from({ length: picks }, (_, pick) => propose(pick)), propose(null)];
}

/** Proposes each place of the first column whose header comes more than once. */
function forLikeHeaders(table: Table, { names }: Candidate): Proposal[] {
  for (const { name, fieldPaths } of table.columns) {
    const wanted = normalizeHeader(fieldPaths[0]?.text ?? "");
    const places = names.flatMap((header, at) =>
      header && normalizeHeader(header) === wanted ? `${header} (column ${at + 1})` : [],
    );
    if (places.length > 1) return places.map((from) => ({ edits: [editColumn(table.name, name, { from })] }));
  }
  return [];
}
