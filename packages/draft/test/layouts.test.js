import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import YAML from "yaml";
import { DraftError } from "#draft";
import { draft, draftAndLoad } from "./support.js";

const EXPECTED_ROWS = [
  { a: "x", b: "1" },
  { a: "y", b: "2" },
];

test.for(
  Object.entries({
    "titles above": { "a.csv": 'Report, "week 10\n\na,b\nx,1\ny,2\n' },
    "labelled values above": { "a.csv": "Made:,today\na,b\nx,1\ny,2\n" },
    "a spreadsheet's padding": { "a.csv": "\ufeffsep=;\r\nTitle;\r\n;\r\na;b\r\nx;1\r\ny;2\r\n;\r\n" },
    "a repeated header": { "a.csv": "a,b\nx,1\n\nA,B\ny,2\n" },
    comments: { "a.csv": "# one\na,b\nx,1\n# two\ny,2\n" },
    "a count at the end": { "a.csv": "a|b\nx|1\ny|2\nEND 2\n" },
    footnotes: { "a.csv": 'a;b\nx;1\ny;2\n_____\n"1) Revised\nin May."\n© The office, 2023\n' },
    "a footnote in one file": { "a.csv": "a,b\nx,1\n\nSource: a survey\n", "b.csv": "a,b\ny,2\n" },
    "a delimiter after each row": { "a.csv": "a,b\nx,1,\ny,2,\n" },
    "a total that adds up": { "a.csv": "a,b\nx,1\ny,2\nTotal,3\n" },
    "a total above the records": { "a.csv": "a,b\nTotal,3\nx,1\ny,2\n" },
    "psql's table": { "a.txt": " a | b \n---+---\n x | 1\n y | 2\n(2 rows)\n\n" },
    "a header that starts like a comment": { "a.tsv": `${"##format=1\n".repeat(60)}#a\tb\nx\t1\ny\t2\n` },
    "a title that would load": { "a.csv": "Account:,4471\na,b\nx,1\ny,2\n" },
    "a header below many comments": { "a.csv": `${"# a note, and more\n".repeat(60)}a,b\nx,1\ny,2\n` },
    "a logger's four lines": {
      "a.dat": '"LOG","North","7","v2.1","Hourly"\n"a","b"\n"TS","Deg C"\n"","Avg"\nx,1\ny,2\n',
    },
    "a wider table of facts above": { "a.csv": "Source,Site,Height,Zone\nMet,Ulm,478,1\na,b,,\nx,1,,\ny,2,,\n" },
    "units below each header": { "a.csv": "a,b\n,kg\nx,1\na,b\n,kg\ny,2\n" },
    "names in a comment": { "a.log": "#fields\ta\tb\n#types\tstring\tcount\nx\t1\ny\t2\n#close\t2026\n" },
    "two bars": { "a.csv": "a||b\nx||1\ny||2\n" },
    carets: { "a.csv": "a^b\nx^1\ny^2\n" },
    "gzip with no suffix": { a: gzipSync('{"a":"x","b":1}\n{"a":"y","b":2}\n') },
    "gzip under a plain suffix": { "a.csv": gzipSync("a,b\nx,1\ny,2\n") },
    bzip2: {
      "a.csv.bz2": Buffer.from(
        "425a68393141592653596e8c3205000004598000100004300030000060200021a6869ea10c08c9bc021b5e2ee48a70a120dd18640a",
        "hex",
      ),
    },
    "documents back to back": { a: '{"a":"x","b":1}{"a":"y","b":2}' },
    "indented documents": { "a.jsonl": '{\n "a": "x",\n "b": 1\n}\n{\n "a": "y",\n "b": 2\n}\n' },
    "wrapped pages back to back": { "a.json": '{"data":[{"a":"x","b":1}]}{"data":[{"a":"y","b":2}]}' },
    "another suffix": { "a.txt": "a\tb\nx\t1\ny\t2" },
    "files that differ": { "a.csv.gz": gzipSync("B;A\n1;x\n"), "b.jsonl": '{"a":"y","b":2}', "c.csv": "" },
    "a wrapped array": { "a.json": '{"meta":{"n":2},"data":{"items":[{"a":"x","b":1},{"a":"y","b":2}]}}' },
    "NDJSON in a .json file": { "a.json": '{"a":"x","b":1}\n{"a":"y","b":2}\n' },
  }),
)("%s", async ([, files]) => {
  expect((await draftAndLoad(files)).tables).toEqual({ t: EXPECTED_ROWS });
});

