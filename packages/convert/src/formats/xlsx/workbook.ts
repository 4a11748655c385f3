// Opens a workbook: a zip of XML parts, which refer to each other through files of relationships.
import { posix } from "node:path";
import type { Limits } from "#contract";
import type { RangeReader } from "../../conversion.ts";
import { FileError } from "../../errors.ts";
import { Zip } from "../../input/zip.ts";
import type { ZipEntry } from "../../input/zip-directory.ts";
import type { Epoch } from "./dates.ts";
import { EmptyElements } from "./empty-elements.ts";
import { type NumberFormat, readStyles } from "./number-formats.ts";
import { SharedStrings } from "./shared-strings.ts";
import { damagedWorkbook, isTrue, readXml, unescapeText, workbookLimit } from "./xml.ts";

/** For the parts that are held in memory: the list of sheets, the relationships and the styles. */
const MAX_INDEX_BYTES = 50_000_000;
const MAX_STRINGS_BYTES = 500_000_000;
const MAX_SHEETS = 1000;
const COMPOUND_FILE_HEX = "d0cf11e0";
/** A compound file lists its streams at either end. */
const COMPOUND_SEARCH_BYTES = 1024 * 1024;
const SAVE_AS = "Save it as an Excel workbook (.xlsx).";

export interface Workbook {
  /** The size of its file. */
  readonly size: number;
  /** In the order of their tabs, without those that hold only a chart. */
  readonly sheets: readonly Sheet[];
  readonly epoch: Epoch;
  /** Whether its writer asks for every formula to be calculated again, as those do that cannot calculate. */
  readonly isUncalculated: boolean;
  readonly strings: SharedStrings;
  readonly emptyElements: EmptyElements;
  readonly formatOf: (style: number) => NumberFormat | undefined;
}

export interface Sheet {
  readonly name: string;
  readonly isHidden: boolean;
  /** Streams its XML, any number of times. */
  read(): AsyncIterable<Uint8Array>;
}

interface Relationship {
  /** The last word of its URL, which Strict and Transitional OOXML share. */
  readonly type: string;
  readonly path: string;
}

/** The workbook can be read until `use` ends. */
export async function withWorkbook<T>(
  file: RangeReader,
  { limits, scratch }: { readonly limits: Limits; readonly scratch: string },
  use: (workbook: Workbook) => Promise<T>,
): Promise<T> {
  await checkIsZip(file);
  const parts = new Parts(await Zip.open(file, limits));
  const main = pathOf(await parts.readRelationships(""), "officeDocument");
  if (main === undefined || main.endsWith(".bin")) {
    const other = main ? "a binary workbook (.xlsb)" : parts.has("content.xml") ? "OpenDocument (.ods)" : "another zip";
    throw new FileError("bad_workbook", `The file is not an .xlsx workbook, but ${other}.`, { detail: SAVE_AS });
  }
  const related = await parts.readRelationships(main);
  const description = await describeWorkbook(parts, main, related);
  const [stylesPath, stringsPath] = [pathOf(related, "styles"), pathOf(related, "sharedStrings")];
  const formatOf = await readStyles(parts.has(stylesPath) ? parts.readIndex(stylesPath) : undefined);
  const emptyElements = new EmptyElements(file.size);
  const strings = new SharedStrings(scratch);
  try {
    if (parts.has(stringsPath))
      await strings.load(
        parts.read(stringsPath, MAX_STRINGS_BYTES, "too large a table of shared strings"),
        emptyElements,
      );
    return await use({ ...description, size: file.size, formatOf, strings, emptyElements });
  } finally {
    strings.close();
  }
}

async function checkIsZip({ read, size }: RangeReader): Promise<void> {
  const head = Buffer.from(await read(0, COMPOUND_SEARCH_BYTES));
  if (head.toString("latin1", 0, 2) === "PK") return;
  if (head.toString("hex", 0, 4) !== COMPOUND_FILE_HEX) {
    const detail = `It may be CSV, HTML or XML under a workbook's name. ${SAVE_AS}`;
    throw new FileError("bad_workbook", "The file is not an .xlsx workbook, which is a zip.", { detail });
  }
  const tail = Buffer.from(await read(Math.max(0, size - COMPOUND_SEARCH_BYTES), size));
  if ([head, tail].some((bytes) => bytes.includes(Buffer.from("EncryptedPackage", "utf16le"))))
    throw new FileError("bad_compression", "The workbook is encrypted.", { detail: "Ask for it without a password." });
  throw new FileError("bad_workbook", "The file is an old .xls workbook, which is not read.", { detail: SAVE_AS });
}

