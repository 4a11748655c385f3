// What the deliveries of one key leave in the table. These tests run with `run` on folders, and with a fleet on a bucket.
import fs from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { csv, each, openFeeds, resultOf } from "./support/feeds.js";

const archive = { settings: { archive: true } };
const HOUR_MS = 3_600_000;

export function deliveriesSuite(driver) {
  test("a changed file is a dead letter until `delivery` is stated or its earlier load is retracted", async () => {
    const feeds = await openFeeds(driver, { corrected: archive, more: {}, withdrawn: {} });
    const tables = ["corrected", "more", "withdrawn"];
    const files = tables.map((table) => `${table}/a.csv`);
    const { load } = resultOf(await feeds.load(each(files, csv("a10 b20"))), "withdrawn/a.csv");
    const results = await feeds.load(each(files, csv("a10 b25")));
    const { id, error } = results.find(({ name, error }) => name === "withdrawn/a.csv" && error);
    expect(error.message).toMatch(RegExp(`delivery: replace.*delivery: append.*retract ${load.slice(0, 12)}`));
    await feeds.expectRows(each(tables, "a10 b20"));
    expect(await feeds.deadLetters()).toEqual(files.map((file) => `${file} changed_file`));

    feeds.revise({ corrected: { delivery: "replace" }, more: { delivery: "append" } });
    await feeds.load();
    await feeds.json("retract", load, "--dataset", "withdrawn");
    await feeds.replay(id);
    await feeds.expectRows({ ...each(tables, "a10 b25"), more: "a10 a10 b20 b25" });
    expect(await feeds.deadLetters()).toEqual([]);
  });

  test("a file that grows replaces its earlier load, and `retract` says where its rows still are", async () => {
    const datasets = { appended: { delivery: "append" }, zipped: {}, archived: archive, burst: {} };
    const feeds = await openFeeds(driver, datasets);
    const stage = (rows) => ({
      ...each(["appended/a.csv", "archived/a.csv"], csv(rows)),
      "zipped/a.csv.gz": gzipSync(csv(rows)),
    });
    const first = resultOf(await feeds.load(stage("a1")), "archived/a.csv");
    await feeds.load(stage("a1 b2"));
    // In a bucket, these versions are all pending at once.
    for (const rows of ["a1", "a1 b2", "a1 b2 c3"]) await feeds.deliver({ "burst/a.csv": csv(rows) });
    const last = resultOf(await feeds.load(stage("a1 b2 c3")), "archived/a.csv");
    await feeds.expectRows(each(Object.keys(datasets), "a1 b2 c3"));
    expect(await feeds.rowsInFiles("zipped")).toBe("a1 b2 c3");

    const [retracted] = await feeds.json("retract", first.load, "--dataset", "archived");
    expect(retracted.still_in).toContainEqual(expect.objectContaining({ load: last.load }));
    feeds.revise({ archived: { version: 2 } });
    await feeds.json("backfill", "--dataset", "archived");
    await feeds.expectRows({ archived: "a1 b2 c3" });
  });

  test("a quarantined file that has been corrected does not load when its rule is loosened", async () => {
    const datasets = { unstated: {}, appended: { delivery: "append" }, replaced: { delivery: "replace" }, lone: {} };
    const feeds = await openFeeds(driver, datasets);
    const corrected = ["appended/a.csv", "replaced/a.csv", "unstated/a.csv"];
    await feeds.load(each([...corrected, "lone/a.csv"], csv("a1 b200")));
    await feeds.load(each(corrected, csv("a1 b2")));
    expect((await feeds.show("replaced/a.csv")).map(({ status }) => status)).toEqual(["replaced", "loaded"]);

    feeds.revise(each(Object.keys(datasets), { max: 999 }));
    expect(await feeds.replay("--all")).toMatchObject([{ name: "lone/a.csv", status: "loaded" }]);
    const { lines } = await feeds.headrace("run", "--retry", "--json");
    expect(lines.filter(({ status }) => status === "loaded")).toEqual([]);
    // A bucket still holds the versions that were quarantined, while in a folder they have been overwritten.
    const passedOver = lines.filter(({ status }) => status === "quarantined");
    if (feeds.driver.queue) expect(passedOver).toMatchObject([{ corrected: true }, { corrected: true }]);
    await feeds.expectRows({ unstated: "a1 b2", appended: "a1 b2", replaced: "a1 b2", lone: "a1 b200" });
    expect(await feeds.deadLetters()).toEqual([
      "appended/a.csv too_many_bad_records",
      "unstated/a.csv too_many_bad_records",
    ]);
  });

  test("a late or repeated snapshot, a repeat of an ignored file and an unfinished upload change nothing", async () => {
    const columns = { day: { type: "int32", from_path: "day" } };
    const feeds = await openFeeds(driver, {
      by_day: { delivery: "snapshot", order_by: "day", path: "{day}.csv", columns },
      by_arrival: { delivery: "snapshot", order_by: "arrival" },
      sales: { format: "csv" },
    });
    await feeds.load({ "by_day/3.csv": csv("a3"), "by_arrival/2.csv": csv("a2"), "sales/bad.csv": csv("a1 b200") });
    await feeds.dlq("ignore", "--all");
    feeds.revise({ sales: { max_bad: 1 } });
    await feeds.load({
      "by_day/2.csv": csv("a2"),
      "by_arrival/3.csv": csv("a3"),
      "sales/x.csv.filepart": "id,amount\nx,2",
      "sales/x.csv": csv("x25"),
    });
    for (const name of ["by_day/2.csv", "by_arrival/2.csv", "sales/bad.csv"]) await feeds.driver.putAgain(`in/${name}`);
    await feeds.load();
    await feeds.expectRows({ by_day: "a3", by_arrival: "a3", sales: "x25" });
    expect(await feeds.deadLetters()).toEqual([]);
  });

  test("half a resent batch is a dead letter after an hour, and its replay loads the newest of each file", async () => {
    const tablesOf = (name) => ({
      [`${name}_orders`]: { file: "{batch}/orders.csv" },
      [`${name}_items`]: { file: "{batch}/items.csv" },
    });
    const names = ["archived", "completed", "kept", "recent"];
    const feeds = await openFeeds(driver, {
      archived: { tables: tablesOf("archived"), ...archive },
      completed: { tables: tablesOf("completed") },
      kept: { tables: tablesOf("kept") },
      recent: { tables: tablesOf("recent") },
    });
    async function deliverAgo(hours, file, rows, datasets = names) {
      const time = new Date(Date.now() - hours * HOUR_MS);
      for (const name of datasets) await feeds.driver.put(`in/${name}/mon/${file}`, csv(rows), time);
    }
    await deliverAgo(4, "orders.csv", "a1");
    await deliverAgo(4, "items.csv", "a1");
    await feeds.load();
    await deliverAgo(1.1, "items.csv", "a3", ["archived", "completed", "kept"]);
    await deliverAgo(0.9, "items.csv", "a3", ["recent"]);
    await feeds.load();
    expect(await feeds.deadLetters()).toEqual(
      ["archived", "completed", "kept"].map((name) => `${name}/mon/orders.csv incomplete_batch`),
    );
    await deliverAgo(0.1, "orders.csv", "a4", ["completed"]);
    await feeds.load();
    expect(await feeds.replay("--all")).toMatchObject([{ status: "loaded" }, { status: "loaded" }]);
    await feeds.expectRows({
      ...each(["archived_items", "completed_items", "kept_items"], "a3"),
      ...each(["archived_orders", "kept_orders", "recent_orders", "recent_items"], "a1"),
      completed_orders: "a4",
    });
    expect(await feeds.deadLetters()).toEqual([]);
  });
}

