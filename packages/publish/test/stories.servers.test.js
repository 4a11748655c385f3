// delta-rs judges the tables that the stories leave.
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { deltaQuery } from "../../../test/support/delta-rs.js";
import { describeWithServers, freshBucket } from "../../../test/support/servers.js";
import { isThorough } from "../../../test/support/thorough.js";
import { expectInDeltaRs } from "./delta-rs-judge.js";
import { duckType, quoteName, quoteText } from "./delta-support.js";
import { FEEDS, isWrite, prepareFeed } from "./fault-suite.js";
import { changes, mergeContract, merged, range, STORIES } from "./stories.js";
import { playStory } from "./story-player.js";
import { TYPE_COLUMNS, TYPE_ROWS, TYPE_STORIES } from "./type-stories.js";

/** Asks for a row by all its values. One wrong bound, null count or partition value would hide its file. */
function selectByValues(row) {
  const tests = TYPE_COLUMNS.filter(({ name }) => name !== "zero").map(({ name, type }) => {
    if (row[name] === null) return `${quoteName(name)} IS NULL`;
    const text = quoteText(row[name]);
    if (type.kind === "timestamp")
      return `${quoteName(name)} = arrow_cast(${text}, 'Timestamp(Microsecond, Some("UTC"))')`;
    return `${quoteName(name)} = CAST(${text} AS ${type.kind === "json" ? "VARCHAR" : duckType(type)})`;
  });
  return `SELECT id FROM t WHERE ${tests.join(" AND ")}`;
}

async function expectExactValues({ edges, ...story }, root) {
  const [{ url, rows }] = await playStory(story, root);
  const [all, ...found] = await deltaQuery({ t: url }, [
    `SELECT ${TYPE_COLUMNS.map(({ name }) => quoteName(name)).join()} FROM t`,
    ...edges.map((id) => selectByValues(TYPE_ROWS[id])),
  ]);
  expect(all.sort((a, b) => a.id - b.id)).toEqual(rows);
  expect(found).toEqual(edges.map((id) => [{ id: String(id) }]));
}

describeWithServers("delta-rs finds the current rows", () => {
  test.for(STORIES.map((story) => [story.name, story]))("after %s", async ([, story]) => {
    // Each check costs delta-rs a third of a second, and the player has made them all with a lighter reader.
    const checks = await playStory(story);
    const isLast = (check) => check === checks.findLast(({ table }) => table === check.table);
    await expectInDeltaRs(checks.filter((check) => isThorough || isLast(check)));
  });

  test.for(TYPE_STORIES.map((story) => [story.name, story]))("with every value exact, when %s", ([, story]) =>
    expectExactValues(story),
  );

  test.runIf(isThorough)("from a checkpoint alone", async () => {
    const contract = mergeContract({ customers: { partition_by: ["name"] } });
    const steps = range(11).map((n) => ({ deliver: { [`${n}.ndjson`]: changes(`k${n % 3},${n},v${n}`) } }));
    steps.at(-1).rows = { customers: "k0,9,U,v9 k1,10,U,v10 k2,8,U,v8" };
    const [check] = await playStory({ name: "a checkpoint", contract, steps });
    expect(check.version).toBe(10);
    for (const version of range(10)) rmSync(`${check.url}/_delta_log/${String(version).padStart(20, "0")}.json`);
    await expectInDeltaRs([check]);
  });

  test("in every version after a crash between a child and its parent, and a retraction", async () => {
    const { start, requests } = await prepareFeed(FEEDS["a merge"]);
    const scenario = await start("a retraction");
    const index = requests.filter(isWrite).findIndex(({ key }) => key.includes("customers/_delta_log/"));
    await expectInDeltaRs(await scenario.verify(await scenario.failWrite(index, "crash")));
  });

  // In every run, delta-readers.servers.test.js reads each type from a bucket, and tables.servers.test.js a merge.
  test.runIf(isThorough)("in a bucket", async () => {
    const root = `s3://${await freshBucket({ versioned: true })}`;
    await expectExactValues(TYPE_STORIES[0], root);
    const steps = [
      { deliver: { "1.ndjson": changes("a,1,p b,1,p c,1,p"), "2.ndjson": changes("a,2,q b,2") } },
      { deliver: { "3.ndjson": changes("c,2") }, retract: "2.ndjson", rows: merged("a,p b,p") },
    ];
    const contract = mergeContract({ customers: { partition_by: ["name"] } });
    await expectInDeltaRs(
      await playStory({ name: "a merge", contract, show: { customers: ["id", "name"] }, steps }, root),
    );
  });
});
