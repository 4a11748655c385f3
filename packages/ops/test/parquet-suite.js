// A Parquet source through its whole life in a lake. These tests run on folders and on a bucket.
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { withRejects } from "#ops/rejects";
import { fromDuckdb } from "../../convert/test/parquet-files.js";
import { statuses } from "../../load/test/lake.js";
import { operatedLake } from "./operated-lake.js";
import { sqlRows } from "./query-support.js";

const tablesWith = (min) => ({ orders: { columns: { id: "string", qty: { type: "int32", min } } } });

export function parquetSuite(newLake) {
  test("a Parquet file is loaded, archived, fixed, rebuilt and reloaded", async () => {
    const lake = await operatedLake(newLake, { contract: { format: "parquet", max_bad: 2, tables: tablesWith(0) } });
    const rows = async (dataset) =>
      (
        await sqlRows([dataset ?? (await lake.open())], "SELECT string_agg(id || qty, ' ' ORDER BY id) FROM orders")
      )[0][0];
    const file = await fromDuckdb("FROM (VALUES ('a', 1), ('b', -2), ('c', -3)) AS t(id, qty)");
    const results = await lake.load({ "1.parquet": file, "2.parquet": file.subarray(0, -1) });
    expect(statuses(results)).toEqual(["loaded", "quarantined"]);
    expect(results[1].error.code).toBe("bad_parquet");
    const { load } = results[0];

    const rejects = await withRejects([await lake.open()], load, {}, async (found) =>
      String(await buffer(found.file())),
    );
    await lake.load({ "fixed.csv": rejects.replace(",b,-2", ",b,2").replace(/.*,c,-3\r\n/, "") });
    expect(await rows()).toBe("a1 b2");

    const key = `shop/v1/${load}/orders.parquet`;
    const written = await lake.output.get(key);
    await lake.remove(key);
    await lake.repair();
    expect(await lake.output.get(key)).toEqual(written);

    const lenient = await lake.open({ revision: 1, tables: tablesWith(-9) });
    expect(await lake.reload(load, lenient)).toMatchObject({ status: "reloaded" });
    expect(await rows(lenient)).toBe("a1 b2 c-3");
  });
}
