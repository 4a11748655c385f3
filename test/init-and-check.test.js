import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { query } from "./support/duckdb.js";
import { headrace as runHeadrace, workspace } from "./support/headrace.js";
import { heldTicketsCsv, ticketsContract, ticketsCsv } from "./support/tickets.js";

const SALES = "Sale No,Price\n007,1.50\n008,2\n";
const EXAMPLES = path.resolve(import.meta.dirname, "../examples");

describe("init", () => {
  test.for([
    ["the current folder", ".", ["sales_1.csv"]],
    ["a folder with other files, under a name with glob characters", ".", ["${X} y/sales [1](2)!.csv"]],
    ["the folder above, under a name that discovery skips", "project", ["../_sales_1.csv"]],
  ])("writes a config with which `run` loads samples from %s", async ([, workingFolder, [sample]]) => {
    const unrelatedFile = { [path.join(workingFolder, path.dirname(sample), "other.csv")]: "x\n1\n" };
    const { folder } = workspace({ [path.join(workingFolder, sample)]: SALES, "project/.keep": "", ...unrelatedFile });
    const cwd = path.join(folder, workingFolder);
    const init = await runHeadrace(["init", sample], { cwd });
    expect([init.code, init.stdout]).toEqual([0, expect.stringMatching(/headrace run\n$/)]);
    const run = await runHeadrace(["run", "--json"], { cwd });
    expect([run.code, run.lines.map(({ status }) => status)]).toEqual([0, ["loaded"]]);
    expect(await query(`SELECT sale_no, price FROM '${cwd}/lake/sales/v1/*/sales.parquet'`)).toEqual([
      { sale_no: "007", price: "1.50" },
      { sale_no: "008", price: "2.00" },
    ]);
  });

  test("overwrites no existing file, and writes nothing for a sample that cannot load", async () => {
    const files = { "headrace.yaml": "mine", "drop/sales.csv": SALES, "drop/cut.csv": "a,b\n1,2\n3" };
    const { headrace, folder } = workspace(files);
    const [cut, printed] = await Promise.all([
      headrace("init", "drop/cut.csv"),
      headrace("init", "drop/sales.csv", "--stdout"),
    ]);
    expect([cut.code, cut.stderr]).toEqual([1, expect.stringContaining("drop/cut.csv: Line 3")]);
    expect(fs.readdirSync(folder).sort()).toEqual(["drop", "headrace.yaml"]);

    expect((await headrace("init", "drop/sales.csv")).stdout).toContain("- contract: contracts/sales.yaml");
    expect((await headrace("init", "drop/sales.csv")).code).toBe(2);
    expect(fs.readFileSync(`${folder}/headrace.yaml`, "utf8")).toBe("mine");
    expect(fs.readFileSync(`${folder}/contracts/sales.yaml`, "utf8")).toBe(printed.stdout);
  });

  test("drafts one contract for the four forms of the example orders", async () => {
    const samples = fs.globSync(`${EXAMPLES}/input/orders/*`);
    const { headrace, folder } = workspace();
    await headrace("init", ...samples);
    expect((await headrace("run")).code).toBe(0);
    const sum = (expression, table) => `(SELECT sum(${expression}) FROM '${folder}/lake/orders/v1/*/${table}.parquet')`;
    const balance = `${sum("order_total", "orders")} = ${sum("quantity * unit_price", "order_items")}`;
    expect(await query(`SELECT ${sum("1", "orders")} AS orders, ${balance} AS balanced`)).toEqual([
      { orders: "16", balanced: true },
    ]);
  });
});

describe("check", () => {
  const contract = (columns, topLevelKeys) => ({
    dataset: "t",
    version: 1,
    ...topLevelKeys,
    tables: { t: { columns } },
  });

  test("reports which files would load, and writes nothing", async () => {
    const files = { "tickets.yaml": ticketsContract(), "a.csv": ticketsCsv([1, 2]), "bad.csv": heldTicketsCsv([3]) };
    const { headrace, folder } = workspace(files);
    const both = await headrace("check", "a.csv", "bad.csv", "--contract", "tickets.yaml", "--json");
    const statuses = Object.fromEntries(both.lines.map(({ source, status }) => [path.basename(source), status]));
    expect([both.code, statuses]).toEqual([1, { "a.csv": "valid", "bad.csv": "quarantined" }]);
    const good = await headrace("check", "a.csv", "--contract", "tickets.yaml");
    expect([good.code, good.stdout]).toEqual([0, expect.stringContaining("1 file would load, with 2 records.")]);
    expect(fs.readdirSync(folder).sort()).toEqual(Object.keys(files).sort());
  });

  test("previews exact values, and escapes control characters", async () => {
    const columns = { wide: { type: "decimal", precision: 38, scale: 9 }, at: "timestamp", id: "int64", s: "string" };
    const row = ["-12345678901234567890123456789.000000001", "1969-12-31T23:59:59.999999Z", "9007199254740993"];
    const { headrace } = workspace({
      "t.yaml": contract(columns),
      "a.csv": `wide,at,id,s,new\n${row.join()},\x1b[2J,\n`,
    });
    const { stdout } = await headrace("check", "a.csv", "--contract", "t.yaml");
    expect(stdout).toContain(`${row.join("  ")}  \\u001b[2J\n`);
    expect(stdout).toContain("No column reads: new");
  });

  test.for([0, 1000])("groups every problem by cause, under max_bad: %i", async (max_bad) => {
    const { headrace } = workspace({
      "t.yaml": contract({ name: "string", n: { type: "decimal", scale: 1 } }, { max_bad }),
      "a.csv": `name,n\nok,1\n"NA, 1.25",1.25\n${"NA,NA\n".repeat(150)}`,
    });
    const { code, stdout } = await headrace("check", "a.csv", "--contract", "t.yaml");
    expect(code).toBe(max_bad === 0 ? 1 : 0);
    expect(stdout).toContain("152 read: 1 good, 151 bad");
    expect(stdout).toMatch(
      /150 × bad_value in t\.n.*\n +4 │ NA,NA\n +│ {4}\^\^\n.*\n +"n": .*optional: true, nulls: \["", NA\] \}/,
    );
    expect(stdout).toMatch(
      /3 │ "NA, 1.25",1.25\n +│ {12}\^{4}\n.*with version: 2, write:\n +"n": \{ type: decimal, scale: 2 \}/,
    );
  });

  test("--against says whether a contract change needs a new revision or a new version", async () => {
    const { headrace } = workspace({
      "old.yaml": contract({ n: "int32" }),
      "same.yaml": contract({ n: { type: "int32" } }),
      "rule.yaml": contract({ n: { type: "int32", min: 0 } }, { revision: 1 }),
      "type.yaml": contract({ n: "int64" }, { revision: 1 }),
    });
    const against = (name) => headrace("check", "--contract", name, "--against", "old.yaml", "--json");
    expect(await Promise.all(["same.yaml", "rule.yaml", "type.yaml"].map(against))).toMatchObject([
      { code: 0, lines: [{ needs: "nothing", set: null }] },
      { code: 0, lines: [{ needs: "revision", set: null }] },
      { code: 1, lines: [{ needs: "version", set: "version: 2", reasons: [expect.stringContaining("int64")] }] },
    ]);
  });
});
