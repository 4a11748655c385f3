// Builds a contract's `json` options, and checks the columns that read from around the records.
import type { Setting } from "../yaml/setting.ts";
import type { JsonOptions, Table } from "./contract.ts";
import type { ContractOptions } from "./schema.ts";

export function parseJsonOptions(root: Setting, options: ContractOptions, tables: readonly Table[]): JsonOptions {
  const { records = null, stream = false, non_finite: nonFinite = false } = options.json ?? {};
  if (records?.keys.length === 0) root.at("json", "records").fail("leave this out when the document is the array");
  for (const { name: table, columns, nested } of tables) {
    for (const { name, fromDocument } of columns) {
      if (fromDocument === null) continue;
      const fail = (reason: string): never => root.at("tables", table, "columns", name, "from_document").fail(reason);
      if (records === null) return fail("needs json.records, as without it a document holds nothing but its records");
      if (options.format?.join() === "csv") fail("a CSV file has no document, and format is csv");
      if (nested) fail(`put this column in the table that has the records, and inherit it in ${table}`);
      if (fromDocument.keys.slice(0, records.keys.length).every((key, at) => key === records.keys[at]))
        fail(`must be outside the records, which are at ${records.text}, and must not contain them`);
    }
  }
  return { records, stream, nonFinite };
}
