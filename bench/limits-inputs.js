// The files that take the most memory within the default limits, and some that go past them.
import { createCipheriv } from "node:crypto";
import { gzipSync } from "node:zlib";
import { DEFAULT_LIMITS } from "#contract";

const { recordBytes, valuesPerRecord, fields } = DEFAULT_LIMITS;
/** This leaves room for the rest of a record, and for the reasons that `rejects` adds to it. */
const CELL_BYTES = recordBytes - 1000;

/** Text that hardly compresses. Its one Cyrillic letter makes a JavaScript string take two bytes for every character. */
function noise(seed, bytes = CELL_BYTES) {
  const cipher = createCipheriv("aes-128-ctr", Buffer.alloc(16, seed), Buffer.alloc(16));
  return `я${cipher.update(Buffer.alloc(0.75 * bytes)).toString("base64url")}`;
}

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const lines = (count, make) => times(count, (index) => `${make(index)}\n`);
const csv = (make) => ["id,text\n", ...lines(2, (id) => `${id},${make(id)}`)];
const json = (id) => `{"id":${id},"text":"\\n${noise(id)}"}`;
const order = (item, count, more = "") => [`{"id":${count},${more}"items":[${`${item},`.repeat(count - 1)}${item}]}\n`];
const manyRows = (row, count) => ["id,text\n", `${row}\n`.repeat(count)];
/** A gzip file may have many members, so one is compressed and repeated. */
function bomb(start, text, bytes) {
  const member = gzipSync(text.repeat(1e7 / text.length));
  return [gzipSync(start), ...times(bytes / 1e7, () => member)];
}

const TEXT = { id: "int64", text: "string" };
const NUMBER = { id: "int64", text: "int64" };
const LARGE_DECIMAL = { type: "decimal", precision: 38, scale: 2, optional: true };
const manyColumns = (count, type) => Object.fromEntries(times(count, (index) => [`c${index}`, type]));
const flat = (columns, table) => ({ tables: { t: { columns, ...table } } });
const nested = (columns, items, table) => ({
  tables: { t: { columns: { id: "int64" }, ...table }, items: { parent: "t", each: "items", columns, ...items } },
});
const KEEP = { ...flat({ id: "int64" }), unknown_fields: "keep" };

/**
 * Each case has the `counts` that it loads with, or the `limit` that refuses it. Its `commands` are measured after `run`,
 * and `fix` loads what `rejects` wrote.
 */
