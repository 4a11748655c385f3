import { expect, test } from "vitest";
import { pause } from "#ops/pause";
import { csv } from "../../load/test/lake.js";
import { deadlineOf, parseDay } from "../src/expectations/days.ts";
import { settingsOf, watchedLake } from "./watched-lake.js";

const DAILY = { path: "sales_{day}.csv" };
const BY_SEVEN = { each: "day", by: "07:00 Europe/London" };
const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri"];

/** March 2015 is before any day on which the tests run, and its 2nd is a Monday. */
const sales = (...days) => Object.fromEntries(days.map((day) => [`sales_2015-03-${day}.csv`, csv("same")]));
const missing = async (lake) => (await lake.status()).missing_periods.map(({ day }) => day.slice(8));

test.each([
  ["2026-03-28", {}, "2026-03-28T07:00"],
  ["2026-03-29", {}, "2026-03-29T06:00"],
  ["2026-03-28", { days_later: 1 }, "2026-03-29T06:00"],
  ["2026-03-27", { days_later: 1, due_on: WEEKDAYS }, "2026-03-30T06:00"],
  ["2026-03-29", { by: "01:30 Europe/London" }, "2026-03-29T01:30"],
  ["2026-10-25", { by: "01:30 Europe/London" }, "2026-10-25T01:30"],
  ["2026-01-05", { by: "7:00 Pacific/Auckland" }, "2026-01-04T18:00"],
  ["2026-01-05", { by: "24:00 America/Los_Angeles" }, "2026-01-06T08:00"],
])("the file for %s under %j is due at %s UTC", async (day, keys, due) => {
  const settings = await settingsOf(DAILY, { expect: { ...BY_SEVEN, ...keys } });
  expect(new Date(deadlineOf(parseDay(day), settings.expect))).toEqual(new Date(`${due}Z`));
});

test.each([
  [{ expect: { ...BY_SEVEN, each: "date" } }, /captures no \{date\}.*It captures day/],
  [{ expect: { ...BY_SEVEN, by: "07:00" } }, /a time and its zone/],
  [{ expect: { ...BY_SEVEN, by: "24:01 UTC" } }, /a time and its zone/],
  [{ expect: { ...BY_SEVEN, by: "07:00 BST" } }, /abbreviation/],
  [{ expect: { ...BY_SEVEN, on: ["monday"] } }, /"monday" is unknown/],
  [{ volume: { within: 50 } }, /must be a percentage/],
  [{ volume: { within: "50%", per: ["store"] } }, /captures no \{store\}/],
])("a config with %j is refused", (keys, message) => expect(settingsOf(DAILY, keys)).rejects.toThrow(message));

test("a weekday is missing from its deadline until its file loads, even if that is archived", async () => {
  const lake = await watchedLake(DAILY, { expect: { ...BY_SEVEN, on: WEEKDAYS } });
  await lake.load(sales("03", "04", "06"));
  lake.now = "2015-03-09T06:59:59Z";
  expect(await missing(lake)).toEqual(["05"]);
  lake.now = "2015-03-09T07:00:01Z";
  expect((await lake.status()).troubles).toEqual([
    { code: "missing_period", subject: "2015-03-09", message: expect.stringContaining("No file for 2015-03-09") },
    { code: "missing_period", subject: "2015-03-05", message: expect.stringContaining("due 4d") },
  ]);
  await lake.load(sales("05", "09"));
  expect(await lake.status()).toMatchObject({ healthy: true, next_due_at: "2015-03-10T07:00:00.000Z" });

  lake.contract = { ...DAILY, version: 2 };
  expect(await missing(lake)).toEqual([]);
  lake.now = "2015-12-04T12:00Z";
  expect(await missing(lake)).toHaveLength(40);
  await pause(await lake.open());
  expect((await lake.status()).troubles.map(({ code }) => code)).not.toContain("missing_period");
});

test("a quarantined or a retracted file leaves its day missing, and one with only a header does not", async () => {
  const lake = await watchedLake(DAILY, { expect: BY_SEVEN });
  await lake.load({ "sales_2015-03-02.csv": "wrong\n1\n", ...sales("03"), "sales_2015-03-04.csv": `${csv()}\n\n` });
  await lake.retract(await lake.loadOf("sales_2015-03-03.csv"));
  lake.now = "2015-03-04T12:00Z";
  expect((await lake.status()).missing_periods).toEqual([
    { day: "2015-03-03", due_at: "2015-03-03T07:00:00.000Z", cause: "retracted" },
    { day: "2015-03-02", due_at: "2015-03-02T07:00:00.000Z", cause: "quarantined" },
  ]);
  expect((await lake.expectations()).days.slice(2, 4)).toMatchObject([
    { day: "2015-03-04", state: "late", empty: true },
    { day: "2015-03-05", state: "upcoming" },
  ]);
});

