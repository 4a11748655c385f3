import * as fc from "fast-check";
import { parser } from "stream-json";
import { expect, test } from "vitest";
import { makeContract } from "./conversions.js";
import { anyBounds, forAll, listOf, mutations, oneOf, convertAndRead, textFrom, recordResults } from "./properties.js";

/** Returns stream-json's tokens, or null if it refuses the text. */
const tokenize = (text) =>
  parser
    .asStream({ streamValues: false })
    .end(text)
    .toArray()
    .catch(() => null);

const strings = textFrom(
  [
    "a",
    "word",
    " ",
    "é",
    "😀",
    "{",
    "]",
    ",",
    "\x7f",
    ...String.raw`\" \\ \/ \b \f \n \r \t \u0041 \u00E9 \u20ac \ud83d\ude00`.split(" "),
  ],
  6,
).map((inside) => `"${inside}"`);
const numbers = fc.stringMatching(/^-?(0|[1-9]\d{0,20})(\.\d{1,5})?([eE][+-]?\d)?$/);

/** Generates JSON text in any valid notation, with `gap` as its white space. */
function documents(gap) {
  const spaced = (text) => fc.tuple(gap, text, gap).map((parts) => parts.join(""));
  return fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, oneOf("true", "false", "null"), strings, numbers, tie("array"), tie("object")),
    array: listOf(spaced(tie("value")), 3).map((members) => `[${members.join()}]`),
    object: listOf(fc.tuple(spaced(strings), spaced(tie("value"))), 3).map(
      (members) => `{${members.map((member) => member.join(":")).join()}}`,
    ),
  })).value;
}

const gaps = { line: oneOf("", "", " ", "\t "), document: oneOf("", "", " ", "\n", "\r\n\t", "\r") };
const DAMAGE = [...'{}[]",:\\-+.0e1 tux/\0\t\f'.split(""), "null", "\\u12", "\u00a0"];
const damaged = (gap) =>
  fc.tuple(documents(gap), mutations(DAMAGE)).map(([text, mutate]) => mutate(Buffer.from(text)).toString());

/** Each contract reads the field `x` differently: not at all, as source text, as a scalar, or by walking into it. */
const contracts = oneOf(
  ...[
    { columns: { id: "int32" } },
    { columns: { id: "int32" }, unknown_fields: "keep" },
    ...["json", "string", "int64", "double", "date"].map((type) => ({ columns: { id: "int32", x: type } })),
    { columns: { id: "int32", x: { type: "double", from: "x.0", aliases: ["x.a"] } }, unknown_fields: "keep" },
  ].map((keys) => makeContract({ ...keys, max_bad: "100%" })),
);

test("a document is refused exactly when stream-json refuses it", async () => {
  const arbitraries = { value: damaged(gaps.document), contract: contracts, bounds: anyBounds };
  await forAll(300, arbitraries, async ({ value, contract, bounds }) => {
    const text = `[{"id":1},{"id":2,"x":${value}},{"id":3}]`;
    const { error } = await convertAndRead(contract, { "in.json": text }, { bounds });
    expect(error?.code).toBe((await tokenize(text)) ? undefined : "bad_json");
  });
});

test("an NDJSON line is bad_json exactly when stream-json refuses it", async () => {
  const arbitraries = { values: listOf(damaged(gaps.line), 40), contract: contracts, bounds: anyBounds };
  await forAll(60, arbitraries, async ({ values, contract, bounds }) => {
    const lines = ["0", ...values].map((value) => `{"id":1,"x":${value}}`);
    const outcome = await convertAndRead(contract, { "in.ndjson": lines.join("\n") }, { bounds });
    const refused = await Promise.all(lines.map(async (line) => [line, !(await tokenize(line))]));
    expect(recordResults(outcome).map((result, at) => [lines[at], result === "bad_json"])).toEqual(refused);
  });
});

const nested = makeContract({
  json: { records: "data.rows" },
  csv: { embedded: { text: "text", source: "source", list: "list" } },
  tables: {
    t: { columns: { text: "string", source: "json" } },
    elements: { parent: "t", each: "list", position: "at", columns: { value: { type: "string", from: "." } } },
  },
});

test.for(["json", "ndjson"])("values in %s are stream-json's, in any order of keys", async (format) => {
  const gap = format === "json" ? gaps.document : gaps.line;
  const record = fc.record({
    text: strings,
    source: documents(gap).filter((source) => source !== "null"),
    list: listOf(strings, 3),
    other: documents(gap),
    order: fc.shuffledSubarray(["text", "source", "list", "other"], { minLength: 4 }),
    escapesKeys: fc.boolean(),
    gap,
  });
  await forAll(50, { records: listOf(record, 10), bounds: anyBounds }, async ({ records, bounds }) => {
    const objects = records.map(({ order, gap, escapesKeys, ...fields }) => {
      const key = (name) => `"${escapesKeys ? name.replace("t", "\\u0074") : name}"`;
      const value = (name) => (name === "list" ? `[${fields.list.join(`${gap},`)}]` : fields[name]);
      return `{${order.map((name) => [key(name), ":", value(name), ""].join(gap)).join()}}`;
    });
    fc.pre(objects.length > 0);
    const text =
      format === "json" ? `{"rows":[1],"data":{"n":12,"rows":[${objects.join()}]},"next":null}` : objects.join("\r\n");
    const { rows } = await convertAndRead(nested, { [`in.${format}`]: text }, { bounds });
    const literals = records.flatMap(({ text, list }) => [text, ...list]);
    const tokens = await tokenize(`[${literals.join()}]`);
    const textOf = (string) => tokens[1 + literals.indexOf(string)].value;
    expect(rows).toEqual({
      t: records.map(({ text, source }, index) => [`${index + 1}`, textOf(text), source]),
      elements: records.flatMap(({ list }, index) =>
        list.map((item, at) => [`${index + 1}`, `${at + 1}`, textOf(item)]),
      ),
    });
  });
});

test("a record's line and byte are where it starts", async () => {
  const contract = makeContract({ columns: { id: "int32" }, max_bad: "100%" });
  const members = listOf(fc.tuple(gaps.document, documents(gaps.document)), 10);
  await forAll(50, { members, bounds: anyBounds }, async ({ members, bounds }) => {
    let text = "[";
    const positions = members.map(([gap, raw], index) => {
      text += index === 0 ? gap : `${gap},${gap}`;
      const position = { record: index + 1, line: text.split(/\r\n|\n|\r/).length, byte: Buffer.byteLength(text), raw };
      text += raw;
      return position;
    });
    expect((await convertAndRead(contract, { "in.json": `${text}]` }, { bounds })).audited).toMatchObject(positions);
  });
});
