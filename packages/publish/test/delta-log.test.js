import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { openStore, StoreError } from "#store";
import { scratchFolder } from "../../store/test/suite.js";
import { DamagedLogError, DeltaTable, eraseHistory, ForeignCommitError, newFileName } from "../src/delta/index.ts";
import { findSecrets, NOTHING, PEOPLE, person, publishSecrets, testDeltaLog } from "./delta-suite.js";
import { column, define, intercepted, Publisher } from "./delta-support.js";

describe("in a folder", () => testDeltaLog(scratchFolder));

const newPublisher = async () => new Publisher(await openStore(scratchFolder()), "t", PEOPLE);
const through = ({ store, root }, intercept) => new DeltaTable(intercepted(store, intercept), root);
const edit = (path, change) => writeFileSync(path, change(readFileSync(path, "latin1")), "latin1");

test("a read copes with any fault of a checkpoint or of _last_checkpoint", async () => {
  const publisher = await newPublisher();
  const { store, table } = publisher;
  while (publisher.state?.version !== 21) await publisher.publish([person("a")]);
  const [pointer, checkpoint] = [table.log.pointerKey, table.log.checkpointKey(20)].map((key) => store.url(key));
  const faults = [
    ...['{"version":10,"size":1}', '{"version":500}', "{", ""].map((text) => [
      pointer,
      () => writeFileSync(pointer, text),
    ]),
    [pointer, () => rmSync(pointer)],
    [checkpoint, () => rmSync(checkpoint)],
    [checkpoint, () => edit(checkpoint, (bytes) => bytes.slice(0, -100))],
    [checkpoint, () => edit(checkpoint, (bytes) => bytes.replace("aville", "bville"))],
    [checkpoint, () => writeFileSync(checkpoint, readFileSync(store.url(table.log.checkpointKey(10))))],
  ];
  for (const [path, damage] of faults) {
    const intact = readFileSync(path);
    damage();
    expect(await table.read()).toEqual(publisher.state);
    writeFileSync(path, intact);
  }
});

test("a checkpoint of many files gives back their tags and partition values", async () => {
  const { table } = await newPublisher();
  const file = (n) => ({
    path: newFileName(0),
    size: 2 ** 40 + n,
    modificationTime: n,
    partitionValues: { town: n % 3 ? `\ufeff😀 ${n}` : null },
    stats: `{"numRecords":${n}}`,
    tags: n % 7 ? { a: "", b: String(n) } : {},
  });
  const add = Array.from({ length: 4200 }, (_, n) => file(n));
  const definition = { ...PEOPLE, properties: { a: "b" } };
  const { commitTag: _, ...snapshot } = await table.commit(undefined, { ...NOTHING, definition, add });
  await table.log.writeCheckpoint(snapshot);
  expect(await table.log.readCheckpoint(0)).toEqual(snapshot);
});

test.for([
  { problem: "is missing", damage: (path) => rmSync(path) },
  { problem: "is not valid JSON", damage: (path) => edit(path, (text) => text.slice(0, -9)) },
  { problem: "has lost or gained an action", damage: (path) => edit(path, (text) => text.replace(/.*\n$/, "")) },
  { problem: "belongs to another table", damage: (path) => edit(path, (text) => text.replace('"tableId":"', "$&x")) },
])("a commit that $problem is an error that quotes no value", async ({ problem, damage }) => {
  const publisher = await newPublisher();
  for (const name of ["a", "secret", "c"]) await publisher.publish([person(name)]);
  damage(publisher.store.url(publisher.table.log.commitKey(1)));
  const error = await publisher.table.read().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(DamagedLogError);
  expect(error.message).toContain(`commit 1 ${problem}.`);
  expect(error.message).not.toContain("secret");
});

test("another engine's commit is reported even if it has deleted the earlier ones", async () => {
  const publisher = await newPublisher();
  const { store, table } = publisher;
  const known = await publisher.publish([]);
  await store.create(table.log.commitKey(40), Buffer.from('{"commitInfo":{"engineInfo":"Apache-Spark"}}\n'));
  rmSync(store.url(table.log.commitKey(0)));
  await expect(table.read(known)).rejects.toThrow(ForeignCommitError);
});

