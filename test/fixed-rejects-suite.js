// Rejects that are fixed and delivered again. These tests run with `run` on folders, and with a fleet on a bucket.
import { expect, test } from "vitest";
import { csv, each, openFeeds, resultOf } from "./support/feeds.js";

const archive = { archive: true };
const day = { day: { type: "int32", from_path: "day" } };

/** Exports the rejects of a load or a quarantined file, which is given by its result. */
async function exportRejects({ headrace }, { dataset, load, id }, ...flags) {
  const { code, stdout, stderr } = await headrace("rejects", load ?? id, "--dataset", dataset, ...flags);
  expect(code, stderr).toBe(0);
  return stdout;
}

/** Replaces rows of an export, as in `edit(text, { b200: "b2" })`. */
function edit(text, replacements) {
  const cellsOf = (row) => `,${csv(row).split("\n")[1]}`;
  return Object.entries(replacements).reduce((edited, [before, after]) => {
    expect(edited).toContain(cellsOf(before));
    return edited.replace(cellsOf(before), cellsOf(after));
  }, text);
}

export function fixedRejectsSuite(driver) {
  test("fixed rejects add to their load under any name and any `delivery`, and count once after a backfill", async () => {
    const rules = {
      unstated: {},
      appended: { delivery: "append" },
      replaced: { delivery: "replace" },
      snapshot: { delivery: "snapshot", order_by: "arrival" },
    };
    const datasets = Object.fromEntries(
      Object.entries(rules).map(([name, rule]) => [name, { ...rule, max_bad: 2, settings: archive }]),
    );
    const tables = Object.keys(datasets);
    const under = (key, content) => Object.fromEntries(tables.map((table) => [`${table}/${key}`, content]));
    const feeds = await openFeeds(driver, datasets);
    const loaded = await feeds.load(under("a.csv", csv("a1 b200 c300")));
    // The same bytes are the same load in each dataset, so one export serves them all.
    const rejects = await exportRejects(feeds, resultOf(loaded, "unstated/a.csv"));

    await feeds.load(under("a.csv", edit(rejects, { b200: "b2" })));
    await feeds.expectRows(each(tables, "a1 b2"));
    await feeds.load(under("second try.csv", edit(rejects, { b200: "b4", c300: "c3" })));
    await feeds.expectRows(each(tables, "a1 b4 c3"));

    feeds.revise({ replaced: { version: 2, max: 999 } });
    await feeds.json("backfill", "--dataset", "replaced");
    await feeds.expectRows({ replaced: "a1 b4 c3" });
  });

  test("a quarantined file stays a dead letter until its good records load, and its fixes can be fixed", async () => {
    const feeds = await openFeeds(driver, { sales: { delivery: "replace", table: { key: ["id"] } } });
    const original = resultOf(await feeds.load({ "sales/a.csv": csv("a1 b200 c300") }), "sales/a.csv");
    // The first fix gives b the key of a good record in the quarantined file.
    const clashing = edit(await exportRejects(feeds, original), { b200: "a2", c300: "c3" });
    const refused = resultOf(await feeds.load({ "sales/fixed.csv": clashing }), "sales/fixed.csv");
    expect(refused).toMatchObject({ status: "quarantined", problems: [{ code: "duplicate_key" }] });

    await feeds.load({ "sales/fixed again.csv": edit(await exportRejects(feeds, refused), { a2: "b2" }) });
    expect(await feeds.deadLetters()).toEqual([
      "sales/a.csv too_many_bad_records",
      "sales/fixed.csv too_many_bad_records",
    ]);
    await feeds.replay(original.id, refused.id, "--max-bad", "2");
    await feeds.expectRows({ sales: "a1 b2 c3" });
    expect(await feeds.deadLetters()).toEqual([]);
  });

  test("the fixed rejects of a batch have their keys and references checked against it", async () => {
    const tables = {
      orders: { file: "{batch}/orders.csv", key: ["id"] },
      items: { file: "{batch}/items.csv", references: { id: "orders.id" } },
    };
    const feeds = await openFeeds(driver, { shop: { tables, max_bad: 9, settings: archive } });
    const [batch] = await feeds.load({
      "shop/mon/orders.csv": csv("a1 b200 c300"),
      "shop/mon/items.csv": csv("a100 b2 x3"),
    });
    const [orders, items] = await Promise.all(
      Object.keys(tables).map((table) => exportRejects(feeds, batch, "--table", table)),
    );
    // The item b needs the fixed order b. The order c takes the key of a loaded row, and the item x still has no order.
    await feeds.load({
      "shop/mon/orders.csv": edit(orders, { b200: "b2", c300: "a3" }),
      "shop/mon/items.csv": edit(items, { a100: "a1" }),
    });
    await feeds.expectRows({ orders: "a1 b2", items: "a1 b2" });
    await feeds.load({ "shop/items fixed.csv": edit(items, { a100: "a1", x3: "b3" }) });

    // The fix of the order c never loaded, so under a looser rule the original does.
    feeds.revise({ shop: { version: 2, max: 999 } });
    await feeds.json("backfill");
    await feeds.expectRows({ orders: "a1 b2 c300", items: "a1 b2 b3" });
  });
}

