// Measures the time from an event to `_SUCCESS` for a small file, in an idle fleet of one producer and one worker. It
// stops the clock at the worker's log line, which comes just after `_SUCCESS` and the receipt.
//   npm run bench:events [-- FILES]
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "../infra/servers/launch.js";
import { postEvents, s3Message } from "../test/support/events.js";
import { withIdleFleet } from "./idle-fleet.js";
import { median } from "./measure.js";

const MAX_MEDIAN_MS = 1000;
const files = Number(process.argv[2] ?? 21);

const port = await freePort();
const webhook = { url: `http://127.0.0.1:${port}/events`, token: randomUUID() };

await withIdleFleet({ HEADRACE_EVENTS_TOKEN: webhook.token }, async ({ Bucket, start, logged, upload }) => {
  start("produce", "--listen", `${port}`, "--every", "1d");
  start("work");
  await Promise.all([logged("dataset_produced"), logged("worker_started")]);

  const trials = [];
  for (let file = 0; file < files; file++) {
    const Key = await upload(file);
    // An idle worker polls every second, so the events come at every phase of that.
    await sleep((file * 370) % 1000);
    const outcomes = Promise.all([logged("events_produced"), logged("source_settled")]);
    const startedAt = performance.now();
    await postEvents(webhook, s3Message(Bucket, [Key]));
    const [produced, settled] = await outcomes;
    if (settled.status !== "loaded") throw new Error(`${Key} ended as ${settled.status}.`);
    trials.push({ total: performance.now() - startedAt, producer: produced.ms, worker: settled.ms });
  }
  const report = {
    files,
    median_ms: Math.round(median(trials.map(({ total }) => total))),
    slowest_ms: Math.round(Math.max(...trials.map(({ total }) => total))),
    producer_median_ms: median(trials.map(({ producer }) => producer)),
    worker_median_ms: median(trials.map(({ worker }) => worker)),
  };
  console.log(JSON.stringify(report));
  if (report.median_ms > MAX_MEDIAN_MS) process.exitCode = 1;
});
