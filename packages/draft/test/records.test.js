// A draft loads every record and nothing else, with every value unchanged, and asks where it cannot tell.
import { expect, test } from "vitest";
import { parseContract } from "#contract/parse";
import { draftContract } from "#draft";
import { draft, draftAndLoad, load } from "./support.js";

const NAMES = ["Ann", "Bob", "Cy", "Di", "Ed"];
const lines = (row) => NAMES.map((name, index) => `${row(name, index + 1)}\n`).join("");
/** The amounts add up to 17.50. */
const AMOUNTS = lines((name, n) => `${name},${n}.50`);
const WITH_IDS = `id,name,amount\n${lines((name, n) => `${n},${name},${n}.50`)}`;
const asLines = ({ tables }) => tables.t.map((row) => Object.values(row).map(String).join("|"));

test.for([
  ["name;sum\nAnn;1\u202f234,50 €\nBob;-5,00 €\n", ["Ann|1234.50", "Bob|-5.00"]],
  ["name,sum\nZed, $-   \nAnn,$1.50\nBob,$2.25\n", ["Zed|0.00", "Ann|1.50", "Bob|2.25"]],
  ['name,sum\nAnn,"1,23,456.00"\nBob,5.25\n', ["Ann|123456.00", "Bob|5.25"]],
  ["name,sum\nAnn,350원\nBob,20원\n", ["Ann|350.00", "Bob|20.00"]],
  ["#fff,white,1\n#000,black,2\nred,red,3\n", ["#fff|white|1", "#000|black|2", "red|red|3"]],
  ["name,n\n,5 CR\nAnn,1\n", ["null|5 CR", "Ann|1"]],
  ["# by Ann\nx,1\ny,2\n", ["x|1", "y|2"]],
  ["a,b\n,kg\nx,1\ny,2\n", ["x|1", "y|2"]],
  ['1\t"Hello"\t\\N\n2\t  padded \t5\n3\t\t6\n4\t\\N\t7\n', ['1|"Hello"|null', "2|  padded |5", "3||6", "4|null|7"]],
  ["1\tx\t\\N\n2\ty\t5\n\\.\n", ["1|x|null", "2|y|5"]],
  ['1\t"a b"\t\\N\n2\t"c"\t5\n', ["1|a b|null", "2|c|5"]],
  ["name,ref\nAnn,7.02608E17\nBob,12345\n", ["Ann|7.02608E17", "Bob|12345"]],
  ["account,version_no\n4000.10,1.10\n4000.2,1.9\n", ["4000.10|1.10", "4000.2|1.9"]],
  ["name,amount\nAnn,0.30000000000000004\nBob,1e-05\n", ["Ann|0.30000000000000004", "Bob|1e-05"]],
  ["name,born\nAnn,1980-02-01\nBob,0000-00-00\n", ["Ann|1980-02-01", "Bob|null"]],
  ["n,at\n1,Sun Jan  5 12:00:00 UTC 2025\n", ["1|2025-01-05 12:00:00+00"]],
  ["id,a,n\n1,x,5\n2,y,7\nAverage,,6\nMax,,7\n", ["1|x|5", "2|y|7"]],
  ["id,a,n\n1,x,5\n2,y,7\n2\n", ["1|x|5", "2|y|7"]],
  ["id,a,n\n1,x,5\n2,y,7\n3,,9\n", ["1|x|5", "2|y|7", "3|null|9"]],
  ["+--+--+\n|id|a |\n+--+--+\n| 1|x |\n| 2|y |\n+--+--+\n2 rows in set (0.00 sec)\n", ["null|1|x", "null|2|y"]],
])("%j loads with no doubt", async ([content, rows]) => {
  const loaded = await draftAndLoad({ "a.csv": content });
  expect([asLines(loaded), loaded.warnings]).toEqual([rows, []]);
});

