import { expect } from "vitest";
import { makeContract } from "./conversions.js";
import { convertAndRead, recordResults } from "./properties.js";

const csv = (cells) => ({ "in.csv": `id|v\n${cells.map((cell) => `1|${cell}\n`).join("")}` });
const ndjson = (values) => ({ "in.ndjson": values.map((value) => `{"v":${value},"id":1}\n`).join("") });

/** The ways in which a file can hold a value. The fast path handles each of them differently. */
export const ROUTES = {
  cell: csv,
  quoted: (texts) => csv(texts.map((text) => `"${text}"`)),
  padded: (texts) => csv(texts.map((text) => ` ${text} `)),
  string: (texts) => ndjson(texts.map((text) => JSON.stringify(text))),
  number: ndjson,
};

export const TEXT_ROUTES = ["cell", "quoted", "padded", "string"];

export const contractForColumn = (column) =>
  makeContract({ columns: { id: "int32", v: column }, max_bad: "100%", allow_empty: true });

/** Returns each text's value in such a column, as DuckDB prints it, or the code of its problem. */
export async function convertValues(column, texts, route) {
  const [contract, files] = [contractForColumn(column), ROUTES[route](texts)];
  const outcome = await convertAndRead(contract, files);
  expect(outcome, "with the kernel as without").toEqual(
    await convertAndRead(contract, files, { bounds: { batchRows: 0 } }),
  );
  return recordResults(outcome).map((result) => (Array.isArray(result) ? result[1] : result));
}

/** Pairs each result with its text, so that a failure shows which text was misread. */
export const pairWithTexts = (texts, results) => texts.map((text, index) => [text, results[index]]);

/** Formats microseconds since 1970 as DuckDB does. */
export function formatTimestamp(micros) {
  const fraction = ((micros % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const seconds = new Date(Number((micros - fraction) / 1000n)).toISOString().replace(/^\+0|\.000Z/g, "");
  return `${seconds.replace("T", " ")}${`.${String(fraction).padStart(6, "0")}`.replace(/\.?0*$/, "")}+00`;
}