/** Only in a folder can a file be read while it is being written. */
export function writersSuite(driver) {
  test("a writer that pauses in mid-row loses nothing, and the tail of one that reopens is a dead letter", async () => {
    const feeds = await openFeeds(driver, {
      paused: { ...archive },
      reopened: { ...archive },
      headless: { ...archive, delivery: "append", csv: { header: "none" }, max_bad: 1 },
    });
    const [half, rest] = ["a,1\nb,2", "5\nc,3\n"];
    await feeds.deliver({ "paused/a.csv": `id,amount\n${half}` });
    const writer = fs.openSync(`${feeds.folder}/in/paused/a.csv`, "a");
    onTestFinished(() => fs.closeSync(writer));
    await feeds.load({ "reopened/a.csv": `id,amount\n${half}`, "headless/a.csv": half });

    fs.writeSync(writer, rest);
    fs.futimesSync(writer, Date.now() / 1000 - 60, Date.now() / 1000 - 60);
    await feeds.load(each(["reopened/a.csv", "headless/a.csv"], rest));
    await feeds.expectRows({ paused: "a1 b25 c3", reopened: "a1 b2", headless: "a1 b2" });
    expect(await feeds.deadLetters()).toEqual(["headless/a.csv split_file", "reopened/a.csv bad_header"]);

    // The advice is to deliver the whole file again.
    await feeds.load({ "reopened/a.csv": `id,amount\n${half}${rest}`, "headless/a.csv": half + rest });
    await feeds.expectRows(each(["paused", "reopened", "headless"], "a1 b25 c3"));
  });
}
