// The first release loaded every delivery of a key. Its stores must keep giving those rows, doubled as they may be.
import fs from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { csv, each, folderDriver, openFeeds } from "./support/feeds.js";

/**
 * The output and the archive that 0.1.0 wrote for these deliveries, with one `run` after each. Do not regenerate it.
 * - changed/a.csv: a10 b20, then a10 b25.
 * - grown/a.csv: a1, then a1 b2, then a1 b2 c3.
 * - zipped/a.csv.gz: a1, then a1 b2.
 * - snapshot, whose contract has no `order_by`: z.csv with a1, then a.csv with a2.
 */
const STORE = `${import.meta.dirname}/fixtures/reused-keys-0.1.0.json.gz`;
const ROWS = { changed: "a10 a10 b20 b25", grown: "a1 a1 a1 b2 b2 c3", zipped: "a1 a1 b2", snapshot: "a2" };

test("a store of the first release gives the same rows, also after a backfill, until a file grows again", async () => {
  const settings = { archive: true };
  const feeds = await openFeeds(folderDriver, {
    ...each(["changed", "grown", "zipped"], { settings }),
    snapshot: { delivery: "snapshot", settings },
  });
  const stored = Object.entries(JSON.parse(gunzipSync(fs.readFileSync(STORE))));
  feeds.write(Object.fromEntries(stored.map(([key, bytes]) => [key, Buffer.from(bytes, "base64")])));
  await feeds.load({ "changed/a.csv": csv("a10 b25"), "grown/a.csv": csv("a1 b2 c3") });
  await feeds.expectRows(ROWS);

  feeds.revise({ ...each(Object.keys(ROWS), { version: 2 }), snapshot: { version: 2, order_by: "arrival" } });
  await feeds.json("backfill");
  await feeds.expectRows(ROWS);

  await feeds.load({
    "changed/a.csv": csv("a10 b30"),
    "grown/a.csv": csv("a1 b2 c3 d4"),
    "zipped/a.csv.gz": gzipSync(csv("a1 b2 c3")),
  });
  await feeds.expectRows({ ...ROWS, grown: "a1 b2 c3 d4", zipped: "a1 b2 c3" });
  expect(await feeds.deadLetters()).toEqual(["changed/a.csv changed_file"]);
});