test("a date is read as its column reads it, and a snapshot that has been replaced still came", async () => {
  const columns = { id: "string", day: { type: "date", from_path: "day", format: "dd.MM.yyyy" } };
  const contract = { ...DAILY, delivery: "snapshot", order_by: "day", tables: { orders: { columns } } };
  const lake = await watchedLake(contract, { expect: BY_SEVEN });
  await lake.load({ "sales_01.03.2001.csv": csv("a"), "sales_03.03.2001.csv": csv("b") });
  lake.now = "2001-03-03T12:00Z";
  const { days } = await lake.expectations();
  expect(days.slice(0, 4).map(({ state }) => state)).toEqual(["late", "missing", "late", "upcoming"]);
});

test("a batch has the date in its name, once it is whole", async () => {
  const table = (name) => ({ file: `{batch}/${name}.csv`, columns: { id: "string" } });
  const contract = { tables: { orders: table("orders"), items: table("items") } };
  const lake = await watchedLake(contract, { expect: { ...BY_SEVEN, each: "batch" } });
  await lake.load({ "run_20150302/orders.csv": csv("a"), "run_20150302/items.csv": csv("b") });
  await lake.load({ "run_20150303/orders.csv": csv("c") });
  lake.now = "2015-03-03T12:00Z";
  expect(await missing(lake)).toEqual(["03"]);
});

test("a feed is expected from its first deadline after set-up, whatever later dates its files have", async () => {
  const lake = await watchedLake(DAILY, { expect: { each: "day", by: "07:00 UTC" } });
  const [{ registeredAt }] = await (await lake.open()).ledger.contracts.readVersions();
  lake.now = registeredAt;
  expect(await missing(lake)).toEqual([]);
  lake.now = new Date(Date.parse(registeredAt) + 2 * 86_400_000).toISOString();
  expect(await missing(lake)).toHaveLength(2);
  await lake.load({ "sales_9026-03-02.csv": csv("a") });
  expect(await missing(lake)).toHaveLength(2);
});

test("a file whose date cannot be read is given as the likely cause of a missing day", async () => {
  const lake = await watchedLake(DAILY, { expect: BY_SEVEN });
  await lake.load({ ...sales("02"), "sales_03032015.csv": csv("b") });
  lake.now = "2015-03-03T12:00Z";
  expect(await lake.status()).toMatchObject({
    missing_periods: [{ day: "2015-03-03", cause: "undated" }],
    troubles: [{ message: expect.stringMatching(/^No file for 2015-03-03 .* a `date` column/) }],
  });
});

test("no day is called missing while the index knows its receipts only by name", async () => {
  const lake = await watchedLake(DAILY, { expect: BY_SEVEN });
  await lake.load({ "sales_2001-03-01.csv": csv("a"), "sales_2001-03-02.csv": csv("b") });
  await lake.load({ "sales_2001-02-28.csv": "wrong\n1\n" });
  lake.now = "2001-03-02T12:00Z";
  await lake.remove("_headrace/shop/index/");
  expect(await missing(lake)).toEqual([]);
  await lake.updateIndex();
  expect(await missing(lake)).toEqual(["28"]);
});

test("days are dismissed with a reason, even ahead, and each can be undone alone", async () => {
  const lake = await watchedLake(DAILY, { expect: BY_SEVEN });
  await lake.load(sales("02"));
  lake.now = "2015-03-04T12:00Z";
  await lake.dismiss({ days: ["2015-03-05"] }, "A holiday");
  expect(await lake.dismiss({ all: true })).toMatchObject({ missing_period: ["2015-03-03", "2015-03-04"] });
  lake.now = "2015-03-05T12:00Z";
  expect(await lake.status()).toMatchObject({ healthy: true, missing_periods: [] });

  await lake.undoDismissal({ days: ["2015-03-03"] });
  expect(await missing(lake)).toEqual(["03"]);
  const reasons = (await lake.expectations()).days.slice(1, 4).map(({ dismissed }) => dismissed?.reason);
  expect(reasons).toEqual([undefined, "As agreed", "A holiday"]);
  await expect(lake.dismiss({ days: ["2015-02-30"] })).rejects.toThrow("is not a date");
  await expect(lake.dismiss({ days: ["2015-03-03"] }, " ")).rejects.toThrow("Give a reason");
});
