import fs from "node:fs";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { HealthNotifier, PublishNotifier } from "#notify";
import { publishTables } from "#ops/publish";
import { status } from "#ops/status";
import { Publisher } from "#publish";
import { StoreError } from "#store";
import { startReceiver, URL_TOKEN } from "../../../test/support/receiver.js";
import { isThorough } from "../../../test/support/thorough.js";
import { csv, freshFolder, intercepted, Lake } from "../../load/test/lake.js";
import { operatedLake } from "../../ops/test/operated-lake.js";
import { Outbox } from "../src/outbox.ts";

afterEach(() => vi.restoreAllMocks());

const ALL = ["dead_letter", "unhealthy", "recovered", "drift", "published"];
const WRITES = ["create", "replace", "delete"];
const types = ({ accepted }) => accepted.map(({ type }) => type).sort();
const webhook = (name, server, on = ALL) => ({
  name,
  kind: "webhook",
  on,
  resolve: () => ({ url: new URL(server.url) }),
});

function advanceClock(ms) {
  const now = Date.now.getMockImplementation?.() ?? Date.now;
  vi.spyOn(Date, "now").mockImplementation(() => now() + ms);
}

async function lakeWith(...notify) {
  const settings = { publish: true, archive: null, notify };
  const lake = await operatedLake((all) => Lake.at(freshFolder(), all), settings);
  fs.mkdirSync(lake.input.location);
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const events = [];
  const options = { signal: stop.signal, emit: (event) => events.push(event), onWarning() {}, onFailure() {} };
  return Object.assign(lake, {
    events,
    options,
    /** What every command that loads or decides ends with. */
    finish: async ({ wrap, ...more } = {}) => publishTables([await lake.open({}, wrap)], { ...options, ...more }),
    add: async (files) => (await lake.load(files)).findLast(({ status }) => status === "loaded")?.load,
    status: async () => (await status({ datasets: [await lake.open()], queues: null }))[0],
  });
}

test("published names what entered and left, and a new receiver hears nothing of the past", async () => {
  const [first, late] = [await startReceiver(), await startReceiver()];
  const lake = await lakeWith(webhook("first", first));
  const a = await lake.add({ "a.csv": csv("a") });
  const tables = (await lake.finish()).map(({ table, url }) => ({ table, url, version: 0, rows: 1 }));
  expect(first.accepted).toEqual([
    {
      id: expect.stringMatching(/^msg_\w+$/),
      type: "published",
      dataset: "shop",
      time: expect.any(String),
      data: { publication: 1, rebuilt: true, added_count: 1, removed_count: 0, added: [a], removed: [], tables },
    },
  ]);

  lake.settings.notify.push(webhook("late", late));
  await lake.finish();
  const b = await lake.add({ "b.csv": csv("b") });
  await lake.retract(a);
  await lake.finish();
  await lake.finish();
  for (const news of [first.accepted.slice(1), late.accepted]) {
    expect(news).toMatchObject([{ data: { added: [b], removed: [a], tables: [{ version: 1 }, { version: 1 }] } }]);
  }

  fs.rmSync(lake.output.url("_headrace/shop/publications"), { recursive: true });
  const c = await lake.add({ "c.csv": csv("c") });
  await lake.finish();
  expect(late.accepted.slice(1)).toMatchObject([{ data: { rebuilt: true, added: [b, c], removed: [] } }]);
});

test("a table that is made again is told of as rebuilt, in place of what waits, and so is a whole output", async () => {
  const receiver = await startReceiver();
  const lake = await lakeWith(webhook("hook", receiver, ["published"]));
  await lake.run();
  await lake.finish();
  const a = await lake.add({ "a.csv": csv("a") });
  await lake.finish();
  receiver.answer = 500;
  const b = await lake.add({ "b.csv": csv("b") });
  const [{ url }] = await lake.finish();
  receiver.answer = 200;
  fs.rmSync(url, { recursive: true });
  await lake.finish();
  expect(receiver.accepted).toMatchObject([
    { data: { rebuilt: true, added: [a] } },
    { data: { rebuilt: true, added: [a, b], tables: [{ version: 0, rows: 2 }, { rows: 2 }] } },
  ]);

  const running = new PublishNotifier(await lake.open(), { ...lake.options, waitMs: 10_000 });
  await running.prepare();
  for (const { location } of [lake.output, lake.input]) fs.rmSync(location, { recursive: true });
  const c = await lake.add({ "c.csv": csv("c") });
  const publisher = new Publisher(await lake.open());
  await running.tell(publisher, await publisher.publish(lake.options));
  expect(receiver.accepted.slice(2)).toMatchObject([{ data: { rebuilt: true, added: [c] } }]);
});