export const CASES = [
  {
    name: "16 MB cells, trimmed and in upper case",
    file: "in.csv",
    contract: flat({ ...TEXT, text: { type: "string", case: "upper" } }),
    content: () => csv((id) => ` ${noise(id)} `),
    counts: { loaded: 2, repaired: 2 },
    commands: ["check"],
  },
  {
    name: "16 MB cells of doubled quotes, bad",
    file: "in.csv",
    contract: flat(NUMBER),
    content: () => csv(() => `"я${'a""'.repeat(CELL_BYTES / 3)}"`),
    counts: { quarantined: 2 },
    commands: ["rejects"],
  },
  {
    name: "16 MB cells in UTF-16, bad",
    file: "in.csv",
    contract: { ...flat(NUMBER), encoding: "utf-16le" },
    content: () => csv(noise).map((text) => Buffer.from(text, "utf16le")),
    counts: { quarantined: 2 },
    commands: ["check", "rejects", "fix"],
  },
  {
    name: "16 MB cells in a `json` column",
    file: "in.csv",
    contract: flat({ ...TEXT, text: "json" }),
    content: () => csv((id) => `"[""${noise(id)}""]"`),
    counts: { loaded: 2 },
  },
  { name: "16 MB cells in `_extra`", file: "in.csv", contract: KEEP, content: () => csv(noise), counts: { loaded: 2 } },
  {
    name: "16 MB keys that repeat",
    file: "in.csv",
    contract: flat(TEXT, { key: ["text"], on_duplicate: "keep_last" }),
    content: () => csv(() => noise(0)),
    counts: { loaded: 1, duplicates: 1 },
  },
  {
    name: "16 MB fixed-width lines, bad",
    file: "in.txt",
    contract: { ...flat({ id: { type: "int64", at: "1-9" } }), format: "fixed" },
    content: () => ["123456789\n".repeat(10_000), ...lines(2, (id) => `😀${noise(id)}`)],
    counts: { loaded: 10_000, quarantined: 2 },
    commands: ["rejects"],
  },
  {
    name: "16 MB records of a JSON document, bad",
    file: "in.json",
    contract: flat(NUMBER),
    content: () => ["[", json(0), ",", json(1), "]"],
    counts: { quarantined: 2 },
    commands: ["check", "rejects", "fix"],
  },
  {
    name: "16 MB NDJSON lines of zero bytes",
    file: "in.ndjson",
    contract: flat(NUMBER),
    content: () => [`{"id":1,"text":1}\n`, ...lines(2, () => `я${"\0".repeat(CELL_BYTES)}`)],
    counts: { loaded: 1, quarantined: 2 },
    commands: ["rejects"],
  },
  {
    name: "A 15 MB value that 100,000 items inherit",
    file: "in.ndjson",
    contract: nested({ n: "int64" }, { inherit: ["text"] }, { columns: TEXT }),
    content: () => order('{"n":1}', 100_000, `"text":"${noise(0, CELL_BYTES - 1e6)}",`),
    counts: { loaded: 1 },
  },
  {
    name: "One order with 2.5 million items, a key and a check",
    file: "in.ndjson",
    contract: nested(
      { n: { type: "int64", from: "." } },
      { inherit: ["id"], position: "line", key: ["id", "line"] },
      { checks: ["id = sum(items.n)"] },
    ),
    content: () => order("1", valuesPerRecord / 4 - 1),
    counts: { loaded: 1 },
  },
  {
    name: "One order with 5 million large decimals",
    file: "in.ndjson",
    contract: nested({ n: { ...LARGE_DECIMAL, from: "." } }),
    content: () => order("1", valuesPerRecord / 2 - 1),
    counts: { loaded: 1 },
  },
  {
    name: "One order with 830,000 repaired items",
    file: "in.ndjson",
    contract: nested({ n: "int64" }),
    content: () => order('{"n":" 1"}', 830_000),
    counts: { loaded: 1, repaired: 1 },
  },
  {
    name: "One order with 100,000 items of 98 columns",
    file: "in.ndjson",
    contract: nested(manyColumns(98, LARGE_DECIMAL)),
    content: () => order("{}", 100_000),
    counts: { loaded: 1 },
  },
  {
    name: "One order with 190,000 errors",
    file: "in.ndjson",
    contract: nested(manyColumns(1900, "int64")),
    content: () => order("{}", 100),
    counts: { quarantined: 1 },
    commands: ["rejects"],
  },
  {
    name: "10,000 columns",
    file: "in.csv",
    contract: flat(manyColumns(fields, "string")),
    content: () => lines(501, (row) => times(fields, (at) => `c${row === 0 ? at : (row * at) % 97}`).join()),
    counts: { loaded: 500 },
  },
  {
    name: "A million bad rows",
    file: "in.csv",
    contract: flat(NUMBER),
    content: () => manyRows("1,x", 1e6),
    counts: { quarantined: 1e6 },
    commands: ["rejects", "fix"],
  },
  {
    name: "2 million filtered rows, and as many blank lines",
    file: "in.csv",
    contract: flat({ ...TEXT, text: { type: "string", drop: ["x"] } }),
    content: () => manyRows("1,x\n", 2e6),
    counts: { filtered: 2e6, skipped: 2e6 },
  },
  {
    name: "One order with 3 million repaired items",
    file: "in.ndjson",
    contract: nested({ n: { type: "int64", from: "." } }),
    content: () => order('" 1"', 3e6),
    limit: "values_per_record",
  },
  {
    name: "16 MB of control characters in `_extra`",
    file: "in.csv",
    contract: KEEP,
    content: () => csv(() => `я${"\x01".repeat(CELL_BYTES)}`),
    limit: "values_per_record",
  },
  {
    name: "A gzip file that expands to 10 GB of short rows",
    file: "in.csv.gz",
    contract: flat(TEXT),
    content: () => bomb("id,text\n", "1,a\n", 10e9),
    limit: "expansion",
  },
  {
    name: "A million opening brackets",
    file: "in.json",
    contract: flat(TEXT),
    content: () => ["[".repeat(1e6)],
    limit: "depth",
  },
  {
    name: "A line of 1 GB",
    file: "in.csv",
    contract: flat(TEXT),
    content: () => ["id,text\n1,", ...Array(100).fill(Buffer.alloc(1e7, "x"))],
    limit: "record_bytes",
  },
];
