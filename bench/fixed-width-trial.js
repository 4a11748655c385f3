// Times the taps as a fixed-width file against the same taps as CSV, and measures memory at two sizes.

import { assertSameRows, selectTable } from "./check-output.js";
import { runHeadrace } from "./contenders.js";
import { plainTaps, TAP_COLUMNS } from "./data/taps.js";
import { makeInput } from "./inputs.js";
import { measureInTurns } from "./measure.js";
import { markGoal, megabytes, printRow, ratio, seconds } from "./report.js";
import { TAPS } from "./workloads.js";

const MAX_COST_RATIO = 1.5;
const MAX_MEMORY_GROWTH = 1.2;
/** Most columns have room to spare, as in a real layout. Texts are padded on the right, and the fare on the left. */
const WIDTHS = [20, 12, 6, 12, 10, 12, 8];

function* fixedTaps(count, seed) {
  for (const line of plainTaps(count, seed).drop(1)) {
    const cells = line.trimEnd().split(",");
    const fare = cells.pop().padStart(WIDTHS.at(-1));
    yield `${cells.map((cell, index) => cell.padEnd(WIDTHS[index])).join("")}${fare}\n`;
  }
}

const columns = Object.entries(TAP_COLUMNS).map(([name, type], index) => {
  const before = WIDTHS.slice(0, index).reduce((sum, width) => sum + width, 0);
  return [name, { type, at: `${before + 1}-${before + WIDTHS[index]}` }];
});

const FIXED_TAPS = {
  name: "taps-fixed",
  // The cache does not see changes to this generator, so the name has its layout.
  file: `taps-${WIDTHS.join("-")}.txt`,
  generate: fixedTaps,
  contract: { ...TAPS.contract, format: "fixed", tables: { taps: { columns: Object.fromEntries(columns) } } },
};

export async function compareFixedWidthWithCsv({ runs, scaled }) {
  const records = scaled(TAPS.records);
  const [input, csvInput] = [await makeInput(FIXED_TAPS, records), await makeInput(TAPS, records)];
  const tenthInput = await makeInput(FIXED_TAPS, scaled(TAPS.records / 10));
  const [fixed, csv, tenth] = await measureInTurns(runs, [
    () => runHeadrace(FIXED_TAPS, input),
    () => runHeadrace(TAPS, csvInput),
    () => runHeadrace({ ...FIXED_TAPS, name: "taps-fixed-tenth" }, tenthInput),
  ]);
  const expected = TAPS.sql({ path: csvInput.path, sha256: input.sha256 }).tables.taps;
  await assertSameRows(FIXED_TAPS.name, selectTable(fixed, "taps"), expected);
  const [cost, growth] = [fixed.cpu / csv.cpu, fixed.memory / tenth.memory];
  printRow({
    Workload: FIXED_TAPS.name,
    "Input MB": megabytes(input.bytes),
    "CSV MB": megabytes(csvInput.bytes),
    "CPU s": seconds(fixed.cpu),
    "CSV CPU s": seconds(csv.cpu),
    Cost: ratio(cost),
    Goal: markGoal(`at most ${ratio(MAX_COST_RATIO)}`, cost <= MAX_COST_RATIO),
    "Peak MB at a tenth": megabytes(tenth.memory),
    "Peak MB": markGoal(megabytes(fixed.memory), growth <= MAX_MEMORY_GROWTH),
  });
}
