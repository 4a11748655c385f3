import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { deliveriesSuite, writersSuite } from "./deliveries-suite.js";
import { csv, folderDriver, openFeeds } from "./support/feeds.js";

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
