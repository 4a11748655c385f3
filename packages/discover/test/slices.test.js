import { expect, it } from "vitest";
import { discover, discoverInSlices } from "#discover";
import { SourceStateIndex } from "#ledger";
import { batchContract } from "../../load/test/batch-suite.js";
import { freshFolder, Lake } from "../../load/test/lake.js";
import { withMemoryInput } from "./memory-input.js";

const batches = (orders, items, readyMarker) => [
  [orders, items, readyMarker].map((pattern) => pattern.replaceAll("*", "x")),
  { contract: batchContract({ orders, items, optional: true }), readyMarker },
];
const files = (readyMarker) => [["{batch}.csv", readyMarker.replace("{key}", "{batch}.csv")], { readyMarker }];
const LAYOUTS = [
  files("{key}.done"),
  files("0-done/{key}"),
  files("ready/{key}"),
  batches("{batch}/orders.csv", "{batch}/items*.csv", "{batch}/_READY"),
  batches("o_{batch}.csv", "o_items_{batch}.csv", "ready/{batch}"),
  batches("*/orders_{batch}.csv", "*/items_{batch}.csv", "{batch}.ok"),
];

/** Every seventh key is missing, so that some sources lack a marker or a file. */
function keysOf(patterns, names) {
  const all = Array.from({ length: names }, (_, name) => patterns.map((pattern) => pattern.replace("{batch}", name)));
  return [...all.flat().filter((_, index) => index % 7 !== 3), "notes.txt"];
}

async function summaryOf(sources) {
  return (await Array.fromAsync(sources, ({ job, state, reason }) => `${job.id} ${state} ${reason}`)).sort();
}

async function inSlices(dataset, options) {
  const states = await SourceStateIndex.read(dataset.ledger, 1);
  return summaryOf(discoverInSlices(dataset, { states, onSlice() {}, ...options }));
}

it.each(LAYOUTS)("finds each source of %j once, wherever it starts and however it slices", async (patterns, layout) => {
  const lake = await Lake.at(freshFolder(), layout);
  const keys = keysOf(patterns, 40);
  const bucket = withMemoryInput(await lake.open(), keys);
  await lake.deliver(Object.fromEntries(keysOf(patterns, 12).map((key) => [key, ""])));
  for (const dataset of [bucket, await lake.open()]) {
    const whole = await summaryOf(discover(dataset));
    expect(new Set(whole.map((line) => line.split(" ")[1]))).toEqual(new Set(["pending", "waiting", "unmatched"]));
    for (const after of [undefined, "1", "zz", ...keys.filter((_, index) => index % 20 === 9)]) {
      for (const sliceSize of [1, 4, 45]) expect(await inSlices(dataset, { after, sliceSize })).toEqual(whole);
    }
  }
});

it.each([LAYOUTS[2], LAYOUTS[3], LAYOUTS[4]])("lists %j in few requests", async (patterns, layout) => {
  const keys = keysOf(patterns, 6000);
  const dataset = withMemoryInput(await (await Lake.at(freshFolder(), layout)).open(), keys);
  const sliced = await inSlices(dataset, { after: keys[2500] });
  expect(dataset.input.requests).toBeLessThanOrEqual(keys.length * 0.004);
  expect(sliced).toEqual(await summaryOf(discover(dataset)));
});