/** These depend on the ledger and not on how a file is loaded, so one driver is enough for them. */
export function ownershipSuite(driver) {
  test("fixed rejects take their load's captures, count once after its reload, and are erased with it", async () => {
    const options = { path: "{day}/sales.csv", columns: day, max_bad: 1, settings: archive };
    const feeds = await openFeeds(driver, { sales: options });
    const loaded = await feeds.load({ "sales/7/sales.csv": csv("a1 b200"), "sales/8/sales.csv": csv("z9") });
    const original = resultOf(loaded, "sales/7/sales.csv");
    const fixed = edit(await exportRejects(feeds, original), { b200: "b2" });
    const fix = resultOf(await feeds.load({ "sales/fixed.csv": fixed }), "sales/fixed.csv");
    feeds.revise({ sales: { max: 999 } });
    await feeds.json("reload", original.load);
    expect(await feeds.json("sql", "SELECT id, amount, day FROM sales ORDER BY id")).toEqual([
      { id: "a", amount: 1, day: 7 },
      { id: "b", amount: 2, day: 7 },
      { id: "z", amount: 9, day: 8 },
    ]);
    // The reload's file holds both a row that counts and one that the fix has replaced, so these are the table's own.
    expect(await feeds.rowsInFiles("sales")).toBe("a1 b2 z9");

    const deleted = await feeds.json("retract", original.load, "--erase");
    expect(deleted).toContainEqual(expect.objectContaining({ url: `${fix.output}/sales.parquet`, deleted: true }));
    await feeds.load({ "sales/fixed again.csv": fixed.replace(",b,2", ",b,3") });
    expect(await feeds.rowsInFiles("sales")).toBe("z9");
  });

  test("fixed rejects count while their load is current, or a file that has grown from it", async () => {
    const feeds = await openFeeds(driver, { grown: { max_bad: 1 }, replaced: { delivery: "replace", max_bad: 1 } });
    const loaded = await feeds.load(each(["grown/a.csv", "replaced/a.csv"], csv("a1 b200")));
    const fixed = edit(await exportRejects(feeds, resultOf(loaded, "grown/a.csv")), { b200: "b2" });
    await feeds.load(each(["grown/fixed.csv", "grown/copy.csv", "replaced/fixed.csv"], fixed));
    await feeds.load({ "grown/a.csv": csv("a1 b200 c3"), "replaced/a.csv": csv("a5 b6") });
    await feeds.expectRows({ grown: "a1 b2 c3", replaced: "a5 b6" });
    expect(await feeds.rowsInFiles("grown")).toBe("a1 b2 c3");
  });
}
