// Every release must open the stores of all earlier ones. Each fixture is a store that one release wrote with
// scripts/keep-store.js, and it must not be regenerated after that release.
import { hash } from "node:crypto";
import fs from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { open } from "#library";
import { query } from "./support/duckdb.js";
import { workspace } from "./support/headrace.js";
import { startReceiver } from "./support/receiver.js";
import { isThorough } from "./support/thorough.js";
import { makeZip } from "./support/zip.js";

const STORES = `${import.meta.dirname}/fixtures/stores`;
const RECORD_FOLDERS = ["contracts", "claims", "receipts", "quarantine", "values", "decisions", "expiries"];
const DERIVED_FOLDERS = ["index", "publications", "cache"];
const CURRENT_ROWS_SQL = `SELECT
  (SELECT string_agg(id, ' ' ORDER BY id) FROM tickets) AS tickets,
  (SELECT string_agg(qty, ' ' ORDER BY qty) FROM items) AS items,
  (SELECT string_agg(units, ' ') FROM stock) AS stock`;

describe.for(fs.readdirSync(STORES))("the released store %s", (name) => {
  const stored = Object.entries(JSON.parse(gunzipSync(fs.readFileSync(`${STORES}/${name}`))));
  const files = Object.fromEntries(stored.map(([key, bytes]) => [key, Buffer.from(bytes, "base64")]));
  const keys = Object.keys(files);
  const isFirst = name === "0.1.0.json.gz";
  // The first store and the newest between them have all that the others have.
  const isOpenedWhole = isThorough || isFirst || name === "0.1.0-told.json.gz";
  const hasTables = keys.some((key) => key.includes("/_delta_log/"));
  const hasZip = "bank.yaml" in files;
  const hasOutboxes = "sales.yaml" in files;

  function restoreStore() {
    const project = workspace({
      ...files,
      "in/tickets/.keep": "",
      "in/shop/.keep": "",
      "in/stock/.keep": "",
      "in/log/.keep": "",
      "in/people/.keep": "",
      "in/bank/.keep": "",
      "in/sales/.keep": "",
    });
    // An expiry reaches no further than its record's own time, which `workspace` has put in the past.
    const later = new Date("2100-01-01");
    for (const key of keys) if (key.includes("/expiries/")) fs.utimesSync(`${project.folder}/${key}`, later, later);
    return { ...project, json: async (...args) => (await project.headrace(...args, "--json")).lines };
  }

  test.runIf(!isFirst && (isOpenedWhole || !hasTables))(
    "keeps what its links say: a file grew, came again, changed and was fixed",
    async () => {
      const { json } = restoreStore();
      const links = keys.flatMap((key) => /\/receipts\/.*\/([a-z]+)\./.exec(key)?.[1] ?? []);
      expect(new Set(links)).toEqual(new Set(["grew", "differs", "repeats", "fixes", "ordinary"]));
      expect(await json("sql", "SELECT n FROM log ORDER BY n")).toEqual([{ n: 1 }, { n: 2 }, { n: 3 }]);
    },
  );

  test.runIf(hasTables && (isOpenedWhole || hasZip))(
    "goes on from its Delta tables, in which a delete still outranks an older record",
    async () => {
      const { json, write, folder } = restoreStore();
      expect(keys.filter((key) => key.startsWith("out/people/tables/people/_delta_log/"))).toContainEqual(
        expect.stringContaining("checkpoint.parquet"),
      );
      expect((await json("publish", "--dataset", "people")).filter(({ changed }) => changed)).toEqual([]);
      write({ "in/people/late.csv": "id,at,op,team\n1,2,U,a\n2,2,U,c\n" });
      await json("run", "--dataset", "people");
      const paths = (await json("files", "people")).map(({ url }) => url);
      const rows = `SELECT string_agg(id || team, ' ' ORDER BY id) AS rows FROM read_parquet(${JSON.stringify(paths)})`;
      expect(await query(rows)).toEqual([{ rows: "2c 3b 4a 5b 6a 7b 8a 9b 10a" }]);
      // A rebuild would have left none of the stored files.
      expect(paths.some((path) => path.slice(folder.length + 1) in files)).toBe(true);
    },
  );

  test.runIf(hasZip && isOpenedWhole)("knows a zip by its members, and rebuilds it from the archive", async () => {
    const { json, write, folder } = restoreStore();
    const zip = makeZip({ "1.csv": "n\n1\n", "2.csv": "n\n2\nx\n" });
    write({ "in/bank/again.zip": zip, "in/bank/again.zip.sha256": hash("sha256", zip) });
    for (const key of keys) if (key.startsWith("out/bank/v1/")) fs.rmSync(`${folder}/${key}`);
    expect(await json("verify", "--repair", "--dataset", "bank")).toContainEqual(
      expect.objectContaining({ status: "repaired" }),
    );
    const { status, load } = (await json("run", "--dataset", "bank")).find(({ source }) => source.endsWith(".zip"));
    expect([status, await json("sql", "SELECT n FROM bank ORDER BY n")]).toEqual(["duplicate", [{ n: 1 }, { n: 2 }]]);
    expect(await json("rejects", load)).toMatchObject([{ raw: "x", member: "b.csv" }]);
  });

  test.runIf(hasOutboxes)("keeps its dismissals and its drift, and sends what its outboxes hold, once", async () => {
    const recordsIn = (folder) =>
      keys.filter((key) => key.includes(`/sales/${folder}/`)).map((key) => JSON.parse(files[key]));
    const [{ subjects, decided_at }] = recordsIn("decisions").filter(({ code }) => code === "missing_period");
    const receiver = await startReceiver();
    vi.stubEnv("HOOK_URL", receiver.url);
    // The clock is that of the store's last minutes, after any pause that its outboxes ask for.
    vi.useFakeTimers({ toFake: ["Date"], now: Date.parse(decided_at) + 300_000, shouldAdvanceTime: true });
    onTestFinished(() => vi.useRealTimers().unstubAllEnvs());
    await using library = await open(`${restoreStore().folder}/headrace.yaml`, { queue: false });

    const [status] = await library.status({ datasets: ["sales"] });
    expect(status).toMatchObject({ unusual_volumes: [{ records: 0 }], drift: [{ field: "coupon" }] });
    expect(status.missing_periods.at(-1).cause).toBe("quarantined");
    expect(status.missing_periods.map(({ day }) => day)).not.toContain(subjects[0]);

    await library.publish({ datasets: ["sales"] });
    const pending = recordsIn("notifications").flatMap((outbox) => outbox.pending);
    expect(new Set(pending.map(({ type }) => type))).toEqual(
      new Set(["published", "dead_letter", "unhealthy", "drift"]),
    );
    expect(receiver.accepted).toEqual(expect.arrayContaining(pending));
    // A publication is not put in an outbox until the one before it has been accepted.
    const added = receiver.accepted.filter(({ id }) => !pending.some((stored) => stored.id === id));
    expect(added).toMatchObject([{ type: "published", data: { publication: 2, rebuilt: false } }]);
  });

  test("contains every kind of ledger record", () => {
    const valuesOfField = (folder, field) =>
      new Set(keys.filter((key) => key.includes(`/${folder}/`)).flatMap((key) => JSON.parse(files[key])[field] ?? []));
    expect(new Set(keys.flatMap((key) => /^out\/_headrace\/\w+\/(\w+)\//.exec(key)?.[1] ?? []))).toEqual(
      new Set([...RECORD_FOLDERS, ...(hasTables ? DERIVED_FOLDERS : []), ...(hasOutboxes ? ["notifications"] : [])]),
    );
    expect(valuesOfField("receipts", "outcome")).toEqual(new Set(["loaded", "duplicate", "erased"]));
    expect(valuesOfField("expiries", "what")).toEqual(new Set(["originals", "audit"]));
    expect(valuesOfField("decisions", "kind")).toEqual(
      new Set([
        "ignore",
        "retract",
        "undo",
        "erase",
        "reload",
        "pause",
        "promote",
        ...(hasOutboxes ? ["dismiss"] : []),
      ]),
    );
  });

  test.runIf(isOpenedWhole)(
    "passes verify, can be repaired from its archive, and returns its current rows",
    async () => {
      const { json, folder } = restoreStore();
      // A store without tables has none until the repair publishes them.
      const verifyStatuses = async (...args) =>
        (await json("verify", ...args)).flatMap(({ load, status }) => (load ? status : []));
      expect(await verifyStatuses()).toEqual(
        Array(isFirst ? 11 : hasTables ? 25 + Number(hasZip) + 3 * Number(hasOutboxes) : 14).fill("ok"),
      );
      expect(await json("prune")).toMatchObject(isFirst ? [{ what: "receipt", why: "erased", scrubbed: false }] : []);

      const [{ load: expired }] = await json("show", "expired.csv", "--no-queue");
      const deletedKeys = keys.filter((key) => /^out\/(_audit\/)?(tickets|shop)\//.test(key) && !key.includes(expired));
      for (const key of deletedKeys) fs.rmSync(`${folder}/${key}`);
      expect((await verifyStatuses("--repair")).filter((status) => status !== "ok")).toEqual(Array(7).fill("repaired"));
      expect(await json("sql", CURRENT_ROWS_SQL)).toEqual([{ tickets: "1 2 10 21 30 31", items: "2 3", stock: "10" }]);
    },
  );

  test.runIf(isOpenedWhole)(
    "accepts new files, and keeps its duplicates, erasures, pauses, claims and dead letters",
    async () => {
      const { json, write } = restoreStore();
      write({
        "in/tickets/again.csv": "id,status\n2,open\n3,lost\n",
        "in/tickets/back.csv": "id,status\n22,open\n",
        "in/tickets/new.csv": "id,status\n7,open\n",
        "in/shop/tue/orders.csv": "id\n2\n",
        "in/shop/tue/items.csv": "id,qty\n2,4\n",
        "in/shop/tue/_READY": "",
      });
      const results = Object.fromEntries((await json("run")).map((line) => [line.source.split("/").at(-1), line]));
      expect(results).toMatchObject({
        "again.csv": { status: "duplicate" },
        "back.csv": { status: "ignored" },
        "new.csv": { status: "loaded" },
        "orders.csv": { reason: expect.stringContaining("paused") },
      });
      // The run also published the snapshot with 11 units, which existed only as a claim because its source was deleted.
      expect(await json("sql", CURRENT_ROWS_SQL)).toEqual([
        { tickets: "1 2 7 10 21 30 31", items: "2 3", stock: "11" },
      ]);
      expect(await json("rejects", results["again.csv"].load)).toMatchObject([{ raw: "3,lost" }]);

      const deadLetters = await json("dlq", "list", "--no-queue", "--dataset", "tickets");
      expect(deadLetters).toMatchObject([{ code: "too_many_bad_records" }]);
      const [{ problems }] = await json("dlq", "show", deadLetters[0].id, "--no-queue");
      expect(problems).toMatchObject([{ raw: "4,lost" }, { raw: "5,lost" }]);
    },
  );
});
