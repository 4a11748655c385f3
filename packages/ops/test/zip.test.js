import { expect, test } from "vitest";
import { sampleOf } from "../../../test/support/thorough.js";
import { makeZip } from "../../../test/support/zip.js";
import { freshFolder, Lake } from "../../load/test/lake.js";
import { choicesOf, contractFrom, findingsOf, subjectOf } from "./advice-support.js";
import { zipSuite } from "./zip-suite.js";

sampleOf(
  () => zipSuite((settings) => Lake.at(freshFolder(), settings)),
  ["is archived", "members move", "only a new version"],
);

const contract = (keys) =>
  contractFrom({ dataset: "t", version: "1", tables: { t: { columns: { id: "string", qty: "int32" } } }, ...keys });
const check = async (members) => findingsOf(await subjectOf(contract({ zip: "true" }), { "in.zip": makeZip(members) }));

test("a zip that the contract does not read is told what to set", async () => {
  const { spec } = await subjectOf(contract(), { "in.zip": makeZip({}) });
  expect(spec.skipped.reason).toContain("set `zip: true`");
});

test("check marks a bad value by its own member's header, and counts like lines of two members apart", async () => {
  const findings = await check({ "1.csv": "id,qty\na,5 kg\n", "2.csv": "qty;id\n6 kg;b\n" });
  expect(findings.causes[0].examples).toEqual([
    { member: "1.csv", line: 2, before: "a,", marked: "5 kg", after: "" },
    { member: "2.csv", line: 2, before: "", marked: "6 kg", after: ";b" },
  ]);
  expect(choicesOf(findings)[0]).toMatchObject({ cures: 2, edits: [{ yaml: expect.stringContaining("unit: kg") }] });
});

test("check reads the member that is refused, for its excerpt and its advice", async () => {
  const findings = await check({ "1.csv": "id,qty\na,1\n", "2.csv": Buffer.from("id,qty\ncaf\xe9,1\n", "latin1") });
  expect(findings.excerpt).toMatchObject({ line: 2, before: "caf" });
  expect(JSON.stringify(choicesOf(findings))).toContain("windows-1252");
});
