// delta-rs is the judge here. Under emulation each query is slow, so each asks about many columns at once.
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { openStore } from "#store";
import { deltaDescribe, deltaQuery, deltaWrite } from "../../../test/support/delta-rs.js";
import { describeWithServers, freshBucket } from "../../../test/support/servers.js";
import { isThorough } from "../../../test/support/thorough.js";
import { scratchFolder } from "../../store/test/suite.js";
import { canPartitionBy, eraseHistory, ForeignCommitError } from "../src/delta/index.ts";
import { ID, ODD_NAMES, publishRows, ROWS, TYPED, toObjects } from "./delta-cases.js";
import { PEOPLE, person, publishSecrets } from "./delta-suite.js";
import { column, define, duckType, Publisher, quoteName, quoteText } from "./delta-support.js";

const newStore = () => openStore(scratchFolder());
const select = ({ table }, sql, options) => deltaQuery({ t: table.url }, sql, options);
const selectAll = (publisher, options) => select(publisher, "SELECT * FROM t ORDER BY id", options);
const ALL_ROWS = toObjects([ID, ...TYPED], ROWS);
const PARTITIONS = TYPED.filter(({ type }) => canPartitionBy(type));

function literal(text, type) {
  // A plain cast gives nanoseconds, which reach only a few centuries.
  if (type.kind === "timestamp") return `arrow_cast(${quoteText(text)}, 'Timestamp(Microsecond, Some("UTC"))')`;
  return `CAST(${quoteText(text)} AS ${type.kind === "json" ? "VARCHAR" : duckType(type)})`;
}

/** Asks for rows by all their values. One wrong bound, null count or partition value would hide the row's file. */
async function expectToFind(publisher, rows) {
  const equals = (row, { name, type }) =>
    `${quoteName(name)} ${row[name] === null ? "IS NULL" : `= ${literal(row[name], type)}`}`;
  const where = (row) => publisher.definition.columns.map((typed) => equals(row, typed)).join(" AND ");
  const results = await select(
    publisher,
    rows.map((row) => `SELECT * FROM t WHERE ${where(row)}`),
  );
  expect(results).toEqual(rows.map((row) => [row]));
}

/** Commits until there is a checkpoint, and deletes the commits before it. */
async function leaveOnlyCheckpoint(publisher) {
  const { store, table } = publisher;
  do await publisher.publish([]);
  while (publisher.state.version % 10 !== 0);
  const older = (await table.log.list()).filter(({ version }) => version < publisher.state.version);
  for (const { object } of older) await store.delete(object);
}