test.for([
  [";2019;2020\nUlm;1,5;-\n", [{ unnamed: "Ulm", year_2019: "1.500000", year_2020: "-" }]],
  ["1,x\n2,y\n", [1, 2].map((n) => ({ column_1: `${n}`, column_2: "xy"[n - 1] }))],
  ["price\n1,5\n2,25\n", [{ price: "1.50" }, { price: "2.25" }]],
  ["a,b,c\nx,y,1\nTotal,,1\n", [{ a: "x", b: "y", c: "1" }]],
  ["a,b,c\nx,y,1\n,,\nSpecial value,,\n:,not available,\n", [{ a: "x", b: "y", c: "1" }]],
  [
    'a,b\n1,""\n2,\n',
    [
      { a: "1", b: "" },
      { a: "2", b: null },
    ],
  ],
  ["a\tb\n1\tC:\\temp\\new\n", [{ a: "1", b: "C:\\temp\\new" }]],
  [
    "a|b\n1|red\\|green\n2|x\n",
    [
      { a: "1", b: "red|green" },
      { a: "2", b: "x" },
    ],
  ],
  ["north,Ada\nnorth,Bo\n", ["Ada", "Bo"].map((name) => ({ column_1: "north", column_2: name }))],
  ["H|20260301\nD|1.50\nD|2.50\nT|2\n", ["1.50", "2.50"].map((amount) => ({ column_1: "D", column_2: amount }))],
  [
    "id|n\n7|5\n8|6\nTRL|2\n",
    [
      { id: "7", n: "5" },
      { id: "8", n: "6" },
    ],
  ],
  ["Gifts,,April,\ndate,from,gift,value\nnone,x,y,z\n", [{ date: "none", from: "x", gift: "y", value: "z" }]],
  ['a,"b\tc"\n"x\ty",1\n', [{ a: "x\ty", b_c: "1" }]],
  ["id,a\n1,x\n2,y\n3,\n", ["x", "y", null].map((a, index) => ({ id: `${index + 1}`, a }))],
  ["address\n12 High St\n4 Low Rd\n", [{ address: "12 High St" }, { address: "4 Low Rd" }]],
  [";;n\n01;Ulm;1\n_____\n© Office\n", [{ column_1: "01", column_2: "Ulm", n: "1" }]],
  ["a,b,c\nSum 41,,1\n", [{ a: "Sum 41", b: null, c: "1" }]],
  ["a,v,v\nx,1,2\n", [{ a: "x", v: "1", v_2: "2" }]],
  ['a,b\n"say \\"hi\\", Al",1\n', [{ a: 'say "hi", Al', b: "1" }]],
  ['a\tb\n"Weird" Al\t1\n', [{ a: '"Weird" Al', b: "1" }]],
  ['a,b\n"[1]",1\n[x,2\n', ["[1]", "[x"].map((a, index) => ({ a, b: `${index + 1}` }))],
])("%j", async ([text, rows]) => {
  expect((await draftAndLoad({ "a.csv": text })).tables.t).toEqual(rows);
});

test("arrays become tables, and a value with no stable shape stays JSON", async () => {
  const order = (id, more) =>
    JSON.stringify({ id, buyer: { buyer_id: "b" }, seen: { [`2024-01-0${id}`]: 1 }, ...more });
  const lines = [order(1, { any: 1, items: [{ id: 7, tags: ["new"] }] }), order(2, { any: "x" })];
  expect((await draftAndLoad({ "a.ndjson": lines.join("\n") })).tables).toEqual({
    t: [
      { id: "1", buyer_id: "b", seen: '{"2024-01-01":1}', any: "1" },
      { id: "2", buyer_id: "b", seen: '{"2024-01-02":1}', any: "x" },
    ],
    t_items: [{ id: "1", item_position: "1", item_id: "7" }],
    t_item_tags: [{ id: "1", item_position: "1", tag_position: "1", tag: "new" }],
  });
});

