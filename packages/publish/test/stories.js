// What a vendor and an operator do to a dataset, and the rows that any reader must find in its tables after each step.
// story-player.js plays them, and says what each key of a step does.
//
// Rows are written as words, in any order: "a,1 b,-" is two rows, and the last value of the second is null. A row has
// every column but the lineage, unless the story's `show` names the columns.

const words = (rows) => rows.split(" ").filter(Boolean);
const csvOf = (header) => (rows) => [header, ...words(rows), ""].join("\n");
const ndjson = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
export const range = (length) => Array.from({ length }, (_, index) => index);

export const csv = csvOf("id,qty");
const columns = { id: "string", qty: { type: "int32", max: 99 } };
const orders = (keys, more) => ({ tables: { orders: { ...keys, columns: { ...columns, ...more } } } });
const LOOSER = { qty: "int32" };
const NOTE = { note: { type: "string", optional: true, may_be_absent: true } };

/** The word "a,2,x" sets the customer a to x at time 2, with the tags x1 and x2. "a,2" deletes it. */
export function changes(rows) {
  const records = words(rows).map((row) => {
    const [id, at, name] = row.split(",");
    return { id, at: Number(at), ...(name ? { op: "U", name, tags: [`${name}1`, `${name}2`] } : { op: "D" }) };
  });
  return ndjson(...records);
}

export function mergeContract({ customers, tags, ...top } = {}) {
  const own = { id: "string", at: "int32", op: "string", name: { type: "string", max_length: 3 } };
  const tag = { type: "string", from: "." };
  return {
    delivery: "merge",
    order_by: "at",
    delete_when: { op: ["D"] },
    tables: {
      customers: { key: ["id"], columns: own, ...customers },
      tags: { parent: "customers", each: "tags", inherit: ["id"], columns: { tag }, ...tags },
    },
    ...top,
  };
}

/** The rows of both tables, given the winners as words like "a,x". */
export const merged = (rows) => ({ customers: rows, tags: rows.replaceAll(/\S+/g, "$&1 $&2") });
const MERGED = { customers: ["id", "name"] };