function pathOf(related: ReadonlyMap<string, Relationship>, wanted: string): string | undefined {
  return related.values().find(({ type }) => type === wanted)?.path;
}

async function describeWorkbook(
  parts: Parts,
  main: string,
  related: ReadonlyMap<string, Relationship>,
): Promise<Pick<Workbook, "sheets" | "epoch" | "isUncalculated">> {
  const sheets = new Map<string, Sheet>();
  let [is1904, isFromCalc, isUncalculated] = [false, false, false];
  await readXml(parts.readIndex(main), {
    open(element, parent, attributes) {
      if (parent === undefined && element !== "workbook")
        throw new FileError("bad_workbook", "The file is not a workbook, but another kind of Office document.");
      if (parent === "workbook") {
        if (element === "workbookPr") is1904 = isTrue(attributes["date1904"]);
        else if (element === "fileVersion") isFromCalc = attributes["appName"] === "Calc";
        else if (element === "calcPr") isUncalculated = isTrue(attributes["fullCalcOnLoad"]);
      }
      if (element !== "sheet" || parent !== "sheets") return;
      const id = Object.entries(attributes).find(([key]) => key.endsWith(":id"))?.[1];
      // An old macro module is listed as a sheet with no part.
      if (id === "") return;
      const { type, path } = related.get(id ?? "") ?? {};
      if (path === undefined || sheets.has(path)) throw damagedWorkbook("a sheet has no part of its own");
      if (type !== "worksheet") return;
      const { name = "", state = "visible" } = attributes;
      sheets.set(path, { name: unescapeText(name), isHidden: state !== "visible", read: () => parts.read(path) });
      if (sheets.size > MAX_SHEETS) throw workbookLimit("too many sheets", MAX_SHEETS, "sheets");
    },
  });
  if (sheets.size === 0) throw new FileError("bad_workbook", "The workbook has no sheet of cells.");
  return { sheets: [...sheets.values()], epoch: is1904 ? "1904" : isFromCalc ? "1899" : "1900", isUncalculated };
}

/** A workbook's parts, by their paths. Those match in any letter case. */
class Parts {
  readonly #zip: Zip;
  readonly #entries: ReadonlyMap<string, ZipEntry>;

  constructor(zip: Zip) {
    this.#zip = zip;
    this.#entries = new Map(zip.entries.map((entry) => [normalizePath(entry.name), entry]));
    if (this.#entries.size < zip.entries.length) throw damagedWorkbook("two of its parts have the same name");
  }

  has(path: string | undefined): path is string {
    return path !== undefined && this.#entries.has(path);
  }

  read(path: string, maxBytes = Infinity, tooLarge = ""): AsyncIterable<Uint8Array> {
    const entry = this.#entries.get(path);
    if (!entry) throw damagedWorkbook("one of its parts is missing");
    if (entry.size > maxBytes) throw workbookLimit(tooLarge, maxBytes, "bytes");
    return this.#zip.read(entry);
  }

  readIndex(path: string): AsyncIterable<Uint8Array> {
    return this.read(path, MAX_INDEX_BYTES, "too large a list of styles, names or parts");
  }

  /** Returns the parts that `source` refers to, by id. The source `""` is the package itself. */
  async readRelationships(source: string): Promise<Map<string, Relationship>> {
    const { dir, base } = posix.parse(source);
    const listPath = posix.join(dir, "_rels", `${base}.rels`);
    const related = new Map<string, Relationship>();
    if (!this.has(listPath)) return related;
    await readXml(this.readIndex(listPath), {
      open(_name, _parent, { Id: id, Type: url = "", Target: target = "" }) {
        const path = normalizePath(/^[/\\]/.test(target) ? target : `${dir}/${target}`);
        if (id !== undefined) related.set(id, { type: url.slice(url.lastIndexOf("/") + 1), path });
      },
    });
    return related;
  }
}

function normalizePath(path: string): string {
  return posix.join("/", path.replaceAll("\\", "/").replaceAll("%20", " ")).slice(1).toLowerCase();
}
