import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { cachedDataVersionTag } from "node:v8";
import { expect, test } from "vitest";
import { headrace, workspace } from "../../../test/support/headrace.js";
import { convertFiles, makeContract } from "./conversions.js";

const columns = { text: "string" };
/** It is large enough for a conversion to ask for a collection. */
const LARGE_CSV = `text\n${`${"x".repeat(999)}\n`.repeat(5000)}`;

test("a conversion changes no V8 flag of the process that imports it", async () => {
  // The tag is derived from V8's version and its flags.
  const before = cachedDataVersionTag();
  const { counts } = await convertFiles(makeContract({ columns }), { "in.csv": LARGE_CSV });
  expect([counts.loaded, cachedDataVersionTag()]).toEqual([5000, before]);
});

test("the command gives gc to its conversion threads, and keeps the user's NODE_OPTIONS", async () => {
  const { folder } = workspace({
    "t.yaml": { dataset: "t", version: 1, tables: { t: { columns } } },
    "in.csv": LARGE_CSV,
    // A thread has loaded all its preloads by the time that it takes a hash.
    "probe.mjs": `
      import { Hash } from "node:crypto";
      import { writeFileSync } from "node:fs";
      import { isMainThread } from "node:worker_threads";
      const { digest } = Hash.prototype;
      Hash.prototype.digest = function (encoding) {
        if (!isMainThread) writeFileSync("gc.txt", typeof gc);
        return digest.call(this, encoding);
      };`,
  });
  const env = { NODE_OPTIONS: `--import=${pathToFileURL(`${folder}/probe.mjs`).href}` };
  expect((await headrace(["check", "in.csv", "--contract", "t.yaml"], { cwd: folder, env })).code).toBe(0);
  expect(readFileSync(`${folder}/gc.txt`, "utf8")).toBe("function");
});
