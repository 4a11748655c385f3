// Writes a workbook of invoices as Excel would: texts are shared, and dates are numbers with a style. Each row is a
// function of its number, so SQL can say what must load.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { crc32, createDeflateRaw } from "node:zlib";
import { formatted, workbookParts } from "../test/support/workbook.js";
import { makeZip } from "../test/support/zip.js";
import { CACHE_FOLDER } from "./inputs.js";

const COLUMNS = {
  invoice: "string",
  region: "string",
  zip: "string",
  quantity: "int32",
  total: { type: "decimal", precision: 12, scale: 2 },
  paid: "boolean",
  due_on: "date",
  sent_at: { type: "timestamp", timezone: "UTC" },
};
const REGIONS = ["North", "South", "East", "West", "Zürich"];
const FIRST_DAY = 46_023;
const HASH = createHash("sha256")
  .update(readFileSync(import.meta.filename))
  .digest("hex")
  .slice(0, 8);

export const INVOICES = {
  name: "xlsx",
  contract: { dataset: "invoices", version: 1, format: "xlsx", tables: { invoices: { columns: COLUMNS } } },
  sql: (rows) => `
    SELECT i + 1 AS source_record_number, 'INV-' || i AS invoice, ['${REGIONS.join("', '")}'][i % 5 + 1] AS region,
      lpad((i * 7919 % 100000)::VARCHAR, 5, '0') AS zip, (i % 97)::INT AS quantity,
      (i * 104729 % 1000003 * 0.01)::DECIMAL(12, 2) AS total, i % 3 = 0 AS paid,
      DATE '2026-01-01' + (i % 365)::INT AS due_on, TIMESTAMPTZ '2026-01-01 00:00:00Z' + to_seconds(i * 31) AS sent_at
    FROM range(${rows}) AS rows(i)`,
};

function rowXml(i, firstRegion) {
  const cells = [
    ['t="s"', firstRegion + REGIONS.length + i],
    ['t="s"', firstRegion + (i % REGIONS.length)],
    ['s="1"', (i * 7919) % 100_000],
    ['s="0"', i % 97],
    ['s="2"', ((i * 104_729) % 1_000_003) * 0.01],
    ['t="b"', Number(i % 3 === 0)],
    ['s="3"', FIRST_DAY + (i % 365)],
    ['s="4"', FIRST_DAY + (i * 31) / 86_400],
  ].map(([attribute, value], at) => `<c r="${"ABCDEFGH"[at]}${i + 2}" ${attribute}><v>${value}</v></c>`);
  return `<row r="${i + 2}" spans="1:8">${cells.join("")}</row>`;
}

/** Compresses a part with `count` more items before its end tag, without holding it in memory. */
async function extended(name, xml, endTag, count, item) {
  const member = { name, size: 0, crc: 0 };
  const counted = (text) => {
    member.size += Buffer.byteLength(text);
    member.crc = crc32(text, member.crc);
    return text;
  };
  function* pieces() {
    yield counted(xml.slice(0, xml.indexOf(endTag)));
    for (let first = 0; first < count; first += 1000)
      yield counted(Array.from({ length: Math.min(1000, count - first) }, (_, at) => item(first + at)).join(""));
    yield counted(xml.slice(xml.indexOf(endTag)));
  }
  const stored = await buffer(Readable.from(pieces()).pipe(createDeflateRaw()));
  return { ...member, stored };
}

/** Resolves to the workbook's folder, path and size. It is cached. */
export async function makeInvoices(rows) {
  const folder = join(CACHE_FOLDER, `xlsx-${HASH}-${rows}`);
  const path = join(folder, "invoices.xlsx");
  if (!existsSync(path)) {
    console.error(`Generating a workbook of ${rows.toLocaleString("en")} rows`);
    const header = Object.keys(COLUMNS);
    // The second sheet only brings the regions and the styles into the workbook.
    const lists = [REGIONS, ["00000", 4, 14, 22].map((format) => formatted(1, format))];
    const parts = workbookParts({ Invoices: [header], Lists: lists });
    const [sheet, strings] = ["xl/worksheets/sheet0.xml", "xl/sharedStrings.xml"];
    // Without a dimension, openpyxl reads the sheet twice.
    const top = parts[sheet].replace("<sheetData>", `<dimension ref="A1:H${rows + 1}"/>$&`);
    const large = [
      await extended(sheet, top, "</sheetData>", rows, (i) => rowXml(i, header.length)),
      await extended(strings, parts[strings], "</sst>", rows, (i) => `<si><t>INV-${i}</t></si>`),
    ];
    const members = Object.entries(parts).map(
      ([name, content]) => large.find((one) => one.name === name) ?? { name, content },
    );
    mkdirSync(folder, { recursive: true });
    writeFileSync(path, makeZip(members));
    // The file is backdated, because Headrace waits before it reads a file that was just modified.
    const earlier = new Date(Date.now() - 60_000);
    utimesSync(path, earlier, earlier);
  }
  return { folder, path, bytes: statSync(path).size };
}
