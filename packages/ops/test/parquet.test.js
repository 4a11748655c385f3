import { expect, test } from "vitest";
import { fromDuckdb } from "../../convert/test/parquet-files.js";
import { freshFolder, Lake } from "../../load/test/lake.js";
import { choicesOf, contractFrom, findingsOf, subjectOf } from "./advice-support.js";
import { parquetSuite } from "./parquet-suite.js";

parquetSuite((settings) => Lake.at(freshFolder(), settings));

async function check(columns, sql) {
  const contract = contractFrom({ dataset: "t", version: "1", format: "parquet", tables: { t: { columns } } });
  return findingsOf(await subjectOf(contract, { "in.parquet": await fromDuckdb(sql) }));
}

test("check marks a bad value in its row, and advises what cures it", async () => {
  const findings = await check({ id: "int32", code: "string" }, "SELECT 1 AS id, 25 AS code");
  expect(findings.causes[0].examples).toMatchObject([{ line: 1, before: '{"id":1,"code":', marked: "25", after: "}" }]);
  expect(choicesOf(findings)[0]).toMatchObject({
    cures: 1,
    edits: [{ yaml: expect.stringContaining("coerce: true") }],
  });
});
