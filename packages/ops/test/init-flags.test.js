import { expect, test } from "vitest";
import { draftFrom } from "#ops/init";
import { workspace } from "../../../test/support/headrace.js";

const { signal } = new AbortController();

test.for([
  ["\\t", "\t"],
  ["tab", "\t"],
  ["\\x01", "\x01"],
  ["\\001", "\x01"],
  ["~|~", "~|~"],
])("--delimiter %s splits at %j", async ([delimiter, written]) => {
  const { folder } = workspace({ "a.txt": `Ada, Jr${written}Leeds\nBo, Sr${written}York\n` });
  const { contract, counts } = await draftFrom([`${folder}/a.txt`], { delimiter, noHeader: true, signal });
  expect([contract.csv.delimiter, contract.tables[0].columns.length, counts.loaded]).toEqual([written, 2, 2]);
});

test.for(["", '"', "\n"])("--delimiter %j is refused", async (delimiter) => {
  const { folder } = workspace({ "a.txt": "a,b\n" });
  await expect(draftFrom([`${folder}/a.txt`], { delimiter, signal })).rejects.toThrow("--delimiter takes");
});