test("a GeoJSON point has a longitude and a latitude", async () => {
  const feature = { properties: { magType: "ml" }, geometry: { coordinates: [-118.25, 34.5] } };
  const { tables } = await draftAndLoad({ "a.geojson": JSON.stringify({ features: [feature] }) });
  expect(tables.t).toEqual([{ mag_type: "ml", longitude: "-118.250000", latitude: "34.500000" }]);
});

test("ever-changing keys give a small draft that loses none of them", async () => {
  const lines = Array.from({ length: 3000 }, (_, id) => `{"id":${id},"k${id}":1,"by":{"u${id}":{"n":1}}}\n`);
  const { tables } = await draftAndLoad({ "a.ndjson": lines.join("") });
  expect(tables.t.at(-1)).toEqual({ id: "2999", by: '{"u2999":{"n":1}}', _extra: '{"k2999":1}' });
});

test("names from a file stay text, in values and in comments", async () => {
  const keys = ["x: y # z", "a\nmax_bad: 9", "*a", "null", "\u001b[31m", "\u2028", "a.b", "source_record_number"];
  const record = Object.fromEntries(keys.map((key) => [key, 1]));
  const { text, contract } = await draft({ "a\nmax_bad: 9\n.json": JSON.stringify({ ...record, data: [record] }) });
  expect(Object.keys(YAML.parse(text))).toEqual(["dataset", "version", "json", "tables"]);
  expect(contract.tables[0].columns.map(({ fieldPaths }) => fieldPaths[0].keys)).toEqual(keys.map((key) => [key]));
  expect(text.replaceAll("\n", "")).toMatch(/^[ -~]*$/);
});

test.for([
  ["a.csv", "a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 cells where line 1 has 2"],
  ["a.csv", "a,b\nx,y,z\nu,v,w\n", "Line 2 has 3 cells"],
  ["a.csv", "name,b,c\nAda,2,3\nBo", "Line 3 has 1 cell"],
  ["a.csv", "name,b,c\n\nAda,2,3\n\nCy,4,5\n\nBo,6", "Line 7 has 2 cells"],
  ["a.csv", 'a,b\n1,"x\n2,y\n', "quote in the row at line 2"],
  ["a.csv", 'a,b\n1,"x"y\n2,y\n', "line 2"],
  ["a.csv", Buffer.from("a,b\né,1\n", "latin1"), "--encoding windows-1252"],
  ["a.csv", Buffer.from("\ufeffa,b\n", "utf16le"), "--encoding utf-16le"],
  ["a.txt", "site   temp  rain\nA      12.5     3\nBo     11.0    14\n", "format: fixed"],
  ["a.txt", "Zoë   202603020001999\r\nBo    202603140000005\r\nT0002\r\n", "format: fixed"],
  ["a.dat", "Lee, Al     0012,50\nWu, Bo      0003,00\nNg, Cy      0100,00\n", "format: fixed"],
  ["a.dat", "D000123GBP202603020000019990000000001\nD000124EUR202603020000000050000000002\n", "format: fixed"],
  ["a.csv", "a,n,c\nx,1,p\n2,q\n3,r\ny,4,s\n", "quarantine them. If the delimiter"],
  ["a.csv", "a,n,c\nx,1,p\nz,2\ny,4,s\n", "csv.short_rows: pad"],
  ["a.csv", "a,n\nx,1\ny,2\nz,3\nq,r,s\n", "If another table starts there"],
  ["a.csv", "id,a,b\n0,x,p\n1,y,q\n2", "Line 4 has 1 cell"],
  ["a.csv.gz", gzipSync("a,b\n1,2\n").subarray(0, -4), "damaged or cut short"],
  ["a.xlsx", "PK", "damaged or cut short"],
  ["a.ndjson", '{"a":1}\n{"a":\n{"a":2}\n', "Line 2 is not one JSON value"],
  ["a.json", '[{"a":1},\n{"a":2}', "cut short"],
  ["a.json", '[{"a":1,"a":2}]', "comes twice"],
  ["a.json", "[[1]]", "not JSON objects"],
  ["a.json", "[]", "no fields"],
])("%s of %j gets no draft", async ([name, content, message]) => {
  const drafting = draft({ [name]: content });
  await expect(drafting).rejects.toThrow(DraftError);
  await expect(drafting).rejects.toThrow(message);
});

