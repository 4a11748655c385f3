// The trials that are measured in elapsed time: several workers, many small files, and start-up.

import { randomUUID } from "node:crypto";
import { startRedis } from "../infra/servers/index.js";
import { assertRowCount, selectTable } from "./check-output.js";
import { freshFolder, HEADRACE, runHeadrace, saveYaml } from "./contenders.js";
import { makeInput } from "./inputs.js";
import { measureInTurns, measure } from "./measure.js";
import { markGoal, megabytes, printRow, ratio, seconds } from "./report.js";
import { TAPS } from "./workloads.js";

const FLEET = { files: 100, records: 200_000 };
/** 165 records make a file of 10 kB. */
const SMALL_FILES = { files: 5000, records: 165 };

export async function measureWorkerScaling({ runs, scaled }) {
  const files = Math.max(2, scaled(FLEET.files));
  const input = await makeInput(TAPS, FLEET.records, files);
  const redis = await startRedis();

  async function drain(count, pinned) {
    const folder = freshFolder("fleet");
    const config = saveYaml("headrace.yaml", {
      output: folder,
      queue: { url: redis.url, name: `bench-${randomUUID()}` },
      datasets: [{ contract: saveYaml("contract.yaml", TAPS.contract), input: input.folder }],
    });
    await measure(process.execPath, HEADRACE, "produce", "--config", config);
    const work = [process.execPath, HEADRACE, "work", "--until-empty", "--config", config];
    const results = await Promise.all(
      Array.from({ length: count }, (_, core) =>
        pinned ? measure("taskset", "--cpu-list", String(core), ...work) : measure(...work, "--concurrency", "1"),
      ),
    );
    await assertRowCount("workers", selectTable({ folder }, "taps"), files * FLEET.records);
    return results.reduce((slowest, result) => (result.wall > slowest.wall ? result : slowest));
  }

  try {
    // One unpinned worker also uses the second core, for JIT compilation and garbage collection. Pinning each
    // worker to a core imitates a pod's CPU limit.
    for (const pinned of process.platform === "linux" ? [true, false] : [false]) {
      const [one, two] = await measureInTurns(runs, [() => drain(1, pinned), () => drain(2, pinned)]);
      printRow({
        Files: `${files} of ${megabytes(input.bytes)} MB`,
        "Each worker": pinned ? "pinned to one core" : "unpinned, one job at a time",
        "One worker, s": seconds(one.wall),
        "Two workers, s": seconds(two.wall),
        Speed: ratio(one.wall / two.wall),
        Goal: markGoal("1.70×", one.wall / two.wall >= 1.7),
      });
    }
  } finally {
    await redis.stop();
  }
}

export async function measureSmallFiles({ runs, scaled }) {
  const files = scaled(SMALL_FILES.files);
  const input = await makeInput(TAPS, SMALL_FILES.records, files);
  const [run] = await measureInTurns(runs, [() => runHeadrace(TAPS, input, [])]);
  await assertRowCount("small-files", selectTable(run, "taps"), files * SMALL_FILES.records);
  printRow({
    Files: `${files.toLocaleString("en")} of ${Math.round(input.bytes / 1000)} kB`,
    "Elapsed s": seconds(run.wall),
    "CPU s": seconds(run.cpu),
    "Files a second": Math.round(files / run.wall),
    "Peak MB": megabytes(run.memory),
  });
}

export async function measureHelp({ runs }) {
  const [bare, ours] = await measureInTurns(5 * runs, [
    () => measure(process.execPath, "--eval", "0"),
    () => measure(process.execPath, HEADRACE, "--help"),
  ]);
  const extra = 1000 * (ours.wall - bare.wall);
  printRow({
    Command: "headrace --help",
    ms: Math.round(1000 * ours.wall),
    "More than bare Node": Math.round(extra),
    Goal: markGoal("at most 150", extra <= 150),
  });
}
