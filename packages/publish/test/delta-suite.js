// The tests of the log that run on every kind of store.
import { beforeEach, expect, test } from "vitest";
import { compareKeys, openStore, StoreError } from "#store";
import { DeltaTable, eraseHistory, listCleanup } from "../src/delta/index.ts";
import { column, define, intercepted, Publisher } from "./delta-support.js";

export const PEOPLE = define([column("name", "string"), column("town", "string"), column("doc", "json")], ["town"]);
export const person = (name) => [[name, `${name}ville`, "{}"]];
export const NOTHING = { publication: 99, add: [], remove: [], dataChange: true };
export const keysOf = (objects) => objects.map(({ key }) => key).sort(compareKeys);

/** Commits 12 versions. The files of `secret-0` and `secret-9` are in the checkpoint at 10, and leave at 11. */
export async function publishSecrets(publisher) {
  await publisher.publish([person("secret-0"), person("kept")]);
  for (let version = 1; version <= 10; version++) await publisher.publish(version === 9 ? [person("secret-9")] : []);
  return publisher.publish([], { remove: publisher.state.files.filter(({ stats }) => stats.includes("secret")) });
}

/** Lists the object versions that hold a secret. Checkpoints are compressed, so they are also decoded. */
export async function findSecrets({ store, table }) {
  const { decodeCheckpoint } = await import("../src/delta/checkpoint.ts");
  const found = [];
  for await (const object of store.listVersions("", { includeDeleted: true })) {
    const bytes = await store.get(object);
    const [, version] = /(\d+)\.checkpoint/.exec(object.key) ?? [];
    const decoded = version ? JSON.stringify(await decodeCheckpoint(bytes, Number(version))) : "";
    if (bytes.includes("secret") || decoded?.includes("secret")) found.push(object.key.slice(table.key("").length));
  }
  return found;
}

