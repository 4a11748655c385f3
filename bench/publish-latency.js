// Measures the time from a small file's `_SUCCESS` until its rows are in the Delta table, in an idle fleet. The clock
// runs from the worker's log line, which comes just after `_SUCCESS` and the receipt, to the end of the publisher's pass.
//   npm run bench:publish-latency [-- FILES]
import { once } from "node:events";
import { ROWS_PER_FILE, withIdleFleet } from "./idle-fleet.js";
import { median } from "./measure.js";

const MAX_MS = 5000;
const files = Number(process.argv[2] ?? 11);

await withIdleFleet({}, async ({ start, logged, upload }) => {
  const produce = () => once(start("produce", "--json"), "close");
  await produce();
  start("work");
  // With this interval, only the worker's requests can bring a pass.
  start("publish", "--every", "1d", "--json");
  await Promise.all([logged("worker_started"), logged("table taps")]);

  const trials = [];
  for (let file = 1; file <= files; file++) {
    await upload(file);
    const outcomes = ["source_settled", "dataset_published", "table taps"].map(logged);
    const [settled, published, { rows }] = await Promise.all([...outcomes, produce()]);
    if (rows !== file * ROWS_PER_FILE) throw new Error(`After ${file} files, the table has ${rows} rows.`);
    trials.push({ total: Date.parse(published.time) - Date.parse(settled.time), pass: published.ms });
  }
  const report = {
    files,
    median_ms: median(trials.map(({ total }) => total)),
    slowest_ms: Math.max(...trials.map(({ total }) => total)),
    pass_median_ms: median(trials.map(({ pass }) => pass)),
  };
  console.log(JSON.stringify(report));
  if (report.slowest_ms > MAX_MS) process.exitCode = 1;
});