const APPENDS = [
  {
    name: "appends, duplicates, grown files and retractions",
    contract: { ...orders(), allow_empty: true },
    show: { loads: ["key", "deliveries", "loaded"] },
    steps: [
      { rows: { orders: "", loads: "" } },
      { deliver: { "a.csv": csv("a,1 b,2"), "b.csv": csv("c,3") }, rows: { orders: "a,1 b,2 c,3" } },
      {
        deliver: { "copy.csv": csv("c,3"), "empty.csv": csv("") },
        rows: { orders: "a,1 b,2 c,3", loads: "a.csv,1,2 b.csv,2,1 empty.csv,1,0" },
      },
      { deliver: { "a.csv": csv("a,1 b,2 d,4") }, rows: { orders: "a,1 b,2 c,3 d,4" } },
      { retract: "a.csv", rows: { orders: "a,1 b,2 c,3" } },
      { undo: "a.csv", retract: "b.csv", rows: { orders: "a,1 b,2 d,4", loads: "a.csv,1,3 empty.csv,1,0" } },
    ],
  },
  {
    name: "loads that leave a compacted file, among them equal bytes under two captures",
    contract: { ...orders(), path: "{shop}.csv", delivery: "replace" },
    steps: [
      { deliver: { "1.csv": csv("a,1 b,1"), "2.csv": csv("c,2"), "3.csv": csv("a,1 b,1") } },
      {
        deliver: { "4.csv": csv("d,4 e,4 f,4"), "5.csv": csv("g,5") },
        rows: { orders: "a,1 b,1 c,2 a,1 b,1 d,4 e,4 f,4 g,5" },
        files: { orders: 1 },
      },
      { retract: "3.csv", deliver: { "4.csv": csv("d,6") }, rows: { orders: "a,1 b,1 c,2 d,6 g,5" } },
      { retract: "2.csv", rows: { orders: "a,1 b,1 d,6 g,5" } },
    ],
  },
  {
    name: "replacements across names",
    contract: { ...orders(), path: "{day}_*.csv", delivery: "replace" },
    steps: [
      { deliver: { "1_a.csv": csv("a,1"), "1_b.csv": csv("a,2"), "2_a.csv": csv("b,1") } },
      { contract: { revision: 1, replace_by: ["day"] }, rows: { orders: "a,2 b,1" } },
      { deliver: { "2_b.csv": csv("b,2") }, retract: "1_b.csv", rows: { orders: "a,1 b,2" } },
    ],
  },
  {
    name: "snapshots",
    contract: {
      ...orders({}, { day: { type: "int32", from_path: "day" } }),
      path: "{day}.csv",
      delivery: "snapshot",
      order_by: "day",
    },
    steps: [
      { deliver: { "9.csv": csv("a,1 b,1") }, rows: { orders: "a,1,9 b,1,9" } },
      { deliver: { "10.csv": csv("a,2") }, rows: { orders: "a,2,10" } },
      { deliver: { "8.csv": csv("c,3") }, rows: { orders: "a,2,10" } },
    ],
  },
  {
    name: "batches that share a file",
    contract: {
      tables: { orders: { file: "{batch}/orders.csv", columns }, lines: { file: "{batch}/lines.csv", columns } },
    },
    show: { loads: ["key", "loaded"] },
    steps: [
      { deliver: { "1/orders.csv": csv("a,1"), "1/lines.csv": csv("x,1") } },
      { deliver: { "2/orders.csv": csv("b,1"), "2/lines.csv": csv("x,1") }, rows: { lines: "x,1 x,1" } },
      {
        deliver: { "1/orders.csv": csv("a,2"), "1/lines.csv": csv("y,2 z,2") },
        rows: {
          orders: "a,2 b,1",
          lines: "x,1 y,2 z,2",
          loads: "1/orders.csv,3 1/lines.csv,- 2/orders.csv,2 2/lines.csv,-",
        },
      },
    ],
  },
  {
    name: "fixed rejects, a reload that accepts their originals, and a new column",
    contract: { ...orders(), max_bad: 2 },
    steps: [
      { deliver: { "a.csv": csv("a,1 b,200 c,300") }, rows: { orders: "a,1" } },
      { fix: { of: "a.csv", as: "fix.csv", replace: ["b,200", "b,2"] }, rows: { orders: "a,1 b,2" } },
      { fix: { of: "a.csv", as: "again.csv", replace: ["b,200", "b,3"] }, rows: { orders: "a,1 b,3" } },
      {
        contract: { revision: 1, ...orders({}, { ...LOOSER, ...NOTE }) },
        reload: "a.csv",
        deliver: { "b.csv": "id,qty,note\nd,4,new\n" },
        rows: { orders: "a,1,- b,3,- c,300,- d,4,new" },
      },
      { retract: ["fix.csv", "again.csv"], rows: { orders: "a,1,- b,200,- c,300,- d,4,new" } },
    ],
  },
  {
    name: "a new column, in files that are compacted with older ones",
    contract: orders(),
    steps: [
      { deliver: Object.fromEntries(range(4).map((n) => [`${n}.csv`, csv(`a,${n}`)])) },
      { contract: { revision: 1, ...orders({}, NOTE) }, rows: { orders: "a,0,- a,1,- a,2,- a,3,-" } },
      {
        deliver: { "4.csv": "id,qty,note\na,4,new\n" },
        rows: { orders: "a,0,- a,1,- a,2,- a,3,- a,4,new" },
        files: { orders: 1 },
      },
    ],
  },
  {
    name: "a new version that changes a name's case, a type and a table, and going back",
    contract: {
      tables: { orders: { columns }, old: { parent: "orders", each: "tags", columns: { x: "int32" } } },
    },
    steps: [
      { deliver: { "a.ndjson": ndjson({ id: "a", qty: 1, tags: [{ x: 7 }] }) }, rows: { orders: "a,1", old: "7" } },
      {
        contract: {
          version: 2,
          tables: {
            orders: { columns: { ID: { type: "string", from: "id" }, qty: { type: "decimal", scale: 1 } } },
            young: { parent: "orders", each: "tags", columns: { x: "int64" } },
          },
        },
        load: false,
        rows: { orders: "a,1", old: "7" },
      },
      { promote: true, load: false, rows: { orders: "", old: "", young: "" } },
      { promote: false, load: false, rows: { orders: "a,1", old: "7", young: "" } },
      { backfill: true, rows: { orders: "a,1.0", old: "", young: "7" } },
    ],
  },
  {
    name: "deleting the table, the cache or the publications",
    contract: { ...orders(), delivery: "replace" },
    steps: [
      { deliver: { "a.csv": csv("a,1"), "b.csv": csv("b,1") } },
      { removeTable: "orders", rows: { orders: "a,1 b,1" } },
      { remove: "cache", deliver: { "a.csv": csv("a,2") }, rows: { orders: "a,2 b,1" } },
      { remove: "publications", deliver: { "b.csv": csv("b,2") }, rows: { orders: "a,2 b,2" } },
    ],
  },
];

