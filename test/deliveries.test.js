import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { deliveriesSuite, writersSuite } from "./deliveries-suite.js";
import { csv, folderDriver, openFeeds, resultOf } from "./support/feeds.js";

describe("with `run` on folders", () => {
  deliveriesSuite(folderDriver);
  writersSuite(folderDriver);

  test("a copy of the input, a `chmod` and a time in the future change neither the order nor an `ignore`", async () => {
    const snapshot = { delivery: "snapshot", order_by: "arrival" };
    const feeds = await openFeeds(folderDriver, { copied: snapshot, future: snapshot, ignored: {} });
    const input = `${feeds.folder}/in`;
    feeds.driver.put("in/future/wrong clock.csv", csv("a1"), new Date(Date.now() + 365 * 86_400_000));
    await feeds.load({ "copied/z.csv": csv("a1"), "copied/a.csv": csv("a2"), "ignored/a.csv": csv("a1 b200") });
    await feeds.dlq("ignore", "--all");
    feeds.revise({ ignored: { max_bad: 1 } });

    // A plain copy gives the files new times, in the order of their names.
    for (const name of ["copied/a.csv", "copied/z.csv"]) feeds.driver.putAgain(`in/${name}`);
    for (const name of ["ignored/a.csv", "future/wrong clock.csv"]) fs.chmodSync(`${input}/${name}`, 0o640);
    feeds.driver.put("in/future/later.csv", csv("a2"), new Date());
    await feeds.load({ "ignored/b.csv": csv("z9") });
    await feeds.expectRows({ copied: "a2", future: "a2", ignored: "z9" });
  });
});

describe("with `replace_by`", () => {
  const byDay = { delivery: "replace", path: "{day}_{run}.csv", replace_by: ["day"] };
  const putAgo = (feeds, minutes, name, content) =>
    feeds.driver.put(`in/${name}`, content, new Date(Date.now() - minutes * 60_000));

  test("each day has its newest file, through late files, copies, fixes, a retraction and a lost index", async () => {
    const feeds = await openFeeds(folderDriver, { sales: { ...byDay, max_bad: 1 }, revised: { path: byDay.path } });
    for (const name of ["sales", "revised"]) {
      putAgo(feeds, 30, `${name}/mon_z.csv`, csv(name === "sales" ? "a1 b200" : "a1"));
      putAgo(feeds, 30, `${name}/tue_z.csv`, csv("t1"));
    }
    const first = resultOf(await feeds.load(), "sales/mon_z.csv");
    const { stdout: rejects } = await feeds.headrace("rejects", first.load, "--dataset", "sales");
    const fixed = rejects.replace(",b,200", ",b,2");
    putAgo(feeds, 40, "sales/mon_late.csv", csv("a0"));
    putAgo(feeds, 20, "revised/mon_a.csv", csv("a3"));
    await feeds.load({ "sales/fixed.csv": fixed, "sales/tue_unmarked.csv": "_rejected_because,id,amount\n,b,2\n" });
    await feeds.expectRows({ sales: "a1 b2 t1", revised: "a1 a3 t1" });
    expect(await feeds.deadLetters()).toEqual(["sales/tue_unmarked.csv bad_rejects"]);

    feeds.revise({ revised: byDay });
    putAgo(feeds, 20, "sales/mon_a.csv", csv("a3"));
    feeds.driver.putAgain("in/sales/mon_z.csv");
    const second = resultOf(await feeds.load(), "sales/mon_a.csv");
    fs.rmSync(`${feeds.folder}/out/_headrace/revised/index`, { recursive: true });
    await feeds.expectRows({ sales: "a3 t1", revised: "a3 t1" });
    expect(await feeds.show("sales/mon_late.csv")).toMatchObject([{ replaced_by: second.load }]);

    const [retraction] = await feeds.json("retract", second.load, "--dataset", "sales");
    expect(retraction.becomes_current.map(({ load }) => load)).toContain(first.load);
    await feeds.expectRows({ sales: "a1 b2 t1" });
  });

  test("a later file of its day closes a dead letter, and stands in for a file that a new version lacks", async () => {
    const feeds = await openFeeds(folderDriver, { sales: byDay });
    putAgo(feeds, 50, "sales/mon_1.csv", csv("a1"));
    putAgo(feeds, 40, "sales/mon_2.csv", csv("a200"));
    putAgo(feeds, 40, "sales/tue_1.csv", csv("t200"));
    putAgo(feeds, 30, "sales/tue_2.csv", csv("t2"));
    await feeds.load();
    expect(await feeds.deadLetters()).toEqual(["sales/mon_2.csv too_many_bad_records"]);

    for (const name of ["mon_1", "mon_2"]) fs.rmSync(`${feeds.folder}/in/sales/${name}.csv`);
    feeds.revise({ sales: { version: 2 } });
    putAgo(feeds, 60, "sales/mon_0.csv", csv("a0"));
    await feeds.load();
    await feeds.expectRows({ sales: "a1 t2" });
    await feeds.load({ "sales/mon_3.csv": csv("a3") });
    await feeds.expectRows({ sales: "a3 t2" });
  });
});

test("`run` and `backfill` refuse an old revision, and an input that is pointed one folder up", async () => {
  const feeds = await openFeeds(folderDriver, { sales: { delivery: "replace" } });
  async function expectRefusal(advice, ...flags) {
    const results = await Promise.all(["run", "backfill"].map((command) => feeds.headrace(command, ...flags)));
    expect(results).toMatchObject(Array(2).fill({ code: 2, stderr: expect.stringContaining(advice) }));
  }
  feeds.revise({ sales: { revision: 1 } });
  await feeds.load({ "sales/a.csv": csv("a1") });
  await expectRefusal("Set `input` back", "--contract", "sales.yaml", "--input", "in", "--output", "out");
  feeds.revise({ sales: { revision: 0, delivery: "append" } });
  await feeds.deliver({ "sales/a.csv": csv("a2") });
  await expectRefusal("`revision: 2`");
  await feeds.expectRows({ sales: "a1" });
});
