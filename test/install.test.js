import { execFile } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { headrace } from "./support/headrace.js";

const ROOT = join(import.meta.dirname, "..");
const run = promisify(execFile);

/** A project that has installed the tarball, without development packages, DuckDB or the AWS SDK. */
let folder;

beforeAll(async () => {
  folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "headrace-test-")));
  // Other tests are using dist/, so packing must not rebuild it.
  const { stdout: tarball } = await run("npm", ["pack", "--silent", "--ignore-scripts", "--pack-destination", folder], {
    cwd: ROOT,
  });
  const installed = join(folder, "node_modules/headrace");
  fs.mkdirSync(installed, { recursive: true });
  await run("tar", ["-xzf", tarball.trim(), "--strip-components=1", "-C", installed], { cwd: folder });

  // The dependencies are symlinked, because installing them would need the network.
  for (const name of Object.keys(readManifest().dependencies).filter((name) => !name.startsWith("@aws-sdk/"))) {
    const link = join(folder, "node_modules", name);
    fs.mkdirSync(dirname(link), { recursive: true });
    fs.symlinkSync(join(ROOT, "node_modules", name), link);
  }
  fs.symlinkSync(join(ROOT, "examples"), join(folder, "examples"));
  return () => fs.rmSync(folder, { recursive: true });
});

function readManifest() {
  return JSON.parse(fs.readFileSync(join(folder, "node_modules/headrace/package.json"), "utf8"));
}

test("the installed command loads the examples", async () => {
  const inputs = [
    "--contract",
    join(ROOT, "examples/contracts/orders.yaml"),
    "--input",
    join(ROOT, "examples/input/orders"),
  ];
  const command = join(folder, "node_modules/headrace", readManifest().bin.headrace);
  const { stdout } = await run(command, ["run", ...inputs, "--output", "out", "--json"], { cwd: folder });
  const results = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(results.map(({ status }) => status)).toEqual(fs.readdirSync(inputs[3]).map(() => "loaded"));
  expect(fs.readdirSync(results[0].output)).toContain("orders.parquet");

  // DuckDB is an optional dependency, so it was not linked.
  const sql = run(command, ["sql", "FROM orders", ...inputs, "--output", "out"], { cwd: folder });
  await expect(sql).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^headrace: sql needs DuckDB.*\n$/),
  });
});

test("the library's documented example compiles strictly, with no other package's types, and runs", async () => {
  const [, example] = /^```ts\n(.*?)^```/ms.exec(fs.readFileSync(join(ROOT, "docs/library.md"), "utf8"));
  fs.writeFileSync(join(folder, "example.mts"), example);
  const mistakes = `import { open } from "headrace";
    // @ts-expect-error: a misspelt key
    void open({ output: "lake", datasets: [{ contract: "a.yaml", input: "in", publsh: false }] });
    // @ts-expect-error: not every result has counts
    void open("headrace.yaml").then(async (headrace) => (await headrace.run()).files[0]?.counts);`;
  fs.writeFileSync(join(folder, "mistakes.cts"), mistakes);

  const strict = "--strict --exactOptionalPropertyTypes --target es2022 --skipDefaultLibCheck --listFiles";
  for (const module of ["--module nodenext", "--module preserve --moduleResolution bundler --noEmit"]) {
    const flags = [...`${strict} ${module}`.split(" "), "example.mts", "mistakes.cts"];
    const { stdout } = await run(join(ROOT, "node_modules/.bin/tsc"), flags, { cwd: folder });
    const packages = stdout.match(/(?<=node_modules\/)[^/]+(?=\/)/g).filter((name) => !name.includes("typescript"));
    expect(new Set(packages)).toEqual(new Set(["headrace"]));
  }
  expect(await run(process.execPath, ["example.mjs"], { cwd: folder })).toEqual({
    stdout: expect.stringMatching(/^4 files loaded\n(?:\w+ has [1-9]\d* rows\n)+0 dead letters\n$/),
    stderr: "",
  });
});

test("the library leaves its host as it was, also when required, in a thread, and under the host's flags", async () => {
  const config = {
    output: "hosted",
    datasets: [{ contract: "examples/contracts/freight.yaml", input: "examples/input/freight" }],
  };
  const load = `require("headrace").open(${JSON.stringify(config)}).then((headrace) => headrace.run())`;
  const host = `
    const assert = require("node:assert");
    const { Worker } = require("node:worker_threads");
    const state = () => [Reflect.ownKeys(globalThis), process.eventNames(), process.exitCode, { ...process.env }];
    const before = state();
    assert.throws(() => require("headrace/dist/command/main.js"), { code: "ERR_PACKAGE_PATH_NOT_EXPORTED" });
    assert(require("headrace/schemas/config.schema.json").properties.datasets);
    new Worker(${JSON.stringify(`${load}.then(({ files }) => console.log(files[0].status))`)}, { eval: true })
      .on("exit", async () => {
        const { files } = await ${load};
        assert.deepStrictEqual(state(), before);
        console.log(files[0].status);
      });`;
  // The handles are never closed, and the process must still end by itself.
  const result = await run(process.execPath, ["--input-type=commonjs", "--eval", host], { cwd: folder });
  expect(result).toEqual({ stdout: "loaded\nunchanged\n", stderr: "" });
});

test("on an old Node, it prints one line with the npx command that runs the same arguments on Node 24", async () => {
  const fakeOldVersion = "Object.defineProperty(process.versions, 'node', { value: '24.9.0' })";
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(fakeOldVersion)}` };
  const { code, stderr } = await headrace(["run", "--input", "Ann's files"], { env });
  expect(code).toBe(2);
  expect(stderr).toMatch(
    /^headrace needs Node 24.* npx --yes node@24 .*headrace\.js'? run --input 'Ann'\\''s files'\n$/,
  );
});