const TIMES = ndjson(
  { id: "a", shop: "x/y", at: "2026-03-31T22:59:59.999999Z" },
  { id: "b", shop: "", at: "2026-03-31T23:00:00Z" },
  { id: "c", at: "1969-12-31T22:59:59.999999Z" },
  { id: "d", shop: "x/y" },
);
function partitioned(partition_by, timezone) {
  const [shop, at] = [{ type: "string" }, { type: "timestamp", timezone }].map((it) => ({ ...it, optional: true }));
  return { tables: { orders: { partition_by, columns: { id: "string", shop, at } } } };
}

const PARTITIONS = [
  {
    name: "changes of partitioning, with nulls, empty strings and a time zone",
    contract: partitioned(["shop", "day(at)"]),
    hide: ["at"],
    steps: [
      { deliver: { "a.ndjson": TIMES }, rows: { orders: "a,x/y,2026-03-31 b,-,2026-03-31 c,-,1969-12-31 d,x/y,-" } },
      {
        contract: { revision: 1, ...partitioned(["shop", "day(at)"], "Europe/London") },
        rows: { orders: "a,x/y,2026-03-31 b,-,2026-04-01 c,-,1969-12-31 d,x/y,-" },
      },
      {
        contract: { revision: 2, ...partitioned(["month(at)"], "Europe/London") },
        deliver: { "b.ndjson": ndjson({ id: "e", at: "2026-04-30T12:00:00Z" }) },
        rows: { orders: "a,x/y,2026-03-01 b,,2026-04-01 c,-,1969-12-01 d,x/y,- e,-,2026-04-01" },
        files: { orders: 4 },
      },
      { retract: "a.ndjson", rows: { orders: "e,-,2026-04-01" } },
      {
        contract: { revision: 3, ...partitioned(undefined) },
        undo: "a.ndjson",
        rows: { orders: "a,x/y b, c,- d,x/y e,-" },
      },
    ],
  },
];

/** Each could be taken for a name in the publisher's SQL, or could end a quotation there. */
const ODD_COLUMNS = [
  ...words("record c1 c0 id wins deletes revived t n rowid filename file_row_number staged contest"),
  `q"uo'te ?$1`,
];
const oddRecord = (key, time, mark) =>
  Object.fromEntries(ODD_COLUMNS.map((name, index) => [name, [key, "k", time, mark][index] ?? `${key}${index}`]));
const oddRow = (...values) => Object.values(oddRecord(...values)).join();
const LONG = "é".repeat(200);

