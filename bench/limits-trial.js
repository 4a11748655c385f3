// Measures each command's peak memory on the worst files that the default limits allow. It ignores --scale and --runs.
import assert from "node:assert/strict";
import { appendFileSync, readFileSync, renameSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { assertRowCount, selectTable } from "./check-output.js";
import { freshFolder, HEADRACE, saveYaml } from "./contenders.js";
import { CASES } from "./limits-inputs.js";
import { measure } from "./measure.js";
import { markGoal, megabytes, printRow, seconds } from "./report.js";

const MAX_MEMORY_BYTES = 512e6;

/** Exit status 1 says that a file was refused, which is checked from the output. */
const headrace = (...args) => measure("sh", "-c", '"$@" || [ $? = 1 ]', "sh", process.execPath, HEADRACE, ...args);

/** Headrace waits before it reads a file that was just modified. */
function deliver(from, to) {
  const earlier = new Date(Date.now() - 60_000);
  utimesSync(from, earlier, earlier);
  renameSync(from, to);
}

function assertOutcome(label, { stdout }, { counts, limit }) {
  const reports = stdout.trimEnd().split("\n").map(JSON.parse);
  const report = reports.findLast(({ status }) => status && status !== "unchanged");
  const expected = limit ? { status: "quarantined", error: { option: `limits.${limit}` } } : { counts };
  assert.partialDeepStrictEqual(report, expected, `${label}: ${JSON.stringify(report)?.slice(0, 1000)}`);
}

async function measureCase({ name, file, contract, content, counts, limit, commands = [] }) {
  const [input, output, staged] = [freshFolder("input"), freshFolder("output"), join(freshFolder("staging"), file)];
  const contractPath = saveYaml("contract.yaml", { dataset: "limits", version: 1, max_bad: "100%", ...contract });
  const locations = ["--contract", contractPath, "--input", input, "--output", output];
  for (const piece of content()) appendFileSync(staged, piece);
  deliver(staged, join(input, file));

  const results = { run: await headrace("run", ...locations, "--json") };
  assertOutcome(name, results.run, { counts, limit });
  if (counts) await assertRowCount(name, `SELECT 1 ${selectTable({ folder: output }, "t")}`, counts.loaded ?? 0);
  if (commands.includes("check")) {
    results.check = await headrace("check", join(input, file), "--contract", contractPath, "--json", "--advice");
    assertOutcome(`${name}, check`, results.check, { counts });
  }
  if (commands.includes("rejects")) {
    results.rejects = await headrace("rejects", file, ...locations, "--out", staged);
    const marks = readFileSync(staged, contract.encoding ?? "utf-8").match(/\[load \w+ record \d+\]/g);
    assert.equal(new Set(marks).size, counts.quarantined, `${name}: rejects wrote the wrong records`);
  }
  if (commands.includes("fix")) {
    deliver(staged, join(input, `fixed-${file}`));
    results.fix = await headrace("run", ...locations, "--json");
    assertOutcome(`${name}, fix`, results.fix, { counts: { read: counts.quarantined } });
  }

  const peak = (result) => (result ? markGoal(megabytes(result.memory), result.memory <= MAX_MEMORY_BYTES) : "");
  printRow({
    Input: name,
    Outcome: limit ? `Quarantined by \`${limit}\`` : "Loaded",
    "CPU s": seconds(results.run.cpu),
    "Peak MB": peak(results.run),
    "In `check`": peak(results.check),
    "In `rejects`": peak(results.rejects),
    "As a fix": peak(results.fix),
  });
}

export async function measureLimits() {
  for (const limitCase of CASES) await measureCase(limitCase);
}
