import { execFile } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { headrace, workspace } from "./support/headrace.js";

const ROOT = join(import.meta.dirname, "..");
const run = promisify(execFile);

test("the tarball loads the examples in another folder, without development packages or the AWS SDK", async () => {
  const { folder } = workspace();
  // Other tests are using dist/, so packing must not rebuild it.
  const { stdout: tarball } = await run("npm", ["pack", "--silent", "--ignore-scripts", "--pack-destination", folder], {
    cwd: ROOT,
  });
  await run("tar", ["-xzf", tarball.trim()], { cwd: folder });

  // The dependencies are symlinked, because installing them would need the network.
  const { bin, dependencies } = JSON.parse(fs.readFileSync(join(folder, "package/package.json"), "utf8"));
  for (const name of Object.keys(dependencies).filter((name) => !name.startsWith("@aws-sdk/"))) {
    const link = join(folder, "node_modules", name);
    fs.mkdirSync(dirname(link), { recursive: true });
    fs.symlinkSync(join(ROOT, "node_modules", name), link);
  }

  const inputs = [
    "--contract",
    join(ROOT, "examples/contracts/orders.yaml"),
    "--input",
    join(ROOT, "examples/input/orders"),
  ];
  const command = join(folder, "package", bin.headrace);
  const { stdout } = await run(command, ["run", ...inputs, "--output", "lake", "--json"], { cwd: folder });
  const results = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(results.map(({ status }) => status)).toEqual(fs.readdirSync(inputs[3]).map(() => "loaded"));
  expect(fs.readdirSync(results[0].output)).toContain("orders.parquet");

  // DuckDB is an optional dependency, so it was not linked.
  const sql = run(command, ["sql", "FROM orders", ...inputs, "--output", "lake"], { cwd: folder });
  await expect(sql).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^headrace: sql needs DuckDB.*\n$/),
  });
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