test.for([
  ["region,n\nNorth,1\nSouth,2\nTotal,4\n", 3, "drop: [Total]"],
  ["region,n\nNorth,1\nTotal,1\nSouth,2\n", 3, "Is line 3 a total?"],
  ["region,n\nNorth,1\nSouth,2\n,4\n", 3, "set csv.footer"],
  ["name,score\nAda,absent\nBo,3\nCy,4\n", 3, "csv.skip_after_header"],
  ["a,b,c\nx,1,2\nSouth,,\ny,3,4\n", 3, "Is line 3 a heading?"],
  ["a,b,c\nx,1,p\ny,2\nz,3\n", 3, "csv.short_rows"],
  ["a,b,c\nTop,,\n,1,2\n,3,4\n", 3, "Is line 2 a heading?"],
  ["a,b,c,d\nx,1,2,3\n\nBy region\nNorth,4,5\n", 1, "Is line 5 a record, of this table or another?"],
  ["a,b,c\nx,1,2\n\nregion,low,high\ny,3,4\n", 3, "Does another table start at line 4?"],
  ["a,b,c\n1,x,p\n,y\n2,x,p\n,y\n3,x,p\n,more words than usual here\n", 6, "csv.short_rows"],
  ["area,a,b\n3 Areas,600,900\nx,100,200\ny,200,300\nz,300,400\n", 4, 'drop: ["3 Areas"]'],
  ["a,b,\n1,x,\n2,\n", 2, "csv.short_rows"],
  ['id\ttitle\n1\t"Open\n2\tMiddle\n3\tSingle 12"\n', 3, "It is read as text"],
  ['id\t"title"\n1\t"one\ntwo\tthree"\n', 1, "It is read so"],
  ["a,b\nx,12.50\n,12.50\n", 2, "Is line 3 a total?"],
  ["Ada,Leeds\nBo,York\n", 1, "--no-header"],
])("%j loads %i records, and asks", async ([content, loaded, question]) => {
  const { counts, warnings, text } = await draft({ "a.csv": content });
  expect([counts.loaded, warnings]).toEqual([loaded, [expect.stringContaining(question)]]);
  expect(text).toContain(warnings[0]);
});

test("objects by key load as one record, and the draft asks", async () => {
  const users = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`user${n}`, { age: n }]));
  const { warnings, tables } = await draftAndLoad({ "a.json": JSON.stringify({ users }) });
  expect([tables.t, warnings]).toEqual([
    [{ users: JSON.stringify(users) }],
    [expect.stringContaining('entries of "users"')],
  ]);
});

test("an envelope's other fields and arrays are named", async () => {
  const { text, warnings } = await draft({ "a.json": '{"shop":"north","data":[{"a":1}],"refunds":[{"a":2}]}' });
  expect([text, warnings]).toEqual([
    expect.stringMatching(/shop, refunds.*from_document/),
    [expect.stringContaining("refunds")],
  ]);
});

test("bare NaN is missing and Infinity is a number, but not inside a text", async () => {
  const lines = [
    '{"loss":0.25,"note":"NaN"}',
    '{"loss":NaN,"note":"a \\" NaN"}',
    '{"loss":-Infinity,"note":"Infinity x"}',
  ];
  const { tables } = await draftAndLoad({ "a.ndjson": `${lines.join("\n")}\n`.repeat(9) });
  expect(tables.t.slice(-3)).toEqual([
    { loss: "0.25", note: "NaN" },
    { loss: null, note: 'a " NaN' },
    { loss: "-inf", note: "Infinity x" },
  ]);
});
