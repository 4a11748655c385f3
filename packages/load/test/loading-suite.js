// What must hold of loading on every back end.
import { gunzipSync, gzipSync, zstdCompressSync } from "node:zlib";
import { expect, it } from "vitest";
import { ignoreDeadLetters, listDeadLetters, readDetails } from "#ops/dlq";
import { csv, dyingAt, intercepted, loader, sha256, statuses } from "./lake.js";

const contextOf = (dataset) => ({ datasets: [dataset], queues: null });
const BAD = "id,qty\na,1\nb,secret\n";

export function loadingSuite(newLake) {
  it("loads a file under its hash, and a rerun changes nothing", async () => {
    const lake = await newLake();
    await lake.deliver({ "2026/a b+c%20.csv": csv("a", "b") });
    const load = sha256(csv("a", "b"));
    const counts = { read: 2, loaded: 2, repaired: 0, quarantined: 0, duplicates: 0, filtered: 0, skipped: 0 };
    const url = lake.input.url("2026/a b+c%20.csv");
    const result = { dataset: "shop", source: url, load, output: lake.output.url(`shop/v1/${load}`), counts };
    expect(await lake.run()).toEqual([{ ...result, status: "loaded" }]);
    expect(await lake.keys("shop/")).toEqual(
      ["_SUCCESS", "manifest.json", "orders.parquet"].map((name) => `shop/v1/${load}/${name}`),
    );
    expect(await lake.json(`shop/v1/${load}/manifest.json`)).toMatchObject({
      format: 1,
      load,
      complete: true,
      audit: null,
      max_bad: 0,
      sources: [{ url, sha256: load, bytes: 15 }],
      tables: { orders: { rows: 2, sha256: sha256(await lake.output.get(`shop/v1/${load}/orders.parquet`)) } },
    });

    const everything = async () =>
      (await Array.fromAsync(lake.output.listVersions("", { includeDeleted: true }))).filter(
        ({ key }) => !key.includes("/index/"),
      );
    const before = await everything();
    expect(before.filter(({ key }) => key.includes("/claims/"))).toEqual([]);
    expect(await lake.run()).toEqual([{ ...result, status: "unchanged" }]);
    expect(await everything()).toEqual(before);
    expect(await lake.ids()).toEqual(["a", "b"]);
  });

  it("knows bytes that came before, however named or compressed, and loads new bytes under an old name", async () => {
    const lake = await newLake({ contract: { delivery: "append" } });
    await lake.deliver({ "a.csv": csv("a"), "b.csv.gz": gzipSync(csv("a")), "c.csv.zst": zstdCompressSync(csv("a")) });
    expect(statuses(await lake.run())).toEqual(["loaded", "duplicate", "duplicate"]);
    await lake.deliver({ "a.csv": csv("z") });
    expect(statuses(await lake.run()).filter((status) => status !== "unchanged")).toEqual(["loaded"]);
    expect(await lake.ids()).toEqual(["a", "z"]);
  });

  it("rebuilds a deleted load byte for byte, under the revision and the budget that it had", async () => {
    const lake = await newLake();
    await lake.deliver({ "a.csv": BAD });
    const [{ load }] = await lake.run({ maxBad: { percent: "50" } });
    const manifest = await lake.json(`shop/v1/${load}/manifest.json`);
    expect(manifest).toMatchObject({ max_bad: "50%", complete: false, audit: { rows: 1 } });
    await lake.remove("shop/");
    await lake.remove("_audit/");
    expect(statuses(await lake.run({ contract: { revision: 1, min_records: 9 } }))).toEqual(["loaded"]);
    expect(await lake.json(`shop/v1/${load}/manifest.json`)).toEqual(manifest);
    expect(sha256(await lake.output.get(`_audit/shop/v1/${load}.parquet`))).toBe(manifest.audit.sha256);
    expect(await lake.receipts()).toHaveLength(1);
  });

  it("replaces damaged bytes in a load that it completes", async () => {
    const lake = await newLake();
    await lake.deliver({ "a.csv": csv("a") });
    await lake.output.create(`shop/v1/${sha256(csv("a"))}/orders.parquet`, Buffer.from("junk"));
    await lake.run();
    expect(await lake.ids()).toEqual(["a"]);
  });

  it.each([1, 2])("finishes a claim whose source has gone, with the config at version %i", async (version) => {
    const lake = await newLake();
    await lake.deliver({ "a.csv": csv("a") });
    const dataset = await dyingAt(lake, ({ key }) => key.endsWith(".parquet"));
    expect(statuses(await lake.run({ dataset }))).toEqual(["failed"]);
    await lake.remove("", lake.input);
    expect(statuses(await lake.run({ contract: { version } }))).toEqual(["loaded"]);
    expect(await lake.ids()).toEqual(["a"]);
    expect(await lake.run({ contract: { version } })).toEqual([]);
  });

  it("finishes the claim of a file that has been overwritten before it judges the new one", async () => {
    const lake = await newLake();
    await lake.deliver({ "a.csv": csv("a") });
    await lake.run({ dataset: await dyingAt(lake, ({ key }) => key.endsWith(".parquet")) });
    await lake.deliver({ "a.csv": csv("b") });
    expect(await lake.run()).toMatchObject([{ status: "loaded" }, { error: { code: "changed_file" } }]);
    expect(await lake.ids()).toEqual(["a"]);
  });

  it("reports a source that went after the listing", async () => {
    const lake = await newLake();
    await lake.deliver({ "a.csv": csv("a") });
    const [{ job }] = await lake.discover();
    await lake.remove("", lake.input);
    const result = await loader.load(await lake.open(), JSON.parse(JSON.stringify(job)));
    expect(result).toMatchObject({ status: "failed", error: { kind: "gone", code: "gone" } });
  });

  it("quarantines a file with its values apart, until a revision loads it", async () => {
    const lake = await newLake();
    await lake.deliver({ "a.csv": BAD, "b.csv": csv("z") });
    const results = await lake.run();
    expect(statuses(results)).toEqual(["quarantined", "loaded"]);
    expect(results[0].problems).toMatchObject([{ line: 3, column: "qty", code: "bad_value" }]);
    expect((await lake.run())[0]).toEqual(results[0]);

    const dataset = await lake.open({ revision: 1, max_bad: 1 });
    const [letter, ...others] = await listDeadLetters(contextOf(dataset));
    expect(others).toEqual([]);
    const {
      job,
      refusals: [entry],
    } = letter;
    expect(letter).toMatchObject({
      job: { id: results[0].id },
      code: "too_many_bad_records",
      attempts: 1,
      corrected: false,
    });
    expect(await dataset.ledger.quarantine.readValues(entry)).toMatchObject({
      values: [{ value: "secret", raw: "b,secret" }],
    });
    expect(JSON.stringify([results, await lake.json(entry.object)])).not.toContain("secret");

    expect(job.revision).toBe(0);
    expect(await loader.load(dataset, job)).toMatchObject({ status: "loaded" });
    expect(await listDeadLetters(contextOf(dataset))).toEqual([]);
    expect(await lake.ids()).toEqual(["a", "z"]);
  });

  it("keeps a wrong control total's figures with the quarantined values, and nowhere else", async () => {
    const lake = await newLake({ contract: { csv: { footer: "T(?<qty>.*)" } } });
    await lake.deliver({ "a.csv": "id,qty\na,1\nb,2\nT7\n" });
    const results = await lake.run();
    const [letter] = await listDeadLetters(contextOf(await lake.open()));
    expect((await readDetails(letter)).sides).toBe("total 7, sum 3");
    expect(JSON.stringify([results, await lake.json(letter.refusals[0].object)])).not.toContain("sum 3");
  });

  it("marks a quarantined file that was corrected, and ignores one on request", async () => {
    const lake = await newLake();
    await lake.deliver({ "a.csv": BAD, "b.csv": BAD });
    const [a, b] = await lake.run();
    await lake.deliver({ "a.csv": csv("a") });
    const dataset = await lake.open();
    await ignoreDeadLetters(contextOf(dataset), { ids: [b.id] });
    expect((await lake.run()).at(-1).status).toBe("ignored");
    expect(await listDeadLetters(contextOf(dataset))).toMatchObject([{ job: { id: a.id }, corrected: true }]);
    await dataset.ledger.decisions.add({ kind: "undo", decision: 1 });
    expect((await lake.run()).at(-1).status).toBe("quarantined");
  });

  it("never brings back an erased load, in its tables, its quarantine or the archive", async () => {
    const lake = await newLake();
    await lake.deliver({ "a.csv": csv("a") });
    const [{ load }] = await lake.run();
    await (await lake.open()).ledger.decisions.add({ kind: "erase", loads: [load], sources: [] });
    await lake.remove("shop/");
    await lake.deliver({ "b.csv": csv("a") });
    lake.settings.archive = { to: lake.archive.location };
    expect(statuses(await lake.run({ contract: { revision: 1, min_records: 9 } }))).toEqual(["ignored", "ignored"]);
    const left = [lake.keys("shop/"), lake.keys("_headrace/shop/quarantine/"), lake.keys("", lake.archive)];
    expect((await Promise.all([...left, lake.keys("", lake.input)])).flat()).toEqual([]);
  });

  it("archives plain files gzipped and compressed ones as they are, and leaves what is quarantined", async () => {
    const lake = await newLake({ archive: true });
    const [gzipped, zstd] = [gzipSync(csv("b")), zstdCompressSync(csv("c"))];
    const long = `${"é".repeat(120)}.csv`;
    await lake.deliver({ "1/a.csv": csv("a"), "2/a.csv": csv("a"), "b.csv.gz": gzipped, "c.csv.zst": zstd });
    await lake.deliver({ "d.csv": BAD, [long]: csv("e") });
    expect(statuses(await lake.run())).toEqual(["loaded", "duplicate", "loaded", "loaded", "quarantined", "loaded"]);
    expect(await lake.keys("", lake.input)).toEqual(["d.csv"]);

    const copies = {};
    for (const { object } of await lake.receipts()) {
      const { source, originals, manifest } = await lake.json(object);
      expect(originals[0]).toMatch(`shop/${manifest.completed_at.slice(0, 7).replace("-", "/")}/`);
      const copy = await lake.archive.get(originals[0]);
      copies[source.key] =
        originals[0].endsWith(".csv.gz") && source.key.endsWith(".csv") ? gunzipSync(copy).toString() : copy;
    }
    const expected = { "1/a.csv": csv("a"), "2/a.csv": csv("a"), "b.csv.gz": gzipped, "c.csv.zst": zstd };
    expect(copies).toEqual({ ...expected, [long]: csv("e") });
  });

  it("spares an upload that comes between the copy and the delete, and repairs a damaged copy", async () => {
    const lake = await newLake({ archive: true });
    await lake.deliver({ "a.csv": csv("a") });
    const dying = await dyingAt(lake, ({ method, key }) => method === "delete" && key === "a.csv");
    expect(await lake.run({ dataset: dying })).toMatchObject([{ status: "failed", error: { code: "archive_failed" } }]);
    const [name] = await lake.keys("", lake.archive);
    await lake.archive.replace(name, Buffer.from("junk"));

    const dataset = await lake.open({}, (store) =>
      intercepted(store, async ({ method, send }) => {
        if (method === "delete") await lake.deliver({ "a.csv": csv("newer") });
        return send();
      }),
    );
    expect(statuses(await lake.run({ dataset }))).toEqual(["unchanged"]);
    expect(gunzipSync(await lake.archive.get(name)).toString()).toBe(csv("a"));
    expect(`${await lake.input.get("a.csv")}`).toBe(csv("newer"));
  });

  it("keeps the receipt and drops the payload under archive.delete", async () => {
    const lake = await newLake({ archive: { delete: true } });
    await lake.deliver({ "a.csv": csv("a") });
    expect(statuses(await lake.run())).toEqual(["loaded"]);
    expect([await lake.keys("", lake.input), await lake.keys("", lake.archive)]).toEqual([[], []]);
    expect(await lake.receipts()).toHaveLength(1);
  });
}