describeWithServers("delta-rs", () => {
  // The stories also try the edges of what each of these writes.
  test.runIf(isThorough).for(["headrace", "duckdb"])(
    "finds every value that %s wrote, at the edges of the statistics",
    async (writer) => {
      await expectToFind(await publishRows(await newStore(), "t", { writer }), ALL_ROWS);
    },
  );

  test("does not take rounded bounds for values", async () => {
    const publisher = await publishRows(await newStore(), "t", { rows: ROWS.slice(1, 4) });
    expect(await select(publisher, `SELECT min(at) AS a, max(at) AS b, max("long") AS c FROM t`)).toEqual([
      { a: ALL_ROWS[1].at, b: ALL_ROWS[3].at, c: ALL_ROWS[3].long },
    ]);
  });

  test("finds NaN, infinities and -0", async () => {
    const columns = [ID, column("f", "double")];
    const publisher = new Publisher(await newStore(), "t", define(columns), "duckdb");
    await publisher.publish([
      [
        ["0", "1"],
        ["1", "NaN"],
      ],
      [
        ["2", "-Infinity"],
        ["3", "Infinity"],
      ],
      [["4", "-0.0"]],
    ]);
    const wheres = ["f > 5.0", "f < -5.0", "f >= -0.0 AND f <= 0.0"];
    const results = await select(
      publisher,
      wheres.map((where) => `SELECT id FROM t WHERE ${where} ORDER BY id`),
    );
    expect(results.map((rows) => rows.map(({ id }) => id).join())).toEqual(["1,3", "2", "4"]);
  });

  test("reads partitions of every type that can have them, and an empty string as null", async () => {
    const partitionBy = PARTITIONS.map(({ name }) => name);
    const publisher = await publishRows(await newStore(), "t", { writer: "duckdb", partitionBy });
    await expectToFind(publisher, ALL_ROWS.slice(0, 5));
    await publisher.replace([[publisher.definition.columns.map(({ name }) => ({ id: "5", s: "" })[name] ?? null)]]);
    await expectToFind(publisher, ALL_ROWS.slice(5));
  });

  test("takes odd names for columns and partitions", async () => {
    const partitionBy = ODD_NAMES.map((name) => `${name}2`);
    const columns = [...ODD_NAMES, ...partitionBy].map((name) => column(name, "string"));
    const rows = ["a", "b"].map((value) => columns.map(() => value));
    const publisher = await publishRows(await newStore(), "t", { columns, rows, partitionBy });
    await expectToFind(publisher, toObjects(columns, rows.slice(1)));
  });

  test.runIf(isThorough)("follows an empty table through new columns, partitioning, types and emptying", async () => {
    const [text, number] = [column("v", "string"), column("v", "int64")];
    const publisher = new Publisher(await newStore(), "a b%/é", define([ID]));
    await publisher.publish([]);
    await publisher.publish([[["1"]]]);
    publisher.definition = define([ID, text]);
    await publisher.publish([[["2", "two"]]]);
    expect(await select(publisher, "SELECT id FROM t WHERE v IS NULL")).toEqual([{ id: "1" }]);
    publisher.definition = define([ID, text], ["v"]);
    await publisher.replace([[["1", null]], [["2", "two"]]]);
    publisher.definition = { ...define([ID, number]), properties: { "headrace.revision": "2" } };
    await publisher.replace([[["3", "3"]]]);
    await publisher.publish([[["3", "3"]]], { remove: publisher.state.files, dataChange: false });
    await publisher.replace([]);

    const [two, three] = [
      [
        { id: "1", v: null },
        { id: "2", v: "two" },
      ],
      [{ id: "3", v: "3" }],
    ];
    for (const [version, rows] of [[], [{ id: "1" }], two, two, three, three, []].entries()) {
      expect(await selectAll(publisher, { version })).toEqual(rows);
    }
    expect(await deltaDescribe(publisher.table.url)).toEqual({
      version: 6,
      columns: { id: "integer", v: "long" },
      partitionBy: [],
      properties: { "headrace.revision": "2" },
      publication: 7,
      operations: ["WRITE", "WRITE", "WRITE", "WRITE", "WRITE", "OPTIMIZE", "WRITE"],
    });
    dropCheckpoints(publisher, [3, 4]);
    expect(await select(publisher, "SELECT * FROM t WHERE v = 3", { version: 5 })).toEqual(three);
  });

  test("reads from a checkpoint alone, on S3", async () => {
    const store = await openStore(`s3://${await freshBucket({ versioned: true })}/output`);
    const publisher = await publishRows(store, "t", { partitionBy: ["day", "s"] });
    await leaveOnlyCheckpoint(publisher);
    expect(await selectAll(publisher)).toEqual(ALL_ROWS);
  });

  test("reads the checkpoint of an empty table", async () => {
    const publisher = await publishRows(await newStore(), "t", { rows: [] });
    await leaveOnlyCheckpoint(publisher);
    expect(await selectAll(publisher)).toEqual([]);
    expect(await deltaDescribe(publisher.table.url)).toMatchObject({ version: 10, publication: 11 });
  });

  test("reads an erased table with and without its checkpoint, and fails on an erased version", async () => {
    const publisher = new Publisher(await newStore(), "t", PEOPLE);
    await publishSecrets(publisher);
    await eraseHistory(publisher.table);
    const kept = toObjects(PEOPLE.columns, person("kept"));
    expect(await select(publisher, "SELECT * FROM t")).toEqual(kept);
    await expect(select(publisher, "SELECT * FROM t", { version: 10 })).rejects.toThrow(/not found/);
    dropCheckpoints(publisher, [10]);
    expect(await select(publisher, "SELECT * FROM t")).toEqual(kept);
  });

  test.runIf(isThorough)("may write a checkpoint, but its commit stops the publisher even behind one", async () => {
    const publisher = new Publisher(await newStore(), "t", PEOPLE);
    const { table } = publisher;
    const known = await publisher.publish([person("a")]);
    await deltaWrite(table.url, "checkpoint");
    expect(await table.read()).toEqual(known);

    await deltaWrite(table.url, "append", "checkpoint");
    await expect(table.read()).rejects.toThrow(/Version 1 of the table .* was not written by Headrace/);
    await expect(table.read(known)).rejects.toThrow(ForeignCommitError);
    await expect(publisher.publish([])).rejects.toThrow(ForeignCommitError);
  });
});

function dropCheckpoints({ store, table: { log } }, versions) {
  for (const key of [log.pointerKey, ...versions.map((version) => log.checkpointKey(version))]) rmSync(store.url(key));
}
