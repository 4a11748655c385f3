/**
 * Leaves out the files whose partition values or statistics show that no row of theirs passes a scan's filters.
 *
 * A wrong guess here is a wrong answer. So a filter becomes a test of a file's bounds that is false only if no row can
 * pass: whatever is not understood is true, a bound that is unknown makes it null, and nothing is ever negated.
 */
import { type DataFile, literal, parseStats, sqlType, type TableColumn, type Workspace } from "#publish";
import type { Scan } from "./plan.ts";

const TEXT = "'(?:[^']|'')*'";
const TYPE = String.raw`::(?:TIMESTAMP WITH TIME ZONE|[A-Z]+(?:\(\d+, ?\d+\))?)`;
const CONSTANT = String.raw`(?:${TEXT}|-?\d+(?:\.\d+)?(?:e[+-]?\d+)?|true|false)(?:${TYPE})?`;
const COMPARISON = new RegExp(String.raw`^c(\d+) (=|!=|<|<=|>|>=) (${CONSTANT})$`);
const LIST = String.raw`c(\d+) IN \((${CONSTANT}(?:, ${CONSTANT})*)\)`;
const IN_LIST = new RegExp(`^${LIST}$`);
const NOT_IN_LIST = new RegExp(String.raw`^NOT \(${LIST}\)$`);
const NULL_TEST = /^c(\d+) IS (NOT )?NULL$/;
const BOOLEAN_TEST = /^(NOT )?c(\d+)$/;
/** A test nests about as deep as it has terms, and DuckDB allows 1,000 levels. */
const MAX_TERMS = 200;

/** `scans` are those of one view, which has these columns. DuckDB does the comparing, so it orders values as a query does. */
export async function pruneFiles(
  workspace: Workspace,
  files: readonly DataFile[],
  columns: readonly TableColumn[],
  scans: readonly Scan[],
): Promise<readonly DataFile[]> {
  const tests = new BoundsTests(columns);
  const test = joined(
    scans.map((filters) =>
      joined(
        filters.map((filter) => tests.of(filter.replace(/^optional: /, ""))),
        "AND",
      ),
    ),
    "OR",
  );
  if (test === "true" || tests.terms > MAX_TERMS || files.length === 0) return files;

  const used = [...tests.used];
  const rows = files.map((file) => {
    const stats = parseStats(file);
    return used.map((position) => {
      const { min, max, nulls } = stats.columns.get(columns[position]!.name) ?? {};
      return nulls === undefined ? [min, max] : [min, max, String(nulls > 0), String(nulls < stats.rows)];
    });
  });
  const bounds = used.flatMap((position, index) =>
    ["min", "max", "has_null", "has_value"].map((name, field) => {
      const type = field < 2 ? sqlType(columns[position]!.type) : "boolean";
      return `try_cast(file[${index + 1}][${field + 1}] AS ${type}) AS ${name}${position}`;
    }),
  );
  const all = `SELECT unnest(files) AS file, unnest(range(len(files))) AS n FROM (SELECT $1::json::varchar[][][] AS files)`;
  const kept = await workspace.query<[number]>(
    `SELECT n::integer FROM (SELECT n, ${bounds.join(", ")} FROM (${all})) WHERE (${test}) IS NOT false ORDER BY n`,
    [JSON.stringify(rows)],
  );
  return kept.map(([index]) => files[index]!);
}

/** Turns filters into tests of `min0`, `max0`, `has_null0` and `has_value0`, and likewise for each other column. */
class BoundsTests {
  /** The positions of the columns that the tests use. */
  readonly used = new Set<number>();
  terms = 0;
  readonly #columns: readonly TableColumn[];

  constructor(columns: readonly TableColumn[]) {
    this.#columns = columns;
  }

  of(filter: string): string {
    const expression = withoutParentheses(filter);
    // Its AND joins no filters.
    if (splitOutside(expression, " BETWEEN ").length > 1) return "true";
    for (const operator of ["OR", "AND"] as const) {
      const operands = splitOutside(expression, ` ${operator} `);
      if (operands.length > 1)
        return joined(
          operands.map((operand) => this.of(operand)),
          operator,
        );
    }
    let match: RegExpExecArray | null;
    if ((match = COMPARISON.exec(expression))) return this.#compare(Number(match[1]), match[2]!, [match[3]!]);
    if ((match = IN_LIST.exec(expression))) return this.#compare(Number(match[1]), "=", splitOutside(match[2]!, ", "));
    if ((match = NOT_IN_LIST.exec(expression))) {
      const position = Number(match[1]);
      return joined(
        splitOutside(match[2]!, ", ").map((each) => this.#compare(position, "!=", [each])),
        "AND",
      );
    }
    if ((match = BOOLEAN_TEST.exec(expression))) return this.#compare(Number(match[2]), "=", [String(!match[1])]);
    if ((match = NULL_TEST.exec(expression))) return `has_${match[2] ? "value" : "null"}${this.#use(Number(match[1]))}`;
    return "true";
  }

  /** Whether a value of the column may compare so with any of the constants. */
  #compare(position: number, operator: string, constants: readonly string[]): string {
    const column = this.#columns[position];
    // A control character may not survive being printed, and a NUL would end the SQL.
    if (!column || column.type.kind === "json" || constants.some((text) => /\p{Cc}/u.test(text))) return "true";
    const [min, max] = [`min${position}`, `max${this.#use(position)}`];
    const test =
      { "=": `${min} <= x AND x <= ${max}`, "!=": `${min} != x OR ${max} != x` }[operator] ??
      `${operator.startsWith("<") ? min : max} ${operator} x`;
    const values = constants.map((text) => `try_cast(${literal(valueOf(text))} AS ${sqlType(column.type)})`);
    return `(has_value${position} AND len(list_filter([${values.join(", ")}], lambda x: (${test}) IS NOT false)) > 0)`;
  }

  #use(position: number): number {
    this.terms++;
    this.used.add(position);
    return position;
  }
}

function joined(tests: readonly string[], operator: "AND" | "OR"): string {
  if (operator === "OR" && tests.includes("true")) return "true";
  const own = tests.filter((test) => test !== "true");
  return own.length === 0 ? "true" : `(${own.join(` ${operator} `)})`;
}

/** A constant that is compared with a bare column has that column's type, so only its text matters. */
function valueOf(constant: string): string {
  const text = new RegExp(`^${TEXT}`).exec(constant)?.[0];
  return text === undefined ? constant.split("::")[0]! : text.slice(1, -1).replaceAll("''", "'");
}

function withoutParentheses(expression: string): string {
  const isEnclosed =
    expression.startsWith("(") && expression.endsWith(")") && splitOutside(expression, " ").length === 1;
  return isEnclosed ? withoutParentheses(expression.slice(1, -1)) : expression;
}

/** Splits at the separators that are in no quotes and no brackets. */
function splitOutside(expression: string, separator: string): string[] {
  const pieces: string[] = [];
  let [start, depth, quote] = [0, 0, ""];
  for (let index = 0; index < expression.length; index++) {
    const character = expression[index]!;
    if (quote) quote = character === quote ? "" : quote;
    else if (`'"`.includes(character)) quote = character;
    else if ("([{".includes(character)) depth++;
    else if (")]}".includes(character)) depth--;
    else if (depth === 0 && expression.startsWith(separator, index)) {
      pieces.push(expression.slice(start, index));
      start = index + separator.length;
    }
  }
  return [...pieces, expression.slice(start)];
}