export function testDeltaLog(freshLocation) {
  let store;
  let publisher;
  let calls;
  /** The same table, but its calls to the store are recorded. */
  let watched;
  beforeEach(async () => {
    store = await openStore(await freshLocation());
    publisher = new Publisher(store, "a b/t", PEOPLE);
    calls = [];
    const record = (method, _key, proceed) => (calls.push(method), proceed());
    watched = new DeltaTable(intercepted(store, record), publisher.root);
  });
  const readCounting = async (known) => {
    calls.length = 0;
    return [await watched.read(known && JSON.parse(JSON.stringify(known))), calls.length];
  };

  test("a read costs one request, and one more for each commit that is new or follows the checkpoint", async () => {
    expect(await watched.read()).toBeUndefined();
    const first = await publisher.publish([person("a")]);
    expect(first).toMatchObject({ version: 0, publication: 1, definition: PEOPLE });
    expect(await readCounting(first)).toEqual([first, 1]);
    const newest = await publisher.replace([person("b"), [["c", null, null]]]);
    expect(await readCounting(first)).toEqual([newest, 2]);
    while (publisher.state.version < 11) await publisher.publish([]);
    expect(await readCounting()).toEqual([publisher.state, 4]);
    expect(await readCounting(await watched.read())).toEqual([publisher.state, 1]);
  });

  test("a known state does not hide that the table was deleted, or made again", async () => {
    const known = await publisher.publish([person("a")]);
    await publisher.table.delete(await Array.fromAsync(store.listVersions("")));
    expect(await watched.read(known)).toBeUndefined();
    const again = new Publisher(store, publisher.root, PEOPLE);
    expect((await again.publish([person("a")])).id).not.toBe(known.id);
    expect(await watched.read(known)).toEqual(again.state);
    await again.publish([]);
    expect(await watched.read(known)).toEqual(again.state);
  });

  test("one of several publishers wins a commit", async () => {
    const base = await publisher.publish([]);
    const results = await Promise.all([1, 2, 3].map(() => watched.commit(base, NOTHING)));
    expect(results.filter(Boolean)).toEqual([await watched.read()]);
  });

  test("a commit whose outcome the store does not know, or misreports, is judged by the log", async () => {
    const timeout = new StoreError("transient", "timed out");
    const commitWith = (create, base) => {
      const faulty = intercepted(store, (method, _key, proceed) => (method === "create" ? create(proceed) : proceed()));
      return new DeltaTable(faulty, publisher.root).commit(base, NOTHING);
    };
    const first = await publisher.publish([]);
    await expect(commitWith(() => Promise.reject(timeout), first)).rejects.toBe(timeout);
    const second = await commitWith((proceed) => proceed().then(() => Promise.reject(timeout)), first);
    expect(await readCounting(second)).toEqual([{ ...second, version: 1 }, 1]);
    expect(await commitWith(() => Promise.reject(timeout), first)).toBeUndefined();
    expect(await commitWith((proceed) => proceed().then(() => undefined), second)).toEqual(await watched.read());
  });

  test("an erasure leaves no trace of the files that left, and changes nothing when it is repeated", async () => {
    const before = await publishSecrets(publisher);
    const abandoned = await publisher.write(person("secret-abandoned"));
    await store.replace(publisher.table.key(abandoned.path), Buffer.from("secret, written twice"));
    await store.create(`${publisher.table.log.prefix}${"9".padStart(20, "0")}.crc`, Buffer.from("secret"));
    await store.create(`${publisher.table.log.prefix}_sidecars/theirs.parquet`, Buffer.from("secret"));
    expect((await findSecrets(publisher)).length).toBeGreaterThanOrEqual(7);

    const after = await eraseHistory(watched);
    expect(await findSecrets(publisher)).toEqual([]);
    expect(after).toMatchObject({ version: 12, publication: before.publication, files: before.files });
    expect(await watched.commit(before, { ...NOTHING, add: [abandoned] })).toBeUndefined();
    expect(await watched.read()).toEqual(after);
    expect(after).toMatchObject(await watched.log.replay(undefined, 12));
    expect(await store.stat(watched.key(before.files[0].path))).toBeDefined();

    calls.length = 0;
    expect(await eraseHistory(watched)).toEqual(after);
    expect(calls.filter((method) => ["create", "replace", "delete"].includes(method))).toEqual([]);
  });

  test("the clean-up lists what is past the cutoff, orphans, and nothing that a commit may yet add", async () => {
    const { table } = publisher;
    const [early] = (await publisher.publish([person("early")])).files;
    const [late] = (await publisher.replace([person("late")])).files;
    while (publisher.state.version < 20) await publisher.publish([]);
    const orphan = await publisher.write(person("orphan"));
    await publisher.replace([person("live")]);
    await publisher.write(person("pending"));

    // Commit n is made to look as if it was written at time n.
    async function* retimed(objects) {
      for await (const object of objects) yield { ...object, modifiedAt: Number(/(\d+)\.json$/.exec(object.key)?.[1]) };
    }
    const retime = (method, _key, proceed) => (method === "listVersions" ? retimed(proceed()) : proceed());
    const listAt = (cutoff) =>
      listCleanup(new DeltaTable(intercepted(store, retime), publisher.root), publisher.state, cutoff);
    const summary = ({ expired, orphans, checkpoints }) => [expired, orphans, checkpoints].map(keysOf);
    const keys = (...files) => files.map(({ path }) => table.key(path)).sort(compareKeys);
    expect(summary(await listAt(1))).toEqual([[], keys(orphan), []]);
    expect(summary(await listAt(2))).toEqual([keys(early), keys(orphan), []]);
    expect(summary(await listAt(21))).toEqual([keys(early), keys(orphan), [table.log.checkpointKey(10)]]);
    const all = await listAt(22);
    expect(summary(all)).toEqual([keys(early, late, orphan), [], [table.log.checkpointKey(10)]]);

    await table.delete(Object.values(all).flat());
    expect(Object.values(await listAt(22)).flat()).toEqual([]);
    expect(await Array.fromAsync(store.listVersions(table.log.pointerKey))).toHaveLength(1);
    expect(await readCounting()).toEqual([publisher.state, 4]);
  });
}
