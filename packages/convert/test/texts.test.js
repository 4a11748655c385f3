import { expect, test } from "vitest";
import { convertFiles, makeContract, select } from "./conversions.js";

test("the kernel gathers texts of every length, among nulls and runs of one long text", async () => {
  const contract = makeContract({ columns: { id: "int32", text: { type: "string", optional: true } } });
  const textOf = (row) => {
    if (row % 7 === 0) return null;
    if (row % 1000 > 990) return "the same, ".repeat(30).trim();
    return `${row}é`.repeat(300).slice(0, row < 3000 ? 1 + (row % 5) : 1 + (row % 300));
  };
  const rows = Array.from({ length: 6000 }, (_, id) => ({ id, text: textOf(id) }));
  const result = await convertFiles(contract, { "in.ndjson": rows.map((row) => JSON.stringify(row)).join("\n") });
  expect(await select(result, "SELECT id, text FROM t")).toEqual(rows.map(Object.values));
});
