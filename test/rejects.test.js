import fs from "node:fs";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { workspace } from "./support/headrace.js";
import { loadedIds, range, ticketsContract, ticketsCsv, ticketsProject } from "./support/tickets.js";

const fileNameOf = ({ source }) => source.split("/").at(-1);

test("exports the same bad records before and after a partial load, and the fixed export loads", async () => {
  const csv = ticketsCsv(range(1, 10_000), (id) => (id % 100 < 3 ? "=lost\x1b[2J" : "open"));
  const datasets = [{ contract: "tickets.yaml", input: "in", archive: { to: "archive" } }];
  const { headrace, write, folder } = workspace({ ...ticketsProject({ datasets }), "in/a.csv": csv });
  const [{ id }] = (await headrace("run", "--json")).lines;

  // The file is checked against the revision that quarantined it, even though the config has a newer one.
  write({ "tickets.yaml": ticketsContract({ revision: 1, statuses: ["open", "closed", "=lost\x1b[2J"] }) });
  const before = await headrace("rejects", id.slice(0, 6));
  const rows = parse(before.stdout);
  expect(rows).toHaveLength(301);
  expect(rows.slice(0, 2)).toEqual([
    ["_rejected_because", "id", "status"],
    [expect.stringMatching(/^Line 2\. status: /), "1", "'=lost\x1b[2J"],
  ]);

  expect(before.stderr).toContain("any name but that of the quarantined file");

  write({ "tickets.yaml": ticketsContract() });
  const [{ load }] = (await headrace("dlq", "replay", id, "--max-bad", "5%", "--no-queue", "--json")).lines;
  expect(rows[3][0]).toContain(`[load ${load} record 100]`);
  expect(fs.existsSync(`${folder}/in/a.csv`)).toBe(false);
  expect(await headrace("rejects", id, "--out", "rejects.csv")).toMatchObject({ code: 0, stdout: "" });
  expect(fs.readFileSync(`${folder}/rejects.csv`, "utf8")).toBe(before.stdout);

  const json = await headrace("rejects", load.slice(0, 8), "--json");
  expect(json.stdout).not.toContain("\x1b");
  expect(json.lines).toHaveLength(300);
  expect(json.lines[0]).toMatchObject({ table: "tickets", record: 1, line: 2, raw: "1,=lost\x1b[2J" });
  expect(json.lines[0].problems).toMatchObject([{ column: "status", code: "not_allowed" }]);

  write({ "in/fixed.csv": before.stdout.replaceAll("'=lost\x1b[2J", "closed") });
  expect((await headrace("run")).code).toBe(0);
  expect(await loadedIds(`${folder}/out`)).toEqual(range(1, 10_000));
});

test("marks name the original load, also after a reload", async () => {
  const { headrace, write } = workspace({
    ...ticketsProject(),
    "tickets.yaml": ticketsContract({ max_bad: 2 }),
    "in/a.csv": "id,status\n1,odd\n2,lost\n",
  });
  const [{ load }] = (await headrace("run", "--json")).lines;
  write({ "tickets.yaml": ticketsContract({ revision: 1, max_bad: 2, statuses: ["open", "closed", "odd"] }) });
  expect((await headrace("reload", load)).code).toBe(0);
  const [current] = (await headrace("files", "tickets", "--json")).lines;
  expect(current.load).not.toBe(load);
  expect(parse((await headrace("rejects", current.load)).stdout).slice(1)).toEqual([
    [expect.stringContaining(`[load ${load} record 2]`), "2", "lost"],
  ]);
});

