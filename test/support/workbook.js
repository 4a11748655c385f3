// Writes workbooks part by part, including the unusual and the damaged ones that no spreadsheet would write.
import { makeZip } from "./zip.js";

const RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';
const override = (part, type) =>
  `<Override PartName="/xl/${part}.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`;
/** Headrace does not read these, but openpyxl does. */
const CONTENT_TYPES = `<Types>${override("workbook", "sheet.main")}${override("sharedStrings", "sharedStrings")}</Types>`;

const escapeXml = (text) => text.replace(/[<>&"]/g, (found) => `&#${found.charCodeAt(0)};`);
const escapeText = (text) =>
  escapeXml(
    text.replace(/_(?=x[\da-f]{4}_)|[^\P{Cc}\t\n]/giu, (c) => `_x${c.charCodeAt(0).toString(16).padStart(4, "0")}_`),
  );

/** A number with a format, which is a code or a built-in id. */
export const formatted = (value, format) => ({ value, format });

/** A cell with these attributes and this XML inside. */
export const rawCell = (attributes, xml, format) => ({ attributes, xml, format });

function relationships(list) {
  const one = ([id, type, target]) => `<Relationship Id="${id}" Type="${RELATIONSHIPS}/${type}" Target="${target}"/>`;
  const namespace = 'xmlns="http://schemas.openxmlformats.org/package/2006/relationships"';
  return `<Relationships ${namespace}>${list.map(one).join("")}</Relationships>`;
}

/**
 * Returns the XML of each part. `sheets` maps names to rows, or to the XML inside `sheetData`. A cell is null, a text, a
 * number, a boolean, or from `formatted` or `rawCell`. `properties` is XML for the top of the workbook's own part.
 */
export function workbookParts(sheets, { properties = "" } = {}) {
  const [strings, formats] = [new Map(), new Map([[0, 0]])];
  const indexIn = (map, key) => map.get(key) ?? map.set(key, map.size).get(key);
  function cellXml(cell, reference) {
    if (cell === null) return "";
    if (typeof cell === "string") return `<c r="${reference}" t="s"><v>${indexIn(strings, cell)}</v></c>`;
    if (typeof cell === "boolean") return `<c r="${reference}" t="b"><v>${Number(cell)}</v></c>`;
    const { value = cell, format = 0, attributes = "", xml = `<v>${value}</v>` } = cell;
    return `<c r="${reference}" s="${indexIn(formats, format)}" ${attributes}>${xml}</c>`;
  }
  const rowXml = (cells, at) =>
    `<row r="${at + 1}">${cells.map((cell, column) => cellXml(cell, String.fromCharCode(65 + column) + (at + 1))).join("")}</row>`;
  const parts = {};
  const names = Object.keys(sheets);
  for (const [at, rows] of Object.values(sheets).entries()) {
    const data = typeof rows === "string" ? rows : rows.map(rowXml).join("");
    parts[`xl/worksheets/sheet${at}.xml`] = `<worksheet ${MAIN}><sheetData>${data}</sheetData></worksheet>`;
  }
  const ids = [...formats.keys()].map((format, at) => (typeof format === "string" ? 164 + at : format));
  const codes = [...formats.keys()].map((code, at) =>
    typeof code === "string" ? `<numFmt numFmtId="${ids[at]}" formatCode="${escapeXml(code)}"/>` : "",
  );
  const styles = ids.map((id) => `<xf numFmtId="${id}"/>`);
  const tabs = names.map((name, at) => `<sheet name="${escapeXml(name)}" sheetId="${at + 1}" r:id="s${at}"/>`);
  const texts = [...strings.keys()].map((text) => `<si><t xml:space="preserve">${escapeText(text)}</t></si>`);
  return {
    ...parts,
    "[Content_Types].xml": CONTENT_TYPES,
    "_rels/.rels": relationships([["w", "officeDocument", "xl/workbook.xml"]]),
    "xl/workbook.xml": `<workbook ${MAIN} xmlns:r="${RELATIONSHIPS}">${properties}<sheets>${tabs.join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relationships([
      ...names.map((_, at) => [`s${at}`, "worksheet", `worksheets/sheet${at}.xml`]),
      ["t", "sharedStrings", "sharedStrings.xml"],
      ["f", "styles", "styles.xml"],
    ]),
    "xl/sharedStrings.xml": `<sst ${MAIN}>${texts.join("")}</sst>`,
    "xl/styles.xml": `<styleSheet ${MAIN}><numFmts>${codes.join("")}</numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs>${styles.join("")}</cellXfs></styleSheet>`,
  };
}

export const makeWorkbook = (sheets, options) => makeZip(workbookParts(sheets, options));
