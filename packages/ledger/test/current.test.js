import { hash } from "node:crypto";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DecisionIndex, receiptRow } from "#ledger";
import { IndexSnapshot } from "../src/indexing/index-snapshot.ts";
import { breakTie, CurrentLoads, newestSnapshots } from "../src/state/current-loads.ts";
import { currentVersion, missingDeliveries } from "../src/state/current-version.ts";

// These receipts are as the first release wrote them, so no delivery is compared with another.
const LONG = "ab".repeat(16);
const loadOf = (content) => hash("sha256", content);
const idOf = (source) => `${source + 1}`.padStart(32, "0");

/** `history` is in the order of arrival. Each delivery's source is named for its place there. */
function receiptsOf(history) {
  return history.map(({ key, content, time = 0, order = null }, index) => ({
    version: 1,
    sourceId: idOf(index),
    keyHash: hash("md5", key),
    load: loadOf(content),
    isChecked: false,
    revision: 0,
    loadedAt: 0,
    read: 0,
    quarantined: 0,
    bytes: 0,
    outcome: "loaded",
    time,
    arrival: time,
    rank: history.slice(0, index).filter((other) => other.key === key && other.time === time).length,
    order: order?.slice(0, 32) ?? null,
    whole: { key, order },
  }));
}

const indexOf = (decisions) =>
  new DecisionIndex(decisions.map((decision, index) => ({ number: index + 1, decided_at: "3", ...decision })));

const recordsOf = (receipts) => new IndexSnapshot().with(receipts.map(receiptRow)).version(1);

function current(rule, receipts, log = []) {
  const decisions = indexOf(log);
  const version = { version: 1, rule, records: recordsOf(receipts) };
  const detailsOf = ({ sourceId }) => receipts.find((receipt) => receipt.sourceId === sourceId).whole;
  const snapshots = breakTie(newestSnapshots(version, decisions), detailsOf);
  return Array.from(new CurrentLoads(version, decisions, snapshots), ({ load }) => load);
}

/** Plays the deliveries that were not withdrawn into a table, one after another. */
function model(rule, history, acts) {
  const live = acts.filter(({ kind, undone }) => kind === "erase" || !undone);
  const isOut = ({ content }, index) =>
    live.some((act) => act.kind !== "reload" && (act.bySource ? act.source === index : act.content === content));
  const table = new Map();
  history.forEach((it, index) => isOut(it, index) || table.set(rule === "append" ? index : it.key, it));
  const rank = ({ order, time, key }) => `${order} ${time} ${key}`;
  const kept = [...table.values()].sort((a, b) => (rank(a) < rank(b) ? -1 : 1)).slice(rule === "snapshot" ? -1 : 0);
  const reloadOf = (content) =>
    live.findLast((act) => act.kind === "reload" && act.version === 1 && act.content === content);
  return new Set(
    kept.map(({ content }) => loadOf(content) + (reloadOf(content) ? acts.indexOf(reloadOf(content)) : "")),
  );
}

function decisionsOf(acts) {
  const decisions = acts.map(({ kind, content, source, bySource, version }, index) => {
    const load = loadOf(content);
    if (kind !== "reload") return { kind, loads: bySource ? [] : [load], sources: bySource ? [idOf(source)] : [] };
    return { kind, version, load, replacement: load + index, manifest: { load: load + index } };
  });
  return [...decisions, ...acts.flatMap(({ undone }, index) => (undone ? { kind: "undo", decision: index + 1 } : []))];
}

