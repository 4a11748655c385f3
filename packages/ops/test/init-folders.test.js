import { expect, test } from "vitest";
import { matchPath } from "#contract";
import { init } from "#ops/init";
import { workspace } from "../../../test/support/headrace.js";

const { signal } = new AbortController();
const DAYS = { "drop/2026-03-14/sales.csv": "a,b\nx,1\n", "drop/2026-03-15/sales.csv": "a,b\nx,1\n" };

test("a folder stands for its files, and the date of their folders is captured below the input", async () => {
  const { folder } = workspace({ ...DAYS, "drop/2026-03-15/.sales.csv": "partly" });
  const { draft, input } = await init([`${folder}/drop`], `${folder}/headrace.yaml`, { signal });
  expect([input.location, draft.counts.loaded]).toEqual(["drop", 2]);
  expect(matchPath(draft.contract.path, "2026-04-02/sales.csv")).toEqual({ file_date: "2026-04-02" });
});

test("links have no dated folders, so a path is only offered", async () => {
  const { folder } = workspace({ ...DAYS, "drop/other/notes.txt": "x" });
  const files = Object.keys(DAYS).map((name) => `${folder}/${name}`);
  const { draft, input } = await init(files, `${folder}/headrace.yaml`, { signal });
  expect([input.links.length, draft.contract.path]).toEqual([2, null]);
  expect(draft.text).toContain('# path: "{file_date}/**/*"');
});
