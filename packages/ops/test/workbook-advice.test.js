import { expect, test } from "vitest";
import { sampleOf } from "../../../test/support/thorough.js";
import { formatted, makeWorkbook, rawCell } from "../../../test/support/workbook.js";
import { choicesOf, contractFrom, findingsOf, load, paste, subjectOf } from "./advice-support.js";

const HEADER = ["id", "qty"];

async function check(sheets, { qty = "int32", ...keys } = {}) {
  const tables = { t: { columns: { id: "string", qty } } };
  const contractFile = contractFrom({ dataset: "t", version: "1", format: "xlsx", tables, ...keys });
  const subject = await subjectOf(contractFile, { "in.xlsx": makeWorkbook(sheets) });
  const findings = await findingsOf(subject);
  return { findings, take: (choice) => load(subject, paste(contractFile, choice)) };
}

function adviceSuite() {
  test.each([
    [
      "two sheets",
      { North: [HEADER, ["a", 1]], Notes: [["x"]], South: [HEADER, ["b", 2]] },
      {},
      /sheet: North.*sheet: South/s,
    ],
    ["a renamed sheet", { April: [HEADER, ["a", 1]] }, { xlsx: { sheet: "March" } }, /sheet: April/],
    [
      "a renamed column",
      {
        Notes: [["x"]],
        S: [
          ["id", "count"],
          ["a", 1],
        ],
      },
      {},
      /aliases: \[count\]/,
    ],
    ["a note", { S: [HEADER, ["a", 1, "late"]] }, {}, /unknown_fields: keep/],
    ["an error", { S: [HEADER, ["a", 1], ["b", rawCell('t="e"', "<v>#N/A</v>")]] }, {}, /nulls: .*#N\/A/],
    ["a time with no zone", { S: [HEADER, ["a", formatted(46_085.5, 22)]] }, { qty: "timestamp" }, /timezone/],
  ])("the advice for %s loads the workbook", async (_name, sheets, keys, advice) => {
    const { findings, take } = await check(sheets, keys);
    const choices = choicesOf(findings);
    expect(choices.flatMap(({ edits }) => edits.map(({ yaml }) => yaml)).join("\n")).toMatch(advice);
    expect(await take(choices[0])).toMatchObject({ bad: 0 });
  });
}

sampleOf(adviceSuite, ["two sheets"]);
