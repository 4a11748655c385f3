import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { headrace, workspace } from "./support/headrace.js";

const COLUMNS = { id: "string", total: { type: "decimal", scale: 2 } };
const contract = (changes, columns) => ({
  dataset: "shop",
  version: 1,
  tables: { orders: { columns: { ...COLUMNS, ...columns } } },
  ...changes,
});
// Unless this output folder is escaped, DuckDB reads `[a]` as a glob and `id=1` as a Hive partition.
const config = (datasetSettings) => ({
  output: "it's [a]/id=1",
  datasets: [{ contract: "shop.yaml", input: "in", ...datasetSettings }],
});

async function queryRows(project, sql) {
  const { code, lines, stderr } = await project.headrace("sql", sql, "--json");
  expect(code, stderr).toBe(0);
  return lines.map((line) => Object.values(line));
}

describe("sql and files", () => {
  test("warn when the contract has an edit that no run has stored yet", async () => {
    const project = workspace({ "headrace.yaml": config(), "shop.yaml": contract(), "in/a.csv": "id,total\na,1\n" });
    await project.headrace("run");
    expect((await project.headrace("files", "orders")).stderr).toBe("");
    project.write({ "shop.yaml": contract({ delivery: "replace" }) });
    expect((await project.headrace("files", "orders")).stderr).toContain("stored contract");
  });

  test("report a truncated or missing Parquet file as damage to repair, not as an error in the query", async () => {
    const files = { "shop.yaml": contract(), "in/a.csv": "id,total\na,1\n" };
    const project = workspace({ "headrace.yaml": config({ publish: false }), ...files });
    const [{ output }] = (await project.headrace("run", "--json")).lines;
    for (const damage of [(path) => fs.writeFileSync(path, "cut short, long ago"), fs.rmSync]) {
      damage(join(output, "orders.parquet"));
      const stderr = expect.stringContaining("verify --repair");
      expect(await project.headrace("sql", "FROM orders")).toMatchObject({ code: 1, stderr });
    }
  });

  test("read the current loads of every revision as one table, with their sources and audit rows", async () => {
    const project = workspace({
      "headrace.yaml": config(),
      "shop.yaml": contract({ delivery: "replace", max_bad: 1 }),
      "in/a.csv": "id,total\nwrong,1\nx,none\n",
      "in/b.csv": "id,total\nb,2.5\ny,bad\n",
    });
    expect(await queryRows(project, "SELECT count(*), sum(total) FROM shop.orders, loads, audit")).toEqual([[0, null]]);
    await project.headrace("run");
    project.write({
      "shop.yaml": contract({ delivery: "replace", revision: 1 }, { note: { type: "string", optional: true } }),
      "in/a.csv": "id,total,note\na,1.1,new\n",
      "in/copy.csv": "id,total,note\na,1.1,new\n",
    });
    await project.headrace("run");

    const sources =
      "SELECT id, total, note, key, deliveries FROM orders JOIN loads USING (source_file_sha256) ORDER BY 1";
    const [joined, audit, listed] = await Promise.all([
      queryRows(project, `-- A comment comes first.\n${sources}`),
      queryRows(project, "SELECT key, line, value FROM shop.audit JOIN shop.loads USING (load)"),
      project.headrace("files", "orders", "--json"),
    ]);
    expect(joined).toEqual([
      ["a", "1.10", "new", "a.csv", 2],
      ["b", "2.50", null, "b.csv", 1],
    ]);
    expect(audit).toEqual([["b.csv", 3, "bad"]]);
    expect(listed.lines.map(({ revision }) => revision)).toEqual([0, 1]);
  });

  test("print exact values, and escape spreadsheet formulas and terminal control characters", async () => {
    const { folder } = workspace({ "headrace.yaml": config(), "shop.yaml": contract() });
    const sql = `SELECT 9007199254740993 AS big, -1.10 AS "2026", TIMESTAMPTZ '2026-03-14 10:30:00.25+01' AS "at",
      '=1+1' AS formula, 'a,"b"' || chr(27) AS text, '' AS empty, NULL AS nothing, '-inf'::DOUBLE AS low`;
    const [json, csv, table] = await Promise.all(
      [["--json"], ["--csv"], []].map((flags) =>
        headrace(["sql", sql, ...flags], { cwd: folder, env: { TZ: "Japan" } }),
      ),
    );
    expect(json.stdout).toBe(
      '{"big":"9007199254740993","2026":"-1.10","at":"2026-03-14T09:30:00.25Z","formula":"=1+1",' +
        '"text":"a,\\"b\\"\\u001b","empty":"","nothing":null,"low":"-Infinity"}\n',
    );
    expect(csv.stdout.split("\n")[1]).toBe(
      `9007199254740993,-1.10,2026-03-14T09:30:00.25Z,'=1+1,"a,""b""\x1b","",,-Infinity`,
    );
    expect(table.stdout).toMatch(/^ +big +2026 {2}at.*\n9007199254740993 {2}-1.10 .* a,"b"\\u001b +null +-Infinity\n$/);
  });

  test("refuse an ambiguous table name, and refuse a computed one rather than reading it as empty", async () => {
    const other = { dataset: "other", version: 1, tables: { orders: { columns: COLUMNS } } };
    const freight = { dataset: "freight", version: 1, tables: { loads: { columns: COLUMNS } } };
    const datasets = ["shop", "other", "freight"].map((name) => ({ contract: `${name}.yaml`, input: name }));
    const project = workspace({
      "headrace.yaml": { output: "lake", datasets },
      "shop.yaml": contract(),
      "other.yaml": other,
      "freight.yaml": freight,
    });
    const [files, unqualified, computed, tableNamedLoads] = await Promise.all([
      project.headrace("files", "orders"),
      project.headrace("sql", "FROM orders"),
      project.headrace("sql", "SELECT count(*) FROM query_table('shop.ord' || 'ers')"),
      queryRows(project, "SELECT count(total), count(revision) FROM loads, freight._loads"),
    ]);
    expect(files).toMatchObject({ code: 2, stderr: expect.stringContaining("shop.orders, other.orders") });
    expect(unqualified).toMatchObject({ code: 2, stdout: "" });
    expect(computed).toMatchObject({ code: 2, stderr: expect.stringContaining("spell out its name") });
    expect(tableNamedLoads).toEqual([[0, 0]]);
  });
});

