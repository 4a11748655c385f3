import iconv from "iconv-lite";
import { type Contract, REASONS_FIELD } from "#contract";
import { type Cell, Splitter } from "../csv/splitter.ts";
import type { CsvLayout, Layout } from "../conversion.ts";
import { Slab } from "../slab.ts";
import { guard, unguard } from "./formula-escape.ts";
import type { Reject } from "./read-audit.ts";

interface Form {
  readonly start: string;
  record(reject: Reject, isFirst: boolean): string;
  readonly end: string;
}

/** Records in the format, dialect and encoding of the file that they came from, so that the same contract loads them. */
export async function* writeRejects(
  rejects: AsyncIterable<Reject>,
  layout: Layout,
  contract: Contract,
): AsyncGenerator<Uint8Array> {
  const form = layout.format === "csv" ? csvForm(layout, contract) : JSON_FORMS[layout.format];
  const encoder = iconv.getEncoder(contract.encoding, { addBOM: contract.encoding.startsWith("utf-16") });
  let text = form.start;
  let isFirst = true;
  for await (const reject of rejects) {
    text += form.record(reject, isFirst);
    isFirst = false;
    if (text.length < 65_536) continue;
    yield encoder.write(text);
    text = "";
  }
  yield Buffer.concat([encoder.write(text + form.end), encoder.end() ?? Buffer.alloc(0)]);
}

function reasons({ line, problems }: Reject): string {
  const said = new Set(problems.map(({ column, message }) => (column === null ? message : `${column}: ${message}`)));
  return `Line ${line}. ${[...said].join(" ")}`;
}

const JSON_FORMS: Record<"json" | "ndjson", Form> = {
  json: { start: "[", record: (reject, isFirst) => `${isFirst ? "" : ","}\n${withReasons(reject)}`, end: "\n]\n" },
  ndjson: { start: "", record: (reject) => `${withReasons(reject)}\n`, end: "" },
};

const EARLIER_REASONS = new RegExp(`^\\s*"${REASONS_FIELD}"\\s*:\\s*"(?:[^"\\\\]|\\\\.){0,100000}"\\s*,?`);

/** The reasons are an object's first key. What is no object has no place for them, and is given back alone. */
function withReasons(reject: Reject): string {
  if (!reject.raw.startsWith("{")) return reject.raw;
  const members = reject.raw.slice(1).replace(EARLIER_REASONS, "");
  return `{"${REASONS_FIELD}":${JSON.stringify(reasons(reject))}${/^\s*\}/.test(members) ? "" : ","}${members}`;
}

/** The reasons come first, where a row with too few or too many cells cannot push them aside. */
function csvForm({ delimiter, names }: CsvLayout, { csv }: Contract): Form {
  const { quote } = csv;
  const slab = new Slab();
  const splitter = new Splitter(slab, delimiter, csv);
  const earlierReasons = names.indexOf(REASONS_FIELD);
  const escape = csv.escape ?? quote ?? "";
  const special = new RegExp(`[${RegExp.escape(`${quote ?? ""}${escape}`)}]`, "g");
  const write = ({ text, quoted }: Cell): string =>
    quoted && quote !== null ? quote + guard(text).replace(special, (found) => escape + found) + quote : guard(text);
  const own = (text: string): Cell =>
    quote === null
      ? { text: text.replaceAll(delimiter, delimiter === " " ? "_" : " ").replace(/[\r\n]/g, "_"), quoted: false }
      : { text, quoted: [delimiter, quote, "\r", "\n"].some((part) => text.includes(part)) };
  const line = (first: string, cells: Cell[]): string =>
    `${[own(first), ...cells.filter((_, cell) => cell !== earlierReasons)].map(write).join(delimiter)}\r\n`;

  return {
    start: line(REASONS_FIELD, names.map(own)),
    record(reject) {
      splitter.limit = slab.hold(`${reject.raw}\n`);
      const { cells } = splitter.row(slab.bytes, 0, Infinity);
      const unguarded = (cell: Cell): Cell => ({ ...cell, text: unguard(cell.text) });
      return line(reasons(reject), earlierReasons < 0 ? cells : cells.map(unguarded));
    },
    end: "",
  };
}