test.for([
  [`name,amount\nZed,$ on request\n${AMOUNTS}`, 6, "csv.skip_after_header: 1"],
  ["name,a,b,c\nZed,absent,sick,excused\nAnn,1,2,3\nBob,4,5,6\n", 3, "csv.skip_after_header: 1"],
  ['day,q\nStart,How?\n"{""id"":1}",Q1\n2025-01-01,x\n2025-01-02,y\n', 4, "csv.skip_after_header: 2"],
  [
    `id,name\n1,Al\n2,Bo\nid,name,amount,unit\n${lines((name, n) => `${n},${name},5,kg`)}`,
    5,
    "above line 4 only titles",
  ],
  ["What,,Sum\nStart,,1.00\nIn,,5.00\nEnd,,6.00\n\nDay,What,Sum,Left\n2025-01-13,Pay,5.00,6.00\n", 1, "above line 6"],
  ["# export\nx,1\n#y,2\nz,3\n", 2, "Is line 3 a record?"],
  ["name,w\nUnit 7,vacant\nAnn,1\nBob,2\n", 3, "csv.skip_after_header: 1"],
  ["name,w\n,kg\nZed,unknown\nAnn,1\nBob,2\n", 3, "csv.skip_after_header: 2"],
  ["name,a,b\n,sum,mean\nAnn,1,2\nBob,2,3\n", 2, "Does line 2 belong to the header?"],
  [`${WITH_IDS}\nSource: us\nX7,,3.00\n`, 5, "Is line 9 a record"],
  ["x,1,5\ny,2,6\nz,3,7\nname,a,b\nq,1,2\nr,3,4\n", 6, "Does another table start at line 4?"],
  ["Gus,,\nAnn,x,1\nBob,y,2\n", 3, "Is line 1 a heading?"],
  ["H,20250105\nA,Ann,1\nB,Bob,2\nC,Cy,4\nT,3\n", 3, 'Can a record start with "H,"?'],
  [`name,amount\n${AMOUNTS}合計,17.50\n`, 6, "drop: [合計]"],
  [`name,amount\nAll,17.50\n${AMOUNTS}`, 6, "drop: [All]"],
  [`name,note,amount\n${AMOUNTS.replaceAll(",", ",x,")}Average,,3.50\n`, 6, "drop: [Average]"],
  [`${WITH_IDS}05.01.2025,,\n`, 6, "Is line 7 a note"],
])("%j loads %i records, and asks", async ([content, loaded, question]) => {
  const { counts, warnings } = await draft({ "a.csv": content });
  expect([counts.loaded, warnings]).toEqual([loaded, [expect.stringContaining(question)]]);
});

test.for([
  ["N Total,", "S Total,", "Grand Total,"],
  ["N Ergebnis,", "S Ergebnis,", "Gesamtergebnis,"],
  ["N,NULL", "S,NULL", "NULL,NULL"],
])("the drop that a draft offers for %s leaves out every total", async ([north, south, all]) => {
  const rows = ["region,name,n", "N,a,11", "N,b,20", `${north},31`, "S,c,40", "S,d,50", `${south},90`, `${all},121`];
  const file = { "a.csv": `${rows.join("\n")}\n` };
  const { text, warnings } = await draft(file);
  const [, column, drop] = /"(\w+)" (drop: .*)/.exec(warnings[0]);
  const answered = text.replace(`${column}: string`, `${column}: { type: string, ${drop} }`);
  const { tables } = await load(parseContract(answered, "the draft").contract, file);
  expect(tables.t.map(({ n }) => n)).toEqual(["11", "20", "40", "50"]);
});

test.for([
  [["5%", "0.07"], "are the values without % in that unit too?"],
  [["12.10", "12.1"], "are 12.10 and 12.1 the same?"],
  [["\\350", "\\20"], "is the backslash a yen or a won sign?"],
  [["2025-01-01 12:00:00 EST", "2025-07-01 12:00:00 EST"], "no one format and zone"],
])("%j stays text: %s", async ([cells, comment]) => {
  const { tables, text } = await draftAndLoad({ "a.csv": `n,v\n1,${cells[0]}\n2,${cells[1]}\n` });
  expect([tables.t.map(({ v }) => v), text]).toEqual([cells, expect.stringContaining(comment)]);
});

test("a bare NaN among texts is missing", async () => {
  expect(asLines(await draftAndLoad({ "a.ndjson": '{"s":""}\n{"s":NaN}\n{"s":"x"}\n' }))).toEqual(["", "null", "x"]);
});

test.for([
  [["2026-03-14/sales.csv"], "2026-04-02/sales.csv", "2026-04-02"],
  [["eu/dt=2026-03-14/part-0.csv"], "us/dt=2026-04-02/09/part-1.csv", "2026-04-02"],
  [["2026/03/14/10/a.csv"], "2026/04/02/11/b.csv", "2026|04|02"],
  [["year=2026/month=3/a.csv"], "year=2026/month=11/a.csv", "2026|11"],
  [["2026-03/a.csv"], "2026-04/b.csv", "2026-04"],
  [["sales_2026-03.csv", "sales_2026-04.csv"], "sales_2027-01.csv", "2027-01"],
])("the date of %j is captured from %s", async ([keys, later, captured]) => {
  const { contract } = await draft(Object.fromEntries(keys.map((key) => [key, "a,b\nx,1\n"])));
  expect(asLines(await load(contract, { [later]: "a,b\nx,1\n" }))).toEqual([["x|1", captured].join("|")]);
});

test.for([
  ["drop/sales_2026-03.csv", '# path: "**/sales_{file_month}.csv"'],
  ["drop/2026-03-14/sales.csv", '# path: "{file_date}/**/*"'],
  ["drop/2026/03/14/sales.csv", '# path: "{file_year}/{file_month}/{file_day}/**/*"'],
])("a path for %s alone is only offered", async ([name, comment]) => {
  const sample = { name, open: async () => ({ bytes: [Buffer.from("a,b\nx,1\n")] }) };
  const { contract, text } = await draftContract([sample], { dataset: "t", encoding: "utf-8" });
  expect([contract.path, text]).toEqual([null, expect.stringContaining(comment)]);
});
