import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { configFromFlags, readConfig } from "#contract/parse";
import { usageErrorOf } from "./support.js";

const folder = mkdtempSync(path.join(tmpdir(), "headrace-config-"));
const inFolder = (name) => path.join(folder, name);
afterAll(() => rmSync(folder, { recursive: true }));

for (const [name, file] of Object.entries({ a: "", b: "", batch: 'file: "{batch}/t.csv",' })) {
  writeFileSync(
    inFolder(`${name}.yaml`),
    `dataset: ${name}\nversion: 1\ntables: { t: { ${file} columns: { id: string } } }`,
  );
}
writeFileSync(
  inFolder("zips.yaml"),
  'dataset: zips\nversion: 1\nzip: true\ntables: { t: { file: "{batch}/t.csv", columns: { id: string } } }',
);
mkdirSync(inFolder("in"));
symlinkSync("in", inFolder("link"));
symlinkSync("in/not-yet", inFolder("dangling"));

function readConfigText(text, env = {}) {
  writeFileSync(inFolder("headrace.yaml"), text);
  return readConfig(inFolder("headrace.yaml"), env);
}

const config = (output, ...datasets) =>
  `output: ${output}\ndatasets:\n${datasets.map((dataset) => `  - { ${dataset} }\n`).join("")}`;
const DATASET_A = "contract: a.yaml, input: in";

test("a minimal config gets the defaults, and its paths are relative to its file", async () => {
  expect(await readConfigText(config("./out/", DATASET_A))).toMatchObject({
    output: inFolder("out"),
    compression: "zstd",
    queue: {
      declared: false,
      url: "redis://127.0.0.1:6379",
      name: "headrace",
      attempts: 8,
      backoffMs: 5e3,
      lockMs: 3e4,
    },
    datasets: [
      {
        name: "a",
        input: inFolder("in"),
        include: ["**/*"],
        archive: null,
        contractFile: { contract: { version: 1 } },
      },
    ],
  });
});

test("every key is parsed", async () => {
  const { output, compression, queue, datasets } = await readConfigText(
    `output: s3://\${BUCKET}/
compression: snappy
queue: { name: q, attempts: "\${TRIES}", backoff: 100ms, lock: 1m }
datasets:
  - contract: a.yaml
    input: s3://lake/raw/a b%20$\${x}/
    include: ["*.csv"]
    exclude: ["old/**"]
    ready_marker: "{key}.done"
    checksum: "{key}.sha256"
    expect_every: 1h
    archive: { to: s3://lake/archive/ }
    keep: { originals: 90d, audit: 1w }
  - { contract: batch.yaml, input: s3://lake/raw/a, ready_marker: "{batch}/_READY", archive: { delete: true } }
# \${UNSET} in a comment`,
    { BUCKET: "lake", TRIES: "3", REDIS_URL: "rediss://127.0.0.1:1/2" },
  );
  expect([output, compression]).toEqual(["s3://lake", "snappy"]);
  expect(queue).toEqual({
    declared: true,
    url: "rediss://127.0.0.1:1/2",
    name: "q",
    attempts: 3,
    backoffMs: 100,
    lockMs: 6e4,
  });
  expect(datasets).toMatchObject([
    {
      input: "s3://lake/raw/a b%20${x}",
      include: ["*.csv"],
      exclude: ["old/**"],
      readyMarker: "{key}.done",
      checksum: "{key}.sha256",
      expectEveryMs: 36e5,
      archive: { to: "s3://lake/archive" },
      keep: { originalsMs: 7776e6, auditMs: 6048e5, tablesMs: 6048e5 },
      publish: true,
    },
    { readyMarker: "{batch}/_READY", archive: { delete: true } },
  ]);
});

test("a written queue.url wins over REDIS_URL, and a variable's value is never parsed as YAML", async () => {
  const env = { REDIS_URL: "redis://127.0.0.1:1", OUT: "a: b # ${c}" };
  const { output, queue } = await readConfigText(
    `${config("${OUT}", DATASET_A)}queue: { url: "redis://127.0.0.1:2" }`,
    env,
  );
  expect([output, queue.url]).toEqual([inFolder("a: b # ${c}"), "redis://127.0.0.1:2"]);
});

test("Sentinels come from queue.sentinels or else REDIS_SENTINELS, and must share a login", async () => {
  const env = { REDIS_SENTINELS: "redis://a:1, redis://b:2" };
  const read = async (queue = "") => (await readConfigText(config("out", DATASET_A) + queue, env)).queue.sentinels;
  expect(await read()).toEqual(["redis://a:1", "redis://b:2"]);
  expect(await read('queue: { sentinels: ["rediss://c:3"] }')).toEqual(["rediss://c:3"]);
  for (const other of ["redis://:hunter2@b:2", "rediss://b:2", "redis://b", "redis://b:2/1"]) {
    await expect(read(`queue: { sentinels: ["redis://a:1", "${other}"] }`)).rejects.toThrow(
      /^(?!.*hunter2).*differ only in their host and port/,
    );
  }
});

