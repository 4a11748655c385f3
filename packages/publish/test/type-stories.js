// Every column type at its extremes, through each way in which a row can reach a table. These are stories as in
// stories.js, but their rows are objects in the order of `id`, with each value as delta-rs prints it.
import { column } from "./delta-support.js";
import { ID, ROWS, TYPED, toObjects } from "./delta-cases.js";

/** Valid JSON that an engine might tidy, round or refuse. */
const DOCS = [
  '{ "b" : 1.10,"a":[ 1E+2 , -0 ], "b":"\\u00e9\\/" }',
  "[1e999,123456789012345678901234567890.000]",
  '"\\u0000 \\ud83d\\ude00"',
  `${"[".repeat(50)}${"]".repeat(50)}`,
  '{"":null}',
];
const ZEROS = ["0.0", "-0.0", "0.0", "-0.0", "0.0"];
const TEXTS = ["", "\0", "a\0b", "\r\n\t\\", "e\u0301 "];

const OWN = [ID, ...TYPED, column("zero", "double"), column("text", "string")];
export const TYPE_COLUMNS = [...OWN, column("_extra", "json")];
/** The last row is null but for its id. */
export const TYPE_ROWS = toObjects([ID, ...TYPED], ROWS).map((row, id) => ({
  ...row,
  doc: DOCS[id] ?? null,
  zero: ZEROS[id] ?? null,
  text: TEXTS[id] ?? null,
  _extra: DOCS[id] ? `{"other":${DOCS[id]}}` : null,
}));

const columns = Object.fromEntries(
  OWN.map(({ name, type: { kind, ...digits } }) => [name, { type: kind, ...digits, optional: name !== "id" }]),
);

const key = Object.keys(columns).filter((name) => name !== "doc");
const keyColumns = Object.fromEntries(OWN.map(({ name }) => [name, { ...columns[name], optional: false }]));

function toRecord(row) {
  const members = OWN.filter(({ name }) => row[name] !== null).map(({ name, type: { kind } }) => {
    return `"${name}":${["string", "date", "timestamp"].includes(kind) ? JSON.stringify(row[name]) : row[name]}`;
  });
  return `{${[...members, ...(row._extra ? [row._extra.slice(1, -1)] : [])].join()}}\n`;
}

/** A file for each list of ids. */
const filesOf = (...lists) =>
  Object.fromEntries(lists.map((ids) => [`${ids.join("")}.ndjson`, ids.map((id) => toRecord(TYPE_ROWS[id])).join("")]));
const contractOf = (table, top) => ({ unknown_fields: "keep", tables: { t: { columns, ...table } }, ...top });
const rows = { t: TYPE_ROWS };

/** `edges` are the ids of rows that have the least or the greatest values of a file. */
export const TYPE_STORIES = [
  {
    name: "linked as they were loaded",
    contract: contractOf(),
    steps: [{ deliver: filesOf([0, 1], [2], [3, 4], [5]), rows, files: { t: 4 } }],
    edges: [1, 2, 3, 5],
  },
  {
    name: "compacted",
    contract: contractOf(),
    steps: [{ deliver: filesOf([0, 1], [2], [3], [4]) }, { deliver: filesOf([5]), rows, files: { t: 1 } }],
    edges: [0],
  },
  {
    name: "partitioned",
    contract: contractOf({ partition_by: ["day", "i64", "d18", "b"] }),
    steps: [{ deliver: filesOf([4, 0, 2], [5, 3, 1]), rows, files: { t: 6 } }],
    edges: [1, 3, 4],
  },
  {
    name: "merged",
    contract: contractOf({ key: ["id"] }, { delivery: "merge", order_by: "arrival" }),
    steps: [{ deliver: filesOf([2, 0, 1, 2, 3, 4, 5]) }, { deliver: filesOf([4, 5]), rows, removed: { t: 1 } }],
    edges: [3],
  },
  {
    // The old rows must be found through the statistics of each key column.
    name: "merged by a key of every type",
    contract: contractOf({ key, columns: keyColumns }, { delivery: "merge", order_by: "arrival" }),
    steps: [
      { deliver: filesOf([0]) },
      { deliver: filesOf([1]) },
      { deliver: filesOf([2]) },
      { deliver: filesOf([3, 4]) },
      { deliver: filesOf([4, 3, 2, 1, 0]), rows: { t: TYPE_ROWS.slice(0, 5) }, removed: { t: 4 } },
    ],
    edges: [],
  },
];
