// Generates random feeds: a contract that draws on most options, and a file for it whose records are mostly good.
import { COLUMN_KINDS } from "./column-kinds.js";

const NUMBER_OR_WORD = /^(?:-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e-?\d+)?|true|false)$/;
const TYPOS = "0159-+.,:/ eTZ\t\0".split("");
const UNEXPECTED_JSON = ["null", "[]", "{}", '{"a":1}', '"x"', "0", "true", '"\\udc00"', "[[[1]]]"];
const DAMAGE = [...'",;\n\r {}[]:\\0'.split(""), "\uFEFF", "\u00a0", ""];

/** Columns that mark a delete: their options, the texts that files hold, and the values of `delete_when`. */
const MARKER_KINDS = [
  [{ type: "string" }, ["U", "D", "X"], ["D", "X"]],
  [{ type: "string", case: "upper" }, ["u", "d", "D"], ["D"]],
  [{ type: "boolean" }, ["false", "true", "YES"], [true]],
  [{ type: "decimal", scale: 1, round: "down" }, ["0", "-1", "-1.01"], [-1]],
];

/** Random choices that the same seed always repeats. */
class SeededRandom {
  constructor(seed) {
    this.state = seed;
  }
  below(count) {
    this.state = (Math.imul(this.state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor(((Math.imul(this.state ^ (this.state >>> 16), 0x45d9f3b) >>> 0) / 2 ** 32) * count);
  }
  oneIn = (count) => this.below(count) === 0;
  pick = (...choices) => choices[this.below(choices.length)];
  some = (max, make) => Array.from({ length: this.below(max + 1) }, (_, index) => make(index));
  maybe = (count, keys) => (this.oneIn(count) ? keys : {});
  splice(text, pieces) {
    const at = this.below(text.length + 1);
    return (text.slice(0, at) + this.pick(...pieces) + text.slice(at + this.below(2))).toWellFormed();
  }
}

/** Makes a column that is read from one of `paths`. */
function makeColumn(random, name, paths) {
  const [kind, texts] = random.pick(...COLUMN_KINDS);
  const from = random.pick(...paths);
  const options = {
    ...kind,
    from,
    optional: random.oneIn(2),
    ...(from !== "." && random.maybe(4, { aliases: [random.pick(`old_${name}`, `box.old_${name}`)] })),
    ...(kind.type !== "json" && random.maybe(4, { nulls: random.pick(["", "NA"], ["NA", "7"], []) })),
    ...(kind.type !== "json" && random.maybe(4, { trim: random.oneIn(2) })),
    ...(kind.type === "string" &&
      !kind.case &&
      !kind.pattern &&
      !kind.only &&
      random.maybe(8, { drop: [random.pick("", "NA", "a")] })),
  };
  return { name, options, texts };
}

const optionsOf = (columns) => Object.fromEntries(columns.map(({ name, options }) => [name, options]));

function randomContract(random, format) {
  const columnsOf = (prefix, max) =>
    ["", ...random.some(max, String)].map((suffix, index) => {
      const name = prefix + suffix;
      return makeColumn(random, name, [name, name, name, `box.${name}`, `list.${index}`]);
    });
  const [own, items, parts] = [columnsOf("c", 4), columnsOf("i", 2), [makeColumn(random, "p", ["."])]];
  const depth = random.pick(0, 0, 1, 2);
  const tables = { t: { columns: optionsOf(own) } };
  // A second column may read the same path as the first.
  if (random.oneIn(5)) tables.t.columns.again = { ...own[0].options, ...random.pick({}, { optional: true }) };
  if (random.oneIn(8)) tables.t.columns.whole = { type: "json", from: random.pick("box", "items"), optional: true };
  const captures = random.oneIn(4);
  if (captures) tables.t.columns.shop = { type: "string", from_path: "shop", ...random.maybe(2, { case: "upper" }) };
  if (random.oneIn(4) && own[0].options.type !== "json")
    Object.assign(tables.t, { key: ["c"], on_duplicate: random.pick("quarantine", "keep_first", "keep_last") });
  const nested = (parent, each, columns, inherit) => ({
    parent,
    each,
    inherit,
    optional: random.oneIn(2),
    columns: optionsOf(columns),
  });
  if (depth > 0) tables.items = { ...nested("t", "items", items, ["c"]), position: "at" };
  if (depth > 1) tables.parts = nested("items", "parts", parts, ["c", "at", "i"]);

  const limit = random.pick(
    { depth: 2 + random.below(4) },
    { fields: 3 + random.below(6) },
    { records: 30 },
    { rows_per_record: 6 },
    { record_bytes: 60 + random.below(300) },
  );
  const csv = {
    delimiter: random.pick(",", ",", ";", "\t", "|", "~|", ", ", " ", ":"),
    quote: random.pick('"', '"', '"', "'", ""),
    embedded: { box: "box", list: "list", items: "items" },
    ...random.maybe(5, { comment: "#" }),
    ...random.maybe(6, { trailing_delimiter: true }),
    ...random.maybe(6, { short_rows: "pad" }),
    ...random.maybe(6, { footer: random.pick("END", ["END", "Sent .*"]) }),
    ...random.maybe(4, { long_rows: "cut" }),
    ...random.maybe(4, { escapes: "backslash" }),
    ...random.maybe(5, { multiline: false }),
    ...random.maybe(8, { header_line: 2, skip_after_header: 1 }),
  };
  if (csv.quote !== "" && random.oneIn(4)) csv.quoted_empty = "text";
  if (csv.quote !== "" && random.oneIn(4)) csv.escape = "\\";
  if (csv.quote === '"' && random.oneIn(2)) delete csv.quote;
  const keys = {
    tables,
    max_bad: random.pick("100%", "100%", "100%", "100%", 5),
    unknown_fields: random.pick("ignore", "ignore", "ignore", "keep", "keep", "refuse"),
    ...(format === "csv" && { csv }),
    ...(captures && { path: `{shop}/in.${format}` }),
    ...random.maybe(6, { limits: limit }),
  };
  return { keys, own, items: depth > 0 ? items : null, parts: depth > 1 ? parts : null };
}

/** Turns a random contract into a merge. Its marker is read from the record, and may come before or after the rest. */
function addMerge(random, { keys, own }) {
  const { t, items } = keys.tables;
  const [kind, texts, markers] = random.pick(...MARKER_KINDS);
  const from = random.pick("op", "op", "box.op");
  const id = { name: "id", options: { type: "int32", from: "id" }, texts: ["1", "2", "3"] };
  const op = { name: "op", options: { ...kind, from, optional: random.oneIn(3) }, texts };
  own.splice(random.below(own.length + 1), 0, id, op);
  t.columns = { ...optionsOf(own), ...t.columns };
  t.key = ["id"];
  delete t.on_duplicate;
  if (items && items.columns.i.type !== "json" && random.oneIn(2)) items.key = ["i"];
  const isOrdered =
    !["json", "boolean"].includes(t.columns.c.type) &&
    !t.columns.c.optional &&
    !t.columns.c.non_finite &&
    random.oneIn(2);
  const byShop = t.columns.shop && random.oneIn(3) && { shop: [t.columns.shop.case ? "NORTH" : "north"] };
  const deleteWhen = { op: markers, ...byShop };
  Object.assign(keys, { delivery: "merge", order_by: isOrdered ? "c" : "arrival", delete_when: deleteWhen });
}

/** A value as text. JSON writes it as a string unless it is `bare`. */
class ScalarValue {
  constructor(random, { options, texts }) {
    this.text = random.pick(...texts);
    if (random.oneIn(options.optional ? 6 : 40)) this.text = random.pick("", "", "NA");
    if (random.oneIn(25)) this.text = random.splice(this.text, TYPOS);
    if (random.oneIn(12)) this.text = random.pick(" ", "\t", "") + this.text + random.pick(" ", "");
    const isSource = options.type === "json" && texts.includes(this.text);
    this.bare = isSource || (options.type !== "string" && NUMBER_OR_WORD.test(this.text) && random.oneIn(2));
  }
}

function makeRow(random, columns) {
  if (columns[0].options.from === ".") return new ScalarValue(random, columns[0]);
  const row = {};
  for (const column of columns) {
    const { from, aliases = [] } = column.options;
    for (const path of random.oneIn(20) ? random.pick([], [from, ...aliases]) : [random.pick(from, ...aliases)]) {
      const [outer, inner] = path.split(".");
      if (inner === undefined) row[outer] = new ScalarValue(random, column);
      else (row[outer] ??= outer === "list" ? [] : {})[inner] = new ScalarValue(random, column);
    }
  }
  return row;
}

function asJson(random, value, spacings) {
  if (value === undefined) return "null";
  if (random.oneIn(80)) return random.pick(...UNEXPECTED_JSON);
  const escapeOne = (text) =>
    text.replace(/(?<!\\)[aé]|😀/, (found) =>
      found
        .split("")
        .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
        .join(""),
    );
  const string = (text) => (random.oneIn(6) ? escapeOne(JSON.stringify(text)) : JSON.stringify(text));
  const spaced = (text) => random.pick(...spacings) + text + random.pick(...spacings);
  if (value instanceof ScalarValue) return value.bare ? value.text : string(value.text);
  if (Array.isArray(value))
    return `[${Array.from(value, (element) => spaced(asJson(random, element, spacings))).join()}]`;
  const members = Object.entries(value).map(
    ([key, member]) => `${spaced(string(key))}:${spaced(asJson(random, member, spacings))}`,
  );
  if (random.oneIn(10)) members.push(`"new${random.below(4)}":${random.pick(...UNEXPECTED_JSON)}`);
  if (random.oneIn(50) && members.length > 0) members.push(random.pick(...members));
  return `{${(random.oneIn(4) ? members.toReversed() : members).join()}}`;
}

function asCsv(random, records, { csv, tables }) {
  const { delimiter, quote = '"', escape = quote } = csv;
  const paths = Object.values(tables.t.columns).flatMap(({ from, aliases = [] }) => (from ? [from, ...aliases] : []));
  const names = [...new Set([...paths.map((path) => path.split(".")[0]), ...(tables.items ? ["items"] : [])])];
  if (random.oneIn(3)) names.splice(random.below(names.length + 1), 0, random.pick("other", "other", "", "名"));
  // An unknown column repeats another's text.
  for (const record of records) record.other = random.pick(undefined, ...Object.values(record));
  const cell = (value) => {
    const text =
      value instanceof ScalarValue ? value.text : value ? asJson(random, value, ["", "", "", " ", "\n"]) : "";
    const isPlain = !text.includes(delimiter[0]) && !/^\s*["']|[\r\n]/.test(text);
    if (csv.escapes) return asDumpCell(random, text, delimiter, quote);
    if (quote === "" || (isPlain && !random.oneIn(4))) return text;
    const inside = (escape === quote ? text : text.replaceAll("\\", "\\\\")).replaceAll(quote, escape + quote);
    return (random.oneIn(20) && delimiter !== " " ? " " : "") + quote + inside + quote;
  };
  const header = names.join(delimiter);
  const rows = records.map((record) => {
    if (random.oneIn(20)) return random.pick("", header, header.toUpperCase(), header.replace(/\w+|名/g, ""), "# note");
    const surplus = csv.long_rows
      ? random.some(2, () => cell(random.pick(undefined, [1], ...Object.values(record))))
      : [];
    return [...names.map((name) => cell(record[name])), ...surplus, ...(csv.trailing_delimiter ? [""] : [])].join(
      delimiter,
    );
  });
  const top = csv.header_line ? ["Title", header, "---"] : [header];
  return [...top, ...rows, ...[csv.footer ?? []].flat()];
}

function asDumpCell(random, text, delimiter, quote) {
  if (text === "" && random.oneIn(2)) return "\\N";
  const marks = ["\\", "\n", "\r", "\t", quote, delimiter[0]];
  const letters = random.pick({}, { "\n": "n", "\r": "r", "\t": "t" });
  const escaped = text.replace(/./gs, (one) => (marks.includes(one) ? `\\${letters[one] ?? one}` : one));
  return random.oneIn(4) ? quote + escaped + quote : escaped;
}

/** Gives a contract `json` options, and returns its records' texts as a stream of documents, which may wrap them. */
function asDocuments(random, keys, records, spacings) {
  const isWrapped = !random.oneIn(3);
  keys.json = { stream: true, non_finite: !random.oneIn(4), ...(isWrapped && { records: "data.rows" }) };
  const outer = isWrapped ? random.some(2, (at) => makeColumn(random, `d${at}`, [`d${at}`, `meta.d${at}`])) : [];
  for (const { name, options } of outer) {
    const { from, aliases: _, ...rest } = options;
    keys.tables.t.columns[name] = { ...rest, from_document: from };
    delete options.aliases;
  }
  if (random.oneIn(8)) keys.tables.t.columns.new_0 = { type: "json", optional: true };
  const word = (found) => (random.oneIn(3) ? random.pick("NaN", "Infinity", "-Infinity") : found);
  const texts = keys.json.non_finite
    ? records.map((text) => text.replace(/(?<=:)(?:null|\d+)(?=[,}])/g, word))
    : records;
  let stream = "";
  while (texts.length > 0) {
    const array = () => `[${texts.splice(0, random.below(20)).join()}]`;
    if (!isWrapped) stream += random.oneIn(8) ? array() : texts.shift();
    else {
      const around = outer.length > 0 ? asJson(random, makeRow(random, outer), spacings) : "{}";
      const members = [`"data":{"rows":${array()}}`, around.startsWith("{") && around.slice(1, -1)].filter(Boolean);
      stream += `{${(random.oneIn(2) ? members.toReversed() : members).join()}}`;
    }
    stream += random.pick(...spacings);
  }
  return stream;
}

/** Returns the keys of a contract, and the files to convert under it. */
export function makeFeed(seed, format, { merges = false, streams = false } = {}) {
  const random = new SeededRandom(seed);
  const { keys, own, items, parts } = randomContract(random, format);
  if (merges) addMerge(random, { keys, own });
  // A merge's records often lack fields, whether or not they are deletes.
  const thinned = (row) =>
    merges && random.oneIn(2)
      ? Object.fromEntries(Object.entries(row).filter(([name]) => name === "id" || name === "op" || random.oneIn(2)))
      : row;
  const item = () => ({
    ...makeRow(random, items),
    ...(parts && !random.oneIn(9) && { parts: random.some(2, () => makeRow(random, parts)) }),
  });
  const records = random.some(60, () =>
    thinned({
      ...makeRow(random, own),
      ...(items && !random.oneIn(9) && { items: random.some(2, () => thinned(item())) }),
    }),
  );
  const spacings = random.pick([""], ["", "", " ", "\t"], format === "json" ? ["", "\n  ", "\r\n", "\r"] : [" "]);
  const lines =
    format === "csv" ? asCsv(random, records, keys) : records.map((record) => asJson(random, record, spacings));
  const lineEnd = random.pick("\n", "\r\n", "\r");
  let text = format === "json" ? `[${lines.join(`,${lineEnd}`)}]` : lines.join(lineEnd) + random.pick(lineEnd, "");
  if (streams) text = asDocuments(random, keys, lines, spacings);
  while (random.oneIn(format === "ndjson" ? 2 : 6)) text = random.splice(text, DAMAGE);
  return { keys, files: { [`${random.pick("north", " 7")}/in.${format}`]: text } };
}