test("an erasure leaves no field's name and no unreadable version waiting, even for a former receiver", async () => {
  const receiver = await startReceiver(500);
  const lake = await lakeWith(webhook("hook", receiver), webhook("former", receiver));
  const a = await lake.add({ "a.csv": "id,qty\na,1\n" });
  const b = await lake.add({ "b.csv": "id,qty,Jane Doe\nb,1,x\n" });
  const c = await lake.add({ "c.csv": "id,qty,colour\nc,1,x\n" });
  await lake.finish();
  const stored = async () =>
    JSON.stringify(await Promise.all((await lake.keys("_headrace/shop/notifications/")).map((key) => lake.json(key))));
  expect(await stored()).toContain("Jane Doe");
  lake.settings.notify.pop();
  await lake.erase(b);
  expect(await stored()).not.toContain("Jane Doe");

  receiver.answer = 200;
  await lake.finish();
  expect(receiver.accepted.sort((x, y) => x.type.localeCompare(y.type))).toMatchObject([
    { type: "drift", data: { fields: [{ field: "colour" }] } },
    { type: "published", data: { rebuilt: true, added: [a, c], tables: [{ version: 1 }, { version: 1 }] } },
  ]);
});

test("a body that is always refused is dropped, but only once a later one is accepted", async () => {
  const receiver = await startReceiver(400);
  const lake = await lakeWith(webhook("hook", receiver));
  const notifier = new HealthNotifier(await lake.open(), { ...lake.options, waitMs: 10_000 });
  for (const codes of [["stale"], [], []]) await notifier.tell(seeing(...codes));
  expect((await lake.status()).undelivered).toMatchObject([{ count: 2 }]);

  Object.defineProperty(receiver, "answer", { get: () => (receiver.requests.length % 2 ? 400 : 200) });
  await notifier.tell(seeing());
  expect(types(receiver)).toEqual(["recovered"]);
  expect(lake.events.at(-1)).toMatchObject({ type: "unhealthy", message: expect.stringContaining("dropped") });
  expect((await lake.status()).undelivered).toEqual([]);
});

test("a receiver that is down for a day loses nothing, even if its URL changes, and holds up no other", async () => {
  const [down, up] = [await startReceiver(410), await startReceiver()];
  const lake = await lakeWith(webhook("down", down), webhook("up", up, ["unhealthy"]));
  const loads = [];
  for (const id of ["a", "b", "c"]) {
    loads.push(await lake.add({ [`${id}.csv`]: csv(id), ...(id === "a" && { "bad.csv": "s3cret,other\n1,2\n" }) }));
    await lake.finish();
  }
  expect(types(up)).toEqual(["unhealthy"]);
  const failure = { message: "It answered 410 Gone." };
  expect((await lake.status()).undelivered).toMatchObject([{ receiver: "down", count: 3, failure }]);
  expect(lake.events).toContainEqual(expect.objectContaining({ event: "notification_failed", ...failure }));

  advanceClock(24 * 3_600_000);
  await lake.finish();
  await lake.finish();
  expect(up.accepted[1].data.troubles[0]).toMatchObject({ code: "undelivered", subject: "down", new: true });

  const moved = await startReceiver();
  lake.settings.notify[0] = webhook("down", moved);
  await lake.finish();
  expect(types(moved)).toEqual(["dead_letter", "published", "published", "unhealthy"]);
  expect(moved.requests.map(({ body }) => body)).toEqual(expect.arrayContaining(down.requests.map(({ body }) => body)));
  expect(moved.accepted.flatMap(({ data }) => data.added ?? [])).toEqual(loads);
  expect((await lake.status()).undelivered).toEqual([]);

  const stored = await Promise.all((await lake.keys("_headrace/shop/notifications/")).map((key) => lake.json(key)));
  expect(stored).toHaveLength(3);
  expect(JSON.stringify([stored, lake.events, moved.accepted, up.accepted])).not.toMatch(
    new RegExp(`s3cret|${URL_TOKEN}`),
  );
});

test("a crash at any write loses no notification, and a repeat is the same", async () => {
  const lake = await lakeWith();
  await lake.add({ "a.csv": csv("a"), "bad.csv": "other\n1\n" });
  const before = `${lake.root}/before`;
  fs.cpSync(lake.output.location, before, { recursive: true });
  let survived = 0;
  for (let hasDied = true; hasDied; survived += isThorough ? 1 : 2) {
    fs.rmSync(lake.output.location, { recursive: true });
    fs.cpSync(before, lake.output.location, { recursive: true });
    // A request of the process that died may arrive late, so each turn has its own receiver.
    const turn = await startReceiver();
    lake.settings.notify[0] = webhook("hook", turn);
    const death = new AbortController();
    let writes = 0;
    const wrap = (store) =>
      intercepted(store, async ({ method, key, send }) => {
        if (WRITES.includes(method) && key.includes("/notifications/") && writes++ === survived) death.abort();
        death.signal.throwIfAborted();
        return send();
      });
    await lake.finish({ wrap, signal: death.signal }).catch(() => {});
    hasDied = death.signal.aborted;
    advanceClock(5000);
    await lake.finish();
    const distinct = [...new Set(turn.requests.map(({ body }) => body))].map((body) => JSON.parse(body).type);
    expect(distinct.sort((a, b) => a.localeCompare(b))).toEqual(["dead_letter", "published", "unhealthy"]);
  }
  expect(survived).toBeGreaterThan(15);
});

