// Problems are data: `check` and the console take a problem's line and remedy from its facts, never from its message.
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { startConsole } from "./support/console.js";
import { workspace } from "./support/headrace.js";

const contract = (columns, more) => ({ dataset: "t", version: 1, tables: { t: { columns } }, ...more });
const withTags = {
  tables: {
    t: { columns: { id: "string" } },
    tags: { parent: "t", each: "labels", columns: { labels: { type: "string", from: "." } } },
  },
};

/** Checks files against a contract. Returns the text for people and the first result of `--json`. */
async function check(document, files) {
  const { headrace } = workspace({ "t.yaml": document, ...files });
  const args = ["check", ...Object.keys(files), "--contract", "t.yaml"];
  const [text, json] = await Promise.all([headrace(...args), headrace(...args, "--json")]);
  return { text: text.stdout.replace(/\n {4}(?=[a-z])/g, " "), result: json.lines[0] };
}

describe("check", () => {
  test("shows line 1 when no header is found, even if a column's name ends in Line 2", async () => {
    const columns = { street: { type: "string", from: "Address Line 2" } };
    const { text, result } = await check(contract(columns), { "a.csv": "first,row\nsecond,row\n" });
    expect(text).toContain("1 │ first,row");
    expect(text).not.toContain("second,row");
    expect(result.error).toMatchObject({ code: "bad_header", file: "a.csv", line: 1, field: "Address Line 2" });
  });

  test("shows the line of the right file of a batch", async () => {
    const tables = {
      items: { file: "{batch}_items.csv", columns: { id: "string" } },
      old_items: { file: "{batch}_old.csv", columns: { id: "string" } },
    };
    const files = { "mon_items.csv": "id\nfine\n", "mon_old.csv": 'id\n"open\n' };
    const { text, result } = await check(contract({}, { tables }), files);
    expect(text).toContain('2 │ "open');
    expect(result.error).toMatchObject({
      file: "mon_old.csv",
      line: 2,
      option: "csv.quote",
      summary: "mon_old.csv: A quote in the row at line 2 never closes.",
    });
  });

  test("names and marks the field that holds a string in place of a child table's array", async () => {
    const { text, result } = await check(contract({}, withTags), { "a.ndjson": '{"id":"a","labels":"s3cret"}\n' });
    expect(text).toContain("The field labels is not an array");
    expect(text).toMatch(/1 │ \{"id":"a","labels".*\n +│ {12}\^{6}\n/);
    expect(text).not.toContain("type: json");
    expect(result.problems).toMatchObject([{ file: "a.ndjson", line: 1, field: "labels", option: "table.each" }]);
    expect(result.error).toMatchObject({ option: "max_bad", limit: 0 });
    expect(JSON.stringify(result)).not.toContain("s3cret");
  });

  test("advises on the table, not on a column of the same name, when an array is missing", async () => {
    const { text } = await check(contract({}, withTags), { "a.ndjson": '{"id":"a"}\n' });
    expect(text).toMatch(/optional: true +# in the table tags/);
  });

  test("takes no advice from words that the contract puts in a message", async () => {
    const columns = { kind: { type: "string", enum: ["enum", "other"], pattern: "enum" } };
    const { text } = await check(contract(columns), { "a.csv": "kind\nother\n" });
    expect(text).toContain("Does not match the column's pattern, enum.");
    expect(text).not.toContain("To fix this");
  });

  test("finds the remedy of a cause that first appears after the hundredth problem", async () => {
    const rows = `${"x,1,1\n".repeat(120)}1\n1,2\n-5,1,1\n`;
    const { text } = await check(contract({ a: { type: "int32", min: 0 }, b: "int32", c: "int32" }), {
      "a.csv": `a,b,c\n${rows}`,
    });
    expect(text).toMatch(/2 × field_count[^×]*csv: \{ short_rows: pad \}/);
    expect(text).toMatch(/1 × out_of_range[^×]*min: -5/);
  });
});

test("the console explains a quarantine record from its facts, and converts the file of one that has none", async () => {
  const space = workspace({
    "t.yaml": contract({ n: { type: "int32", max: 5, from: "Line 2" } }),
    "headrace.yaml": { output: "out", datasets: [{ contract: "t.yaml", input: "in" }] },
    "in/high.csv": "Line 2\n9\n",
    "in/other.csv": "first\nsecond\n",
  });
  await space.headrace("run");
  const { api } = await startConsole(space, ["--no-queue"]);
  const { items } = await api("/dead-letters");
  const diagnose = (name) => api(`/dead-letters/${items.find(({ key }) => key === name).id}`);
  expect((await diagnose("high.csv")).causes).toMatchObject([{ remedy: { choices: [{ keys: "max: 9" }] } }]);
  expect((await diagnose("other.csv")).excerpt).toMatchObject({ line: 1, before: "first" });

  // Release 0.1.0 stored only these fields.
  for (const path of fs.globSync(`${space.folder}/out/_headrace/t/quarantine/**/*.json`)) {
    const record = JSON.parse(fs.readFileSync(path, "utf8"));
    const keep = (object, keys) => JSON.parse(JSON.stringify(object, keys));
    record.error = keep(record.error, ["code", "message"]);
    record.problems = keep(record.problems, ["record", "line", "table", "column", "code", "message"]);
    fs.writeFileSync(path, JSON.stringify(record));
  }
  expect(await diagnose("high.csv")).toMatchObject({
    problems: [{ excerpt: { line: 2, marked: "9" } }],
    causes: [{ code: "out_of_range", count: 1, remedy: { choices: [{ keys: "max: 9" }] } }],
  });
  expect(await diagnose("other.csv")).toMatchObject({ http: 200, code: "bad_header", excerpt: null });
});