test("says why when it has no bad records to export", async () => {
  const { headrace, folder } = workspace({
    ...ticketsProject(),
    "tickets.yaml": ticketsContract({ max_bad: 1, min_records: 1 }),
    "in/clean.csv": ticketsCsv([1]),
    "in/deleted.csv": "id,status\n2,open\n3,lost\n",
    "in/few.csv": "id,status\n4,lost\n",
    "in/gone.csv": "id,status\n5,lost\n6,lost\n",
    "in/header.csv": "x\n1\n",
  });
  const { lines } = await headrace("run", "--json");
  const ids = Object.fromEntries(lines.map((line) => [fileNameOf(line), line.load ?? line.id]));
  fs.rmSync(`${folder}/out/_audit`, { recursive: true });
  fs.rmSync(`${folder}/in/gone.csv`);

  const cases = [
    [ids["clean.csv"], 0, "has no bad records"],
    [ids["deleted.csv"], 1, "has been deleted"],
    [ids["gone.csv"], 1, "gone.csv has been overwritten or deleted"],
    [ids["header.csv"], 1, "refused as a whole (bad_header)"],
    ["0".repeat(20), 2, "No load or quarantined file"],
    ["../x", 2, "No load or quarantined file is named"],
  ];
  for (const [id, code, message] of cases) {
    const stderr = expect.stringContaining(message);
    expect(await headrace("rejects", id, "--out", "out.csv")).toMatchObject({ code, stdout: "", stderr });
  }
  expect(fs.existsSync(`${folder}/out.csv`)).toBe(false);
  expect((await headrace("rejects", ids["few.csv"], "--json")).lines).toMatchObject([{ raw: "4,lost" }]);
});

test("exports each file of a batch separately, chosen with --table", async () => {
  const tables = {
    orders: { file: "{batch}/orders.csv", columns: { id: "int64" } },
    lines: { file: "{batch}/lines.csv", columns: { order: "int64", qty: "int32" } },
  };
  const { headrace } = workspace({
    ...ticketsProject(),
    "tickets.yaml": { dataset: "orders", version: 1, tables },
    "in/b/orders.csv": "id\n1\n",
    "in/b/lines.csv": "order;qty\n1;2\n1;x\n",
  });
  const [{ id }] = (await headrace("run", "--json")).lines;
  expect(await headrace("rejects", id)).toMatchObject({ code: 2, stderr: expect.stringContaining("orders, lines") });
  expect((await headrace("rejects", id, "--table", "lines")).stdout).toMatch(
    /^_rejected_because;order;qty\r\n.* \[load \w{64} record 2 table lines\];1;x\r\n$/,
  );
  expect((await headrace("rejects", id, "--table", "orders")).stderr).toContain("no bad records in orders");
});

test("a file of rejects with no marks is quarantined rather than replacing a whole snapshot", async () => {
  const { headrace, write } = workspace({
    ...ticketsProject(),
    "tickets.yaml": ticketsContract({ delivery: "snapshot", order_by: "arrival", max_bad: 1 }),
    "in/a.csv": "id,status\n1,open\n2,lost\n",
  });
  const [{ load }] = (await headrace("run", "--json")).lines;
  const { stdout, stderr } = await headrace("rejects", load);
  expect(stderr).toContain("under any name. They are added");
  const unmarked = stdout.replace(` [load ${load} record 2]`, "").replace(",lost", ",open");

  const record = JSON.stringify({ _rejected_because: "Line 3.", id: 2, status: "open" });
  write({ "in/b.csv": unmarked, "in/c.ndjson": `${record}\n`, "in/d.json": `[${record}]` });
  const refused = (await headrace("run", "--json")).lines.filter(({ error }) => error?.code === "too_few_records");
  expect(refused).toHaveLength(3);
  expect((await headrace("files", "tickets", "--json")).lines).toMatchObject([{ load }]);
});

test("check takes a file of fixed rejects by itself, under any name", async () => {
  const tables = {
    orders: { file: "{batch}/orders.csv", columns: { id: "int64" } },
    lines: { file: "{batch}/lines.csv", references: { order: "orders.id" }, columns: { order: "int64" } },
  };
  const row = `[load ${"9f86".repeat(16)} record 2 table lines],1\n`;
  const { headrace } = workspace({
    "orders.yaml": { dataset: "orders", version: 1, min_records: 5, tables },
    "fixed.csv": `_rejected_because,order\n${row}`,
    "twice.csv": `_rejected_because,order\n${row}${row}`,
  });
  expect(
    (await headrace("check", "fixed.csv", "twice.csv", "--contract", "orders.yaml", "--json")).lines,
  ).toMatchObject([
    { status: "valid", counts: { loaded: 1 } },
    { status: "quarantined", error: { code: "bad_rejects" } },
  ]);
});