test("the current loads are those of a simple model, in whatever order the sources finish", async () => {
  const content = fc.constantFrom("A", "B", "C", "D");
  const act = fc.record({
    kind: fc.constantFrom("retract", "erase", "reload", "reload"),
    content,
    source: fc.nat(8),
    bySource: fc.boolean(),
    version: fc.constantFrom(1, 1, 2),
    undone: fc.boolean(),
  });
  const order = fc.constantFrom("01", "02", LONG, `${LONG}01`, `${LONG}02`);
  const cases = fc.record({
    rule: fc.constantFrom("append", "replace", "snapshot"),
    sent: fc.array(fc.record({ key: fc.constantFrom("a", "b", "c"), content, time: fc.nat(2) }), { maxLength: 9 }),
    orders: fc.option(fc.record({ a: order, b: order, c: order }), { freq: 2 }),
    acts: fc.array(act, { maxLength: 4 }),
    finishing: fc.array(fc.nat(), { minLength: 18, maxLength: 18 }),
  });
  const holds = ({ rule, sent, orders, acts, finishing }) => {
    const history = sent.toSorted((a, b) => a.time - b.time).map((it) => ({ ...it, order: orders?.[it.key] ?? null }));
    const once = receiptsOf(history);
    const raced = once.filter((_, index) => finishing[index] % 3 === 0);
    const receipts = [...once, ...raced]
      .map((it, index) => ({
        ...it,
        loadedAt: finishing[index],
        outcome: finishing[index] % 2 ? "loaded" : "duplicate",
      }))
      .sort((a, b) => a.loadedAt - b.loadedAt);
    const loads = current(rule, receipts, decisionsOf(acts));
    expect(new Set(loads)).toEqual(model(rule, history, acts));
    expect(loads).toHaveLength(new Set(loads).size);
  };
  await fc.assert(fc.property(cases, holds), { seed: 1, numRuns: 1000 });
});

test("under one key the last to arrive wins, even with an older time", () => {
  const [first, restored] = receiptsOf([
    { key: "a", content: "wrong", time: 5 },
    { key: "a", content: "backup", time: 1 },
  ]);
  expect(current("replace", [first, { ...restored, arrival: 6 }])).toEqual([loadOf("backup")]);
});

describe("the current version", () => {
  const [a, b, again] = receiptsOf([
    { key: "a", content: "A", time: 1 },
    { key: "b", content: "B", time: 2 },
    { key: "a", content: "C", time: 3 },
  ]);
  const versionsOf = (rule, receiptsByVersion) =>
    receiptsByVersion.map((receipts, at) => ({
      version: at + 1,
      rule,
      records: recordsOf(receipts),
      registeredAt: "2",
    }));
  const retract = (load, decided_at = "3") => ({ kind: "retract", loads: [loadOf(load)], sources: [], decided_at });
  const promote = (version) => ({ kind: "promote", version });
  const undo = { kind: "undo", decision: 1 };

  test.each([
    ["stays while a source is missing", "append", [[a, b], [b]], [], 1],
    [
      "moves once none is",
      "append",
      [
        [a, b],
        [b, a],
      ],
      [],
      2,
    ],
    ["takes the same bytes from another source", "append", [[a], [{ ...a, sourceId: idOf(99) }]], [], 2],
    ["needs no retracted source", "append", [[a, b], [b]], [retract("A")], 2],
    [
      "needs no replaced source",
      "replace",
      [
        [a, b, again],
        [b, again],
      ],
      [],
      2,
    ],
    ["takes a newer delivery in a source's place", "replace", [[a], [again]], [], 2],
    ["does not take an older one", "replace", [[a, again], [a]], [], 1],
    ["takes a newer snapshot under any key", "snapshot", [[a], [b]], [], 2],
    ["does not take an older snapshot", "snapshot", [[a, b], [a]], [], 1],
    ["needs what an earlier retraction brought back", "replace", [[a, again], []], [retract("C", "1")], 1],
    ["does not go back for a later retraction", "replace", [[a, again], [again]], [retract("C")], 2],
    ["does not go back for a later undo", "append", [[a, b], [b]], [retract("A", "1"), undo], 2],
    ["follows a promotion", "append", [[a, b], [b], []], [promote(2)], 2],
    ["returns when that is undone", "append", [[a, b], [b]], [promote(2), undo], 1],
    ["skips an abandoned version", "append", [[a], [], [a]], [], 3],
  ])("%s", (_, rule, receiptsByVersion, decisions, version) => {
    expect(currentVersion(versionsOf(rule, receiptsByVersion), indexOf(decisions)).version).toBe(version);
  });

  test("lists the missing deliveries", () => {
    expect([...missingDeliveries(...versionsOf("append", [[a, b], [b]]), indexOf([]))]).toEqual([
      { ...a, whole: undefined },
    ]);
  });
});