const MERGES = [
  {
    name: "a merge with ties, repeats, deletes, late records and retractions",
    contract: mergeContract(),
    show: MERGED,
    steps: [
      { deliver: { "1.ndjson": changes("a,2,p a,1,q b,1,p b,1,q c,1,p d,1,p e,5") }, rows: merged("a,p b,q c,p d,p") },
      { deliver: { "2.ndjson": changes("a,2,r b,0,r c,3") }, rows: merged("a,r b,q d,p") },
      { deliver: { "3.ndjson": changes("c,2,s d,0 e,4,s f,1,s") }, rows: merged("a,r b,q d,p f,s") },
      { deliver: { "4.ndjson": changes("e,5,t") }, retract: "2.ndjson", rows: merged("a,p b,q c,s d,p e,t f,s") },
      { retract: "4.ndjson", deliver: { "5.ndjson": changes("e,4,u") }, rows: { customers: "a,p b,q c,s d,p f,s" } },
      { retract: "1.ndjson", undo: "2.ndjson", rows: merged("a,r b,r e,u f,s") },
    ],
  },
  {
    name: "a merge by arrival, with a grown file, new partitions, a lost table and lost publications",
    contract: mergeContract({ order_by: "arrival" }),
    show: MERGED,
    steps: [
      { deliver: { "a.ndjson": changes("a,9,p b,9,p"), "b.ndjson": changes("a,1,q b,1 c,1,q") } },
      { removeTable: "tags", rows: merged("a,q c,q") },
      {
        contract: { revision: 1, ...mergeContract({ order_by: "arrival", customers: { partition_by: ["name"] } }) },
        deliver: { "c.ndjson": changes("c,1,r c,0,s") },
        rows: { customers: "a,q c,s" },
      },
      // Only its last record is new. The next file has the bytes of b.ndjson, and is a new delivery of them.
      { deliver: { "a.ndjson": changes("a,9,p b,9,p c,1") }, rows: merged("a,q") },
      { deliver: { "e.ndjson": changes("a,1,q b,1 c,1,q") }, rows: { customers: "a,q c,q" } },
      { remove: "publications", deliver: { "d.ndjson": changes("a,1 d,1,t") }, rows: { customers: "c,q d,t" } },
    ],
  },
  {
    name: "fixed rejects in a merge, which rank where their originals stood",
    contract: mergeContract({ max_bad: 3 }),
    show: MERGED,
    steps: [
      {
        deliver: {
          "1.ndjson": changes("a,1,p b,1,p a,1,wrong b,1,wrong c,1,wrong b,1,q"),
          "2.ndjson": changes("c,1,r"),
        },
      },
      { fix: { of: "1.ndjson", as: "fix.ndjson", replace: ["wrong", "s"] }, rows: merged("a,s b,q c,r") },
      { retract: "2.ndjson", rows: { customers: "a,s b,q c,s" } },
      // These rank below the first fixes, and must take their place all the same.
      {
        fix: { of: "1.ndjson", as: "again.ndjson", replace: ['1,"op":"U","name":"wrong"', '0,"op":"U","name":"t"'] },
        rows: { customers: "a,p b,q c,t" },
      },
    ],
  },
  {
    name: "a merge that rewrites only the files with a changed key",
    contract: mergeContract(),
    show: MERGED,
    steps: [
      { deliver: { "1.ndjson": changes("a,1,p c,1,p") } },
      { deliver: { "2.ndjson": changes("d,1,p f,1,p") } },
      { deliver: { "3.ndjson": changes(`${LONG}a,1,p ${LONG}b,1,p`) } },
      {
        deliver: { "4.ndjson": changes(`a,0,q b,1,q e,1 ${LONG}b,2,q`) },
        rows: { customers: `a,p b,q c,p d,p f,p ${LONG}a,p ${LONG}b,q` },
        removed: { customers: 1, tags: 1 },
      },
    ],
  },
  {
    name: "a merge whose key and mark of a delete may be empty strings in partitions",
    contract: {
      delivery: "merge",
      order_by: "at",
      delete_when: { op: [""] },
      tables: {
        stock: {
          key: ["shop", "sku"],
          partition_by: ["shop", "op"],
          columns: {
            shop: "string",
            sku: "int64",
            at: "timestamp",
            op: { type: "string", optional: true, nulls: [] },
            n: "int32",
          },
        },
      },
    },
    hide: ["at"],
    steps: [
      {
        deliver: {
          "1.ndjson": ndjson(
            { shop: "", sku: 1, at: "2026-01-01T00:00:00.000001Z", n: 1 },
            { shop: "", sku: 2, at: "2026-01-01T00:00:00.000001Z", n: 1 },
            { shop: "x", sku: 1, at: "2026-01-01T00:00:00.000001Z", n: 1 },
            { shop: "x", sku: 2, at: "2026-01-01T00:00:00.000001Z", n: 1 },
          ),
        },
      },
      {
        deliver: {
          "2.ndjson": ndjson(
            { shop: "", sku: 1, at: "2026-01-01T00:00:00.000002Z", op: "U", n: 2 },
            { shop: "x", sku: 1, at: "2026-01-01T00:00:00Z", op: "U", n: 2 },
            { shop: "x", sku: 2, at: "2026-01-01T00:00:00.000002Z", op: "" },
          ),
        },
        rows: { stock: "-,1,U,2 -,2,-,1 x,1,-,1" },
      },
    ],
  },
  {
    name: "a merge whose names could collide with SQL, in a folder whose name is a glob",
    folder: "it's [a]*?{b}/x=1",
    contract: {
      delivery: "merge",
      order_by: "c0",
      delete_when: { id: ["D"] },
      tables: {
        contest: {
          key: ["record", "c1"],
          partition_by: ["t", "rowid"],
          columns: Object.fromEntries(ODD_COLUMNS.map((name) => [name, { type: "string", from: [name] }])),
        },
      },
    },
    steps: [
      { deliver: { "1.ndjson": ndjson(...["a", "b", "c"].map((key) => oddRecord(key, "2", "U"))) } },
      { deliver: { "2.ndjson": ndjson(oddRecord("a", "3", "V"), oddRecord("b", "3", "D"), oddRecord("c", "3", "V")) } },
      {
        deliver: { "3.ndjson": ndjson(oddRecord("b", "1", "W")) },
        rows: { contest: `${oddRow("a", "3", "V")} ${oddRow("c", "3", "V")}` },
      },
      { retract: "2.ndjson", rows: { contest: ["a", "b", "c"].map((key) => oddRow(key, "2", "U")).join(" ") } },
    ],
  },
];

export const STORIES = [...APPENDS, ...PARTITIONS, ...MERGES];
