import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readConfig } from "#contract/parse";
import { checkUploads } from "#ops/check";

const EXAMPLES = join(import.meta.dirname, "../../../examples");
const { datasets } = await readConfig(join(EXAMPLES, "headrace.yaml"), {});
const example = (path) => fs.readFileSync(join(EXAMPLES, "input", path));

function tryFiles(name, files, settings = {}) {
  const uploads = Object.entries(files).map(([key, bytes]) => ({ key, bytes: [Buffer.from(bytes)] }));
  const dataset = { ...datasets.find((one) => one.name === name), ...settings };
  return checkUploads(uploads, dataset, new AbortController().signal);
}

test("an upload is matched by its whole key, as discovery would match it", async () => {
  const taps = example("taps/2026-03-02/depot_07.csv");
  const skipped = {
    "depot_07.csv": /does not fit the contract's path/,
    "old/2026-03-02/depot_07.csv": /does not fit the contract's path/,
    "_2026-03-02/depot_07.csv": /starts with/,
    "2026-03-02/depot_07.csv.part": /unfinished upload/,
    "2026-03-02/depot_99.csv": /`exclude`/,
  };
  const keys = [...Object.keys(skipped), "2026-03-02/depot_07.csv"];
  const files = Object.fromEntries(keys.map((key) => [key, taps]));
  expect(await tryFiles("taps", files, { exclude: ["*/depot_99.csv"], readyMarker: "{key}.done" })).toMatchObject([
    ...Object.entries(skipped).map(([source, reason]) => ({
      result: { source, status: "unmatched", reason: expect.stringMatching(reason) },
    })),
    {
      result: { status: "valid", counts: { loaded: 42 } },
      findings: { previews: [{ totals: { fare_cents: expect.stringMatching(/^\d+$/) } }] },
      awaits: ["2026-03-02/depot_07.csv.done"],
    },
  ]);
});

test("a zip is compared with its checksum, and would wait for one that was not uploaded", async () => {
  const [first, second, third] = ["02", "03", "04"].map((day) => `settlement_2026-03-${day}.zip`);
  const [zip, checksum] = [example(`settlements/${first}`), example(`settlements/${first}.sha256`)];
  const files = { [first]: zip, [`${first}.sha256`]: checksum, [second]: zip, [third]: zip };
  expect(await tryFiles("settlements", { ...files, [`${third}.sha256`]: "a".repeat(64) })).toMatchObject([
    { result: { source: first, status: "valid" }, awaits: [] },
    { result: { source: second, status: "valid" }, awaits: [`${second}.sha256`] },
    { result: { source: third, error: { code: "bad_checksum" } }, awaits: [] },
  ]);
});

test("a batch that lacks a file would wait for it", async () => {
  expect(await tryFiles("invoices", { "day/invoices.csv": "" })).toMatchObject([
    { result: { source: "day/invoices.csv", status: "waiting", reason: "its batch lacks day/lines.csv" } },
  ]);
});
