// Zips through their whole life in a lake. These tests run on folders and on a bucket.
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { encodeRecord } from "#ledger";
import { promote } from "#ops/promote";
import { withRejects } from "#ops/rejects";
import { makeZip } from "../../../test/support/zip.js";
import { contractOf, csv, sha256, statuses } from "../../load/test/lake.js";
import { LENIENT, operatedLake } from "./operated-lake.js";
import { sqlRows } from "./query-support.js";

const columns = { id: "string", qty: "int32" };
const PAIR = { "a.csv": csv("a"), "b.csv": csv("b") };

export function zipSuite(newLake) {
  async function zipLake(contract, settings) {
    const lake = await operatedLake(newLake, { contract: { zip: true, max_bad: 9, ...contract }, ...settings });
    const sql = async (text) => sqlRows([await lake.open()], text);
    return Object.assign(lake, {
      sql,
      rows: async (table = "orders") => (await sql(`SELECT string_agg(id, '' ORDER BY id) FROM ${table}`))[0][0],
      rejects: async (name, options) =>
        withRejects([await lake.open()], name, options, async (found) => (await buffer(found.file())).toString()),
    });
  }

  test("a zip loads once, is archived, and is rebuilt from a copy with its members in the same order", async () => {
    const lake = await zipLake();
    const results = await lake.load({
      "1.zip": makeZip({ ...PAIR, "README.txt": "Hello" }),
      "2.zip": makeZip({ "z.csv": csv("a"), "b.csv": csv("b") }),
      "3.zip": makeZip({ "c.csv": csv("c") }),
      "4.csv": csv("c"),
    });
    expect(statuses(results)).toEqual(["loaded", "duplicate", "loaded", "duplicate"]);
    expect(await lake.keys("", lake.input)).toEqual([]);
    const folder = `shop/v1/${results[0].load}`;
    expect(await lake.json(`${folder}/manifest.json`)).toMatchObject({
      sources: [{ member: "a.csv", sha256: sha256(csv("a")), records: 1 }, { member: "b.csv" }],
      zip: { sha256: results[0].load, left_out: ["README.txt"] },
    });
    const lineage =
      "SELECT id, regexp_extract(source, '\\d\\.zip.*') FROM orders JOIN loads USING (source_file_sha256)";
    expect(await lake.sql(`${lineage} ORDER BY id`)).toEqual([
      ["a", "1.zip/a.csv"],
      ["b", "1.zip/b.csv"],
      ["c", "3.zip"],
    ]);

    const written = await lake.output.get(`${folder}/orders.parquet`);
    await lake.remove(`${folder}/orders.parquet`);
    await lake.repair();
    expect(await lake.output.get(`${folder}/orders.parquet`)).toEqual(written);

    // The duplicate's members are in the other order, so it cannot stand in.
    await lake.remove(
      (await lake.keys("", lake.archive)).find((key) => key.endsWith("1.zip.gz")),
      lake.archive,
    );
    await lake.remove(`${folder}/orders.parquet`);
    await lake.repair();
    expect(await lake.keys(`${folder}/orders.parquet`)).toEqual([]);
  });

  test("a zip that gains members has grown, and one that changes otherwise is quarantined", async () => {
    const lake = await zipLake();
    await lake.load({ "in.zip": makeZip({ "a.csv": csv("a") }) });
    await lake.load({ "in.zip": makeZip(PAIR) });
    await lake.load({ "in.zip": makeZip({ ...PAIR, "b.csv": csv("b", "c"), "d.csv": csv("d") }) });
    expect(await lake.rows()).toBe("abcd");
    const [changed] = await lake.load({
      "in.zip": makeZip({ "a.csv": csv("x"), "b.csv": csv("b", "c", "d", "e", "f") }),
    });
    expect(changed.error.code).toBe("changed_file");
  });

  test("a zip has grown from its unzipped file, and when its members move, but then no longer fits their marks", async () => {
    const lake = await zipLake({ delivery: "append" });
    const members = { "2.csv": "id,qty\na,1\nb,x\n", "3.csv": csv("c") };
    await lake.load({ "in.csv": "id,qty\na,1\n" });
    const [{ load }] = await lake.load({ "in.csv.zip": makeZip(members) });
    const fixed = (await lake.rejects(load, {})).replace(",x", ",1");
    await lake.load({ "in.csv.zip": makeZip({ ...members, "2.csv": `${members["2.csv"]}d,1\n`, "10.csv": csv("e") }) });
    const [{ error }] = await lake.load({ "fixed.csv": fixed });
    expect([error.message, await lake.rows()]).toEqual([expect.stringContaining("renumbered"), "acde"]);
  });

  test("members that are written differently have their own rejects, which load back with the zip's captures", async () => {
    const day = { type: "int32", from_path: "day" };
    const lake = await zipLake({
      path: "{day}.csv",
      tables: { orders: { key: ["id"], columns: { ...columns, day } } },
    });
    const members = { "1.csv": "id,qty\na,1\nb,x\n", "2.csv": "qty;id\nx;c\n", "3.csv": "Title\nid,qty\nd,x\n" };
    const [{ load }] = await lake.load({ "7.csv.zip": makeZip(members) });
    await expect(lake.rejects(load, {})).rejects.toThrow('--member and each of these in turn: "1.csv", "2.csv".');
    const [commas, semicolons] = [
      await lake.rejects(load, { member: "3.csv" }),
      await lake.rejects(load, { member: "2.csv" }),
    ];
    expect(commas).toMatch(
      /^_rejected_because,id,qty\r\nLine 3 of 1.csv.* record 2\],b,x\r\nLine 3 of 3.csv.* record 4\],d,x\r\n$/,
    );
    expect(semicolons).toMatch(/^_rejected_because;qty;id\r\nLine 2 of 2.csv.* record 3\];x;c\r\n$/);

    await lake.load({ "fixes/1.csv": commas.replaceAll(",x", ",1"), "fixes/2.csv": semicolons.replace(";x", ";1") });
    expect(await lake.sql("SELECT string_agg(id || day, ' ' ORDER BY id) FROM orders")).toEqual([["a7 b7 c7 d7"]]);
  });

  test("a zip that is sent again is a duplicate, as only a new version may read other members", async () => {
    const lake = await zipLake();
    await lake.load({ "1.zip": makeZip(PAIR) });
    const zip = { members: "a.csv" };
    await expect(lake.open({ revision: 1, zip })).rejects.toThrow("a zip sent again would load twice");

    lake.contract = { ...lake.contract, version: 2, zip };
    await lake.load({ "2.zip": makeZip(PAIR), "3.zip": makeZip(PAIR) });
    await promote([await lake.open()]);
    expect(await lake.rows()).toBe("a");
  });

  test("a zip is reloaded unless the revision reads other members, and can be erased", async () => {
    const lake = await zipLake();
    const [{ load }] = await lake.load({ "in.zip": makeZip({ ...PAIR, "b.csv": "id,qty\nb,secret\n" }) });
    expect(await lake.reload(load, await lake.open(LENIENT))).toMatchObject({ status: "reloaded" });
    // An earlier release let a revision narrow `members`.
    const changes = { ...LENIENT, revision: 2, zip: { members: "a.csv" } };
    const file = contractOf({ ...lake.contract, ...changes });
    const record = { version: 1, revision: 2, registered_at: new Date(), sha256: file.sha256, text: file.text };
    await lake.output.create("_headrace/shop/contracts/v1/r2.json", encodeRecord(record));
    const narrowed = await lake.open(changes);
    expect(JSON.stringify(await lake.reload(load, narrowed))).toContain("whether it reads the zip's member b.csv");
    await lake.erase(load, narrowed);
    expect(await lake.storedData()).toEqual([]);
  });

  test.for(["", "{batch}/"])(
    "a batch in a zip takes fixed rejects, and is replaced when sent again (%s)",
    async (batch) => {
      const lake = await zipLake({
        tables: {
          orders: { file: `${batch}orders.csv`, key: ["id"], columns },
          lines: { file: `${batch}lines.csv`, references: { id: "orders.id" }, columns },
        },
      });
      const members = { "orders.csv": csv("a", "b"), "lines.csv": csv("a", "x") };
      const [{ load }] = await lake.load({ "march.zip": makeZip(members) });
      if (batch) {
        const loose = await lake.load({
          "copy/orders.csv": members["orders.csv"],
          "copy/lines.csv": members["lines.csv"],
        });
        expect(loose).toMatchObject([{ status: "duplicate", load }]);
      }
      await lake.load({ "fixed.csv": (await lake.rejects(load, {})).replace(",x,", ",b,") });
      expect(await lake.rows("lines")).toBe("ab");
      await lake.load({ "march.zip": makeZip({ "orders.csv": csv("c"), "lines.csv": csv("c") }) });
      expect(await lake.rows("lines")).toBe(batch ? "abc" : "c");
    },
  );
}