test("inputs may overlap while nothing archives, and a common name prefix is not an overlap", async () => {
  expect((await readConfigText(config("in_old", DATASET_A, "contract: b.yaml, input: in/b"))).datasets).toHaveLength(2);
});

test.each([
  [config("in", DATASET_A), "is inside the input"],
  [config("link/out", DATASET_A), "is inside the input"],
  [config("dangling", DATASET_A), "is inside the input"],
  [config("s3://lake/raw/out", "contract: a.yaml, input: s3://lake"), "is inside the input"],
  [config("out", "contract: a.yaml, input: out/a"), "where output goes"],
  [config("out", "contract: a.yaml, input: out/_current"), "where output goes"],
  [config("out", `${DATASET_A}, archive: { to: link/old }`), "is inside the input"],
  [config("out", `${DATASET_A}, archive: { to: out/a/old }`), "where output goes"],
  [config("out", `${DATASET_A}, archive: { to: b/old }`, "contract: b.yaml, input: b"), "is inside the input"],
  [
    config("out", DATASET_A, "contract: b.yaml, input: link/b, archive: { delete: true }"),
    ":4: datasets.1.archive: this input overlaps",
  ],
  [config("out", DATASET_A, "contract: a.yaml, input: other"), "also for the dataset a"],
  [config("out", `${DATASET_A}, archive: { to: x, delete: true }`), "either"],
  [config("out", `${DATASET_A}, keep: { originals: 1d }`), "needs archive.to"],
  [config("out", `${DATASET_A}, keep: { audit: 90 }`), "not a duration"],
  [config("out", `${DATASET_A}, ready_marker: _READY`), "{key}.done"],
  [config("out", `contract: batch.yaml, input: in, ready_marker: "{key}.done"`), "{batch}/_READY"],
  [config("out", `${DATASET_A}, checksum: "{batch}.md5"`), "{key}.sha256"],
  [config("out", `contract: batch.yaml, input: in, checksum: "{batch}/{key}.md5"`), "{batch}/SHA256SUMS"],
  [config("out", `contract: zips.yaml, input: in, checksum: "{batch}/SUMS"`), "would wait for ever"],
  [config("out", `${DATASET_A}, include: ["!a"]`), "under exclude"],
  [config("out", `${DATASET_A}, exlude: []`), "Did you mean exclude?"],
  [config("out", "contract: c.yaml, input: in"), "c.yaml: there is no such file"],
  [config("gs://lake/out", DATASET_A), "s3://bucket/prefix"],
  [config("s3:/lake/out", DATASET_A), "s3://bucket/prefix"],
  [config("s3://lake//out", DATASET_A), "empty part"],
  [config("${LAKE}/out", DATASET_A), ":1: the variable LAKE is not set"],
  [config("${LAKE:-out}", DATASET_A), "as ${NAME}"],
])("refuses %j", async (text, part) => expect(await usageErrorOf(() => readConfigText(text))).toContain(part));

test.each([
  ['queue: { url: "redsi://:hunter2@127.0.0.1" }'],
  ['queue: { url: "redis://:hunter2/x@127.0.0.1" }'],
  ["queue: { url: redis://:a,hunter2,b@127.0.0.1 }"],
  ["queue: { url:redis://:hunter2@127.0.0.1 }"],
  ['queue: { url: "redis://:hunter2@127.0.0.1 }'],
  ['queue: { url: "redis://:${hunter2!}@127.0.0.1" }'],
  ["queue: redis://:hunter2@127.0.0.1"],
  ["compression: redis://:hunter2@127.0.0.1"],
  ['queue: { url: "redis://127.0.0.1:1#hunter2@127.0.0.1" }'],
  ['queue: { url: "redis://127.0.0.1:1?hunter2@127.0.0.1" }'],
  ['queue: { url: "redis://:hunter2%@127.0.0.1" }'],
])("keeps the password out of its message for %j", async (line) => {
  expect(await usageErrorOf(() => readConfigText(config("out", DATASET_A) + line))).not.toContain("hunter2");
});

test("flags can replace a config, under the same rules", async () => {
  const flags = { contract: inFolder("a.yaml"), input: inFolder("in"), output: inFolder("out") };
  expect(await configFromFlags(flags, {})).toEqual(await readConfigText(config("out", DATASET_A)));
  expect(await usageErrorOf(() => configFromFlags({ ...flags, output: inFolder("link/out") }, {}))).toContain(
    "inside the input",
  );
  expect(await usageErrorOf(() => configFromFlags({ ...flags, input: "" }, {}))).toContain("--input");
});