test("tables that cannot be published, and an input that cannot be read, are told of", async () => {
  const receiver = await startReceiver();
  const lake = await lakeWith(webhook("hook", receiver));
  await lake.add({ "a.csv": csv("a") });
  const wrap = (store) =>
    intercepted(store, ({ method, key, send }) =>
      method === "create" && key.includes("_delta_log") ? Promise.reject(new Error("s3cret")) : send(),
    );
  await lake.finish({ wrap });
  expect(receiver.accepted).toMatchObject([{ data: { troubles: [{ code: "publish_lag" }] } }]);
  await lake.finish();
  fs.rmSync(lake.input.location, { recursive: true });
  await lake.finish();
  expect(types(receiver)).toEqual(["published", "recovered", "unhealthy", "unhealthy"]);
  expect(receiver.accepted[3].data.troubles).toMatchObject([{ code: "unreadable" }]);
  await lake.finish({ failedInRun: [{ dataset: "shop", error: new Error("s3cret") }] });
  expect(receiver.accepted[4].data.troubles[0]).toMatchObject({ code: "run_failed", new: true });
  expect(JSON.stringify(receiver.accepted)).not.toContain("s3cret");
});

const seeing = (...codes) => ({
  at: Date.now(),
  isWatching: true,
  has: [],
  troubles: codes.map((code) => ({ code, message: "" })),
  status: { deadLetters: [], drift: [] },
});

test("a watcher goes on beside a receiver that never answers, and waits as another asks", async () => {
  const [silent, busy] = [await startReceiver(null), await startReceiver([429, { "retry-after": "1" }])];
  const lake = await lakeWith(webhook("silent", silent), webhook("busy", busy));
  const notifier = new HealthNotifier(await lake.open(), lake.options);
  await notifier.tell(seeing("stale"));
  await busy.received(1);
  busy.answer = 200;
  await notifier.tell(seeing());
  await Promise.all([silent.received(1), busy.received(3)]);
  expect(busy.accepted.map(({ type }) => type)).toEqual(["unhealthy", "recovered"]);
});

test("a watcher tells once of an output that stays down, and then of its return", async () => {
  const receiver = await startReceiver();
  const lake = await lakeWith(webhook("hook", receiver));
  let isDown = false;
  const dataset = await lake.open({}, (store) =>
    intercepted(store, ({ send }) => (isDown ? Promise.reject(new StoreError("transient", "It is down.")) : send())),
  );
  const notifier = new HealthNotifier(dataset, lake.options);
  isDown = true;
  for (const expected of [0, 1, 1]) {
    await notifier.tell(seeing());
    expect(receiver.accepted).toHaveLength(expected);
  }
  isDown = false;
  await notifier.tell(seeing());
  await receiver.received(2);
  expect(receiver.accepted).toMatchObject([
    { data: { troubles: [{ code: "output_unavailable" }] } },
    { type: "recovered" },
  ]);
});

test("of writers that race or pause, each one's change is kept", async () => {
  const { ledger } = await (await lakeWith()).open();
  const add = (name, pause) =>
    new Outbox(ledger, "health", "hook").update(async ({ told } = { told: [] }) => {
      await pause?.();
      return told.includes(name) ? undefined : { told: [...told, name], pending: [] };
    }, {});
  let others;
  // The paused writer wakes to find that its number has been used and deleted.
  await add("paused", () => (others ??= Promise.all(["a", "b", "c", "d"].map((name) => add(name)))));
  expect((await new Outbox(ledger, "health", "hook").read({})).told.sort()).toEqual(["a", "b", "c", "d", "paused"]);
});

test("without receivers nothing more is asked of the store, and with one an idle command writes nothing", async () => {
  const lake = await lakeWith();
  await lake.add({ "a.csv": csv("a") });
  async function requests() {
    const seen = [];
    await lake.finish({ wrap: (store) => intercepted(store, ({ send, ...request }) => (seen.push(request), send())) });
    return seen.filter(({ key }) => key?.includes?.("/notifications/")).map(({ method }) => method);
  }
  expect(await requests()).toEqual([]);
  lake.settings.notify.push(webhook("hook", await startReceiver()));
  await requests();
  expect((await requests()).sort((a, b) => a.localeCompare(b))).toEqual([
    "get",
    "get",
    ...Array(5).fill("listVersions"),
  ]);
});
