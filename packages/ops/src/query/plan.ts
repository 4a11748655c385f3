/**
 * Asks DuckDB which views a statement scans, and with which filters, by explaining it over empty stand-in tables.
 *
 * Only the optimizers that never look at data take part. So the plan equals the statement for any rows, and a row that
 * fails the filters of every scan cannot change its result, whichever plan DuckDB runs in the end. A statement may also
 * read rows while it is being planned, as PIVOT does to learn its columns. That raises an error, and there is no plan.
 */
import { UsageError } from "#contract";
import { literal, quoted, sqlType } from "#publish";
import { setRows, UNREADABLE } from "./catalog.ts";
import type { Session } from "./session.ts";
import type { SqlView } from "./views.ts";

/** The filters that a row must all pass, as DuckDB prints them. A view's columns are called `c0`, `c1` and so on. */
export type Scan = readonly string[];

interface PlanNode {
  readonly children: readonly PlanNode[];
  /** Text that has several lines is given as a list of them. */
  readonly extra_info?: { readonly Table?: string; readonly Filters?: string | readonly string[] };
}

const OPTIMIZERS = [
  "expression_rewriter",
  "filter_pullup",
  "filter_pushdown",
  "empty_result_pullup",
  "cte_inlining",
  "cte_filter_pusher",
  "deliminator",
  "unused_columns",
];
const READS_NO_VIEW = new Set(["ATTACH", "DETACH", "DROP", "LOAD", "PRAGMA", "TRANSACTION"]);
const STAND_IN = "_headrace_stand_in_";
const STAND_IN_NUMBER = new RegExp(String.raw`\b${STAND_IN}(\d+)"?$`);

/**
 * Call this in a transaction, and then give each view its rows or take them away. Undefined if no plan shows all that
 * the statement reads, and the transaction must then be rolled back.
 */
export async function planScans(
  session: Session,
  views: readonly SqlView[],
  statement: string,
): Promise<Map<SqlView, Scan[]> | undefined> {
  // A prepared statement keeps the plan that it was given.
  if (/^(?:prepare|execute)\b/i.test(statement) || (await session.countSteps(statement)) !== 1) return undefined;
  for (const [index, view] of views.entries()) {
    const types = view.columns.map(({ type }, position) => `c${position} ${sqlType(type)}`);
    await session.run(`CREATE TEMP TABLE ${STAND_IN}${index} (${types.join(", ")})`);
    await session.run(setRows(view, selectStandIn(view, index)));
  }
  const plan = await explain(session, statement.replace(/^explain\s+(?:analy[sz]e\s+)?/i, ""));
  if (!plan) return undefined;
  for (const index of views.keys()) await session.run(`DROP TABLE temp.main.${STAND_IN}${index}`);

  const scans = new Map<SqlView, Scan[]>();
  for (const { extra_info: { Table = "", Filters = [] } = {} } of nodesOf(plan)) {
    const view = views[Number(STAND_IN_NUMBER.exec(Table)?.[1])];
    if (!view) continue;
    // A constant with a line break is cut across lines, any of which might then look like a filter.
    const lines = [Filters].flat().filter((line) => line !== "");
    const areWhole = lines.every((line) => line.split("'").length % 2 === 1);
    scans.set(view, [...(scans.get(view) ?? []), areWhole ? lines : []]);
  }
  return scans;
}

/**
 * For a statement that has no plan, whether it may read a view. It throws if the statement is mistaken, so that a mistake
 * costs no download.
 */
export async function mayReadViews(session: Session, views: readonly SqlView[], statement: string): Promise<boolean> {
  for (const view of views) await session.run(setRows(view, undefined));
  try {
    return !READS_NO_VIEW.has(await session.bind(statement));
  } catch (error) {
    if (error instanceof UsageError && error.message.includes(UNREADABLE)) return true;
    throw error;
  }
}

/** Its second half fails if it is run. That is by a cast, since DuckDB pushes fewer filters past a call of `error`. */
function selectStandIn({ columns }: SqlView, index: number): string {
  const names = columns.map(({ name }, position) => `c${position} AS ${quoted(name)}`);
  const failure = "('stand-in ' || range)::integer";
  const failures = columns.map(({ type }) => `${failure}::varchar::${sqlType(type)}`);
  return (
    `SELECT ${names.join(", ")} FROM temp.main.${STAND_IN}${index} ` +
    `UNION ALL SELECT ${failures.join(", ")} FROM range(1) WHERE ${failure} = 0`
  );
}

async function explain(session: Session, statement: string): Promise<PlanNode[] | undefined> {
  try {
    const others = await session.rows<[string]>("SELECT name FROM duckdb_optimizers()");
    const disabled = others.flat().filter((name) => !OPTIMIZERS.includes(name));
    const [[before]] = (await session.rows("SELECT current_setting('disabled_optimizers')")) as [[string]];
    await session.run(`SET disabled_optimizers = ${literal(disabled.join())}`);
    try {
      const plans = await session.rows<[string, string]>(`EXPLAIN (FORMAT json) ${statement}`);
      const json = plans.find(([kind]) => kind === "physical_plan")?.[1];
      return json === undefined ? undefined : (JSON.parse(json) as PlanNode[]);
    } catch (error) {
      // A failure may have aborted the transaction, in which no setting can be restored.
      await session.run("ROLLBACK; BEGIN");
      throw error;
    } finally {
      await session.run(`SET disabled_optimizers = ${literal(before)}`);
    }
  } catch (error) {
    if (error instanceof UsageError) return undefined;
    throw error;
  }
}

function nodesOf(nodes: readonly PlanNode[]): PlanNode[] {
  return nodes.flatMap((node) => [node, ...nodesOf(node.children)]);
}