test("`sql` reads the old version until `backfill` has completed the new one or `promote` selects it", async () => {
  const project = workspace({
    "headrace.yaml": config({ archive: { to: "archive" } }),
    "shop.yaml": contract(),
    "in/a.csv": "id,total\n1,1\n",
    "in/b.csv": "id,total\n2,2\n",
  });
  const readStatus = async () => (await project.headrace("status", "--no-queue", "--json")).lines[0];
  await project.headrace("run");
  const archive = join(project.folder, "archive");
  const deletedOriginal = fs.readdirSync(archive, { recursive: true }).find((name) => name.endsWith("b.csv.gz"));
  fs.rmSync(join(archive, deletedOriginal));
  project.write({ "shop.yaml": contract({ version: 2 }, { id: "int32" }), "in/c.csv": "id,total\n3,3\n" });
  await project.headrace("run");
  expect(await readStatus()).toMatchObject({ version: 2, current_version: 1, version_gap: 2, healthy: false });

  const { code, lines } = await project.headrace("backfill", "--json");
  const outcomes = Object.fromEntries(lines.map(({ source, status }) => [source.slice(-5), status]));
  expect({ code, ...outcomes }).toEqual({ code: 1, "a.csv": "loaded", "b.csv": "failed" });
  expect(await queryRows(project, "SELECT id FROM orders ORDER BY 1")).toEqual([["1"], ["2"]]);

  expect((await project.headrace("promote", "--json")).lines).toMatchObject([{ current_version: 2, accepted: 1 }]);
  expect(await queryRows(project, "SELECT id FROM orders ORDER BY 1")).toEqual([[1], [3]]);
  expect((await project.headrace("promote", "--undo")).stdout).toContain("see version 1. Version 2 lacks 1 source.");
});
