import { expect, it } from "vitest";
import { receiptRow, refusalRow } from "#ledger";
import { ListingCache } from "#ops/console";
import { show } from "#ops/show";
import { status } from "#ops/status";
import { csv, freshFolder, intercepted, Lake } from "../../load/test/lake.js";
import { BAD } from "./ledger-view-suite.js";

const quiet = { signal: new AbortController().signal, emit() {} };
const PAGE = { offset: 0, limit: 25 };
const sorted = (texts) => texts.toSorted((a, b) => a.localeCompare(b));

/** `around` sees each request that is made after the dataset has been opened. */
async function openConsole(lake, around = ({ send }) => send()) {
  let isOpen = false;
  const dataset = await lake.open({}, (store) =>
    intercepted(store, (request) => (isOpen ? around(request) : request.send())),
  );
  isOpen = true;
  const context = { datasets: [dataset], queues: null };
  const listings = new ListingCache(() => context, quiet);
  const search = async (q) => sorted((await listings.loads({ q, ...PAGE })).items.map(({ key }) => key));
  return { context, listings, search };
}

it("finds any part of an archived, deleted or refused file's key, in any case, from the index alone", async () => {
  const lake = await Lake.at(freshFolder(), { archive: true });
  const [daily, march, refused] = ["2026-03-10/Daily Payments.csv", "Ma\u0308rz/ΟΔΟΣ1.csv", "2026-03-10/Straße.csv"];
  await lake.deliver({ [daily]: csv("a"), [march]: csv("b"), [refused]: BAD });
  await lake.run();
  await lake.remove("", lake.input);
  const requests = [];
  const { listings, search } = await openConsole(lake, (request) => (requests.push(request), request.send()));

  expect(await search("2026-03-10")).toEqual([daily, refused]);
  expect(await search("daily PAYMENTS")).toEqual([daily]);
  expect(await search("märz")).toEqual([march]);
  expect(await search("οδος")).toEqual([march]);
  expect(await search("STRASSE")).toEqual([refused]);
  expect(await search("april")).toEqual([]);
  expect(await search("")).toEqual([daily, march]);
  const { periods } = (await listings.activity({ range: "1h" })).datasets[0];
  const total = (name) => periods.reduce((sum, period) => sum + period[name], 0);
  expect([total("files"), total("read"), total("refused")]).toEqual([2, 2, 1]);

  const isExtra = ({ store, method, key }) =>
    store.location !== lake.output.location || /create|replace|delete/.test(method) || /receipts|quarantine/.test(key);
  expect(requests.filter(isExtra)).toEqual([]);
});

it("finds a batch by a part of the key of one of its files", async () => {
  const table = (file) => ({ file, columns: { id: "string", qty: "int32" } });
  const tables = { orders: table("{batch}/orders.csv"), returns: table("{batch}/returns.csv") };
  const lake = await Lake.at(freshFolder(), { archive: true, contract: { tables } });
  await lake.deliver({ "monday/orders.csv": csv("a"), "monday/returns.csv": csv("b") });
  await lake.deliver({ "friday/orders.csv": BAD, "friday/returns.csv": csv("c") });
  await lake.run();
  const { search } = await openConsole(lake);
  expect(await search("Returns")).toEqual(["friday", "monday"]);
  expect(await search("monday/ret")).toEqual(["monday"]);
});

it("lists a store with no index once for all pages, and searches the input and the archive for its keys", async () => {
  const lake = await Lake.at(freshFolder(), { archive: true });
  await lake.deliver({ "day/good.csv": csv("a"), "day/bad.csv": BAD });
  await lake.run();
  const { layout } = (await lake.open()).ledger;
  await lake.remove(layout.records("index"), lake.output);
  let [scans, running, mostAtOnce] = [0, 0, 0];
  const { context, listings, search } = await openConsole(lake, ({ key, send }) => {
    if (key !== layout.records("receipts", 1)) return send();
    scans++;
    mostAtOnce = Math.max(mostAtOnce, ++running);
    return send().finally(() => running--);
  });

  listings.warm();
  const [loads, deadLetters] = await Promise.all([
    listings.loads(PAGE),
    listings.deadLetters(PAGE),
    listings.activity({ range: "1h" }),
  ]);
  expect([loads.items, deadLetters.items]).toMatchObject([[{ key: "day/good.csv" }], [{ key: "day/bad.csv" }]]);
  expect(scans).toBe(1);
  expect([await search("GOOD"), await search("y/BAD")]).toEqual([["day/good.csv"], ["day/bad.csv"]]);
  await Promise.all([show(context, "day/good.csv"), show(context, "day/bad.csv")]);
  expect(mostAtOnce).toBe(1);
  expect(await lake.keys(layout.records("index"))).toEqual([]);
});

it("pages through sources that share their times, and shows each once, newest first", async () => {
  const lake = await Lake.at(freshFolder());
  await lake.deliver({ "good.csv": csv("a"), "bad.csv": BAD });
  await lake.run();
  const { ledger } = await lake.open();
  const receipt = await ledger.receipts.read((await lake.receipts())[0]);
  const [refusal] = await Array.fromAsync(ledger.quarantine.list(1));
  const record = await ledger.quarantine.read(refusal);
  const rows = Array.from({ length: 20 }, (_, index) => {
    const [id, time] = [String(index).padStart(32, "0"), 1e12 + (index % 3)];
    if (index % 5 === 0) return refusalRow({ ...refusal, sourceId: id, object: id, failedAt: time }, record);
    const manifest = { ...receipt.manifest, completed_at: new Date(time).toISOString() };
    return receiptRow({ ...receipt, source: { ...receipt.source, id, key: `${index}.csv` }, manifest });
  });
  const secondReceipt = { ...rows[1], row: { ...rows[1].row, loadedAt: 1e12 + 9 } };
  await ledger.index.inbox.add([...rows, secondReceipt]);

  const { listings } = await openConsole(lake);
  const read = (offset, limit) => listings.loads({ q: ".csv", offset, limit });
  const { items, total } = await read(0, 99);
  expect([total, new Set(items.map(({ id }) => id)).size]).toEqual([22, 22]);
  expect(items.map(({ at }) => at)).toEqual(sorted(items.map(({ at }) => at)).reverse());
  const pages = await Promise.all([0, 5, 10, 15, 20, 25].map((offset) => read(offset, 5)));
  expect(pages.flatMap((page) => page.items)).toEqual(items);
});

it("answers from the ledger while the input is being listed, and then as `status` does", async () => {
  const lake = await Lake.at(freshFolder());
  await lake.deliver({ "good.csv": csv("a"), "bad.csv": BAD });
  await lake.run();
  await lake.deliver({ "new.csv": csv("b") });
  const listed = Promise.withResolvers();
  const { context, listings } = await openConsole(lake, async ({ store, send }) => {
    if (store.location === lake.input.location) await listed.promise;
    return send();
  });

  const whole = listings.statuses({});
  const [partial] = (await listings.statuses({ partial: true })).datasets;
  expect(partial).toMatchObject({ partial: true, dead_letters: 1, troubles: [{ code: "dead_letters" }] });
  expect(Object.keys(partial).filter((name) => ["healthy", "backlog", "listed"].includes(name))).toEqual([]);
  expect([(await listings.loads(PAGE)).total, (await listings.deadLetters(PAGE)).total]).toEqual([1, 1]);

  listed.resolve();
  const expected = await status(context);
  expect(expected).toMatchObject([{ backlog: 1, listed: 3, healthy: false }]);
  expect((await whole).datasets).toEqual(expected);
  expect((await listings.statuses({ partial: true })).datasets).toEqual(expected);
});