test("a change that would break the table is refused", async () => {
  const publisher = await newPublisher();
  const { files } = await publisher.publish([person("a")]);
  const file = await publisher.write(person("b"));
  const retyped = define([column("name", "int32"), ...PEOPLE.columns.slice(1)], ["town"]);
  for (const { message, ...change } of [
    { add: files, remove: files, message: /only once/ },
    { remove: [file], message: /not in the table/ },
    { add: [{ ...file, path: newFileName(2) }], message: /not named for commit 1/ },
    { add: [{ ...file, partitionValues: {} }], message: /each partition column/ },
    { definition: define(PEOPLE.columns), message: /must remove every file/ },
    { definition: retyped, message: /must remove every file/ },
  ]) {
    await expect(publisher.table.commit(publisher.state, { ...NOTHING, ...change })).rejects.toThrow(message);
  }
});

test("appends, replacements and compactions are marked apart", async () => {
  const publisher = await newPublisher();
  await publisher.publish([person("a")]);
  await publisher.replace([person("b")]);
  await publisher.publish([person("b")], { remove: publisher.state.files, dataChange: false });
  const marks = async (version) => {
    const [{ commitInfo }, ...actions] = await publisher.table.log.readCommit(version);
    return [commitInfo.isBlindAppend, ...actions.flatMap(({ add, remove }) => (add ?? remove)?.dataChange ?? [])];
  };
  expect(await Promise.all([0, 1, 2].map(marks))).toEqual([
    [true, true],
    [false, true, true],
    [false, false, false],
  ]);
});

test("a checkpoint that cannot be written does not fail its commit", async () => {
  const publisher = await newPublisher();
  publisher.table = through(publisher, (method, _key, proceed) =>
    method === "replace" ? Promise.reject(new StoreError("full", "full")) : proceed(),
  );
  while (publisher.state?.version !== 10) await publisher.publish([]);
  expect(await publisher.table.read()).toEqual(publisher.state);
});

test("deleting several links to one file deletes them all", async () => {
  const { store, table } = await newPublisher();
  await store.create("load", Buffer.from("x"));
  for (const version of [0, 1, 2]) await store.copy("load", table.key(newFileName(version)));
  await table.delete(await Array.fromAsync(store.listVersions("t/")));
  expect(await Array.fromAsync(store.list(""))).toEqual(["load"]);
});

test("an erasure that is interrupted at any write leaves the same table, and can be run again", async () => {
  for (let failAt = 0, isFinished = false; !isFinished; failAt++) {
    const publisher = await newPublisher();
    const { files } = await publishSecrets(publisher);
    await publisher.write(person("secret-abandoned"));
    let writes = 0;
    const running = [];
    const dying = through(publisher, (method, _key, proceed) => {
      if (!["create", "replace", "delete"].includes(method)) return proceed();
      if (writes++ >= failAt) return Promise.reject(new Error("killed"));
      running.push(proceed());
      return running.at(-1);
    });
    await eraseHistory(dying).catch(() => {});
    await Promise.all(running);
    isFinished = writes <= failAt;
    const state = await publisher.table.read();
    expect([state.files, (await publisher.table.log.replay(undefined, state.version)).files]).toEqual([files, files]);
    await eraseHistory(publisher.table);
    expect(await findSecrets(publisher)).toEqual([]);
  }
});

/** A view of the table on which `meanwhile` happens just before the first write that replaces `suffix`. */
function pausedAt(publisher, suffix, meanwhile) {
  let hasPaused = false;
  return through(publisher, (method, key, proceed) => {
    if (hasPaused || method !== "replace" || !key.endsWith(suffix)) return proceed();
    hasPaused = true;
    return meanwhile().then(proceed);
  });
}

async function emptyAndErase({ store, root }) {
  const table = new DeltaTable(store, root);
  const state = await table.read();
  await table.commit(state, { ...NOTHING, remove: state.files });
  await eraseHistory(table);
}

test.for([".checkpoint.parquet", "_last_checkpoint"])(
  "a publisher that is paused before it writes %s does not undo an erasure",
  async (suffix) => {
    const publisher = await newPublisher();
    publisher.table = pausedAt(publisher, suffix, () => emptyAndErase(publisher));
    while (publisher.state?.version !== 10) await publisher.publish([person("secret")]);
    expect(await findSecrets(publisher)).toEqual([]);
    const { log } = publisher.table;
    expect(await log.readPointer()).toBe((await log.readCheckpoint(10))?.version);
  },
);

test("a paused erasure does not undo a later one", async () => {
  const publisher = await newPublisher();
  const { files } = await publisher.publish([person("secret-a"), person("secret-b")]);
  await publisher.publish([], { remove: [files[0]] });
  await eraseHistory(pausedAt(publisher, "0.json", () => emptyAndErase(publisher)));
  expect(await findSecrets(publisher)).toEqual([]);
});
