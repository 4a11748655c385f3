// Finds the sheet to read, by its name or by its header.
import { REASONS_FIELD } from "#contract";
import { FileError } from "../../errors.ts";
import { findHeader, type FoundHeader, HeaderNotFound } from "../csv/find-header.ts";
import type { ReadContext } from "../format.ts";
import { scanText } from "../read-text.ts";
import { readSheetText } from "./sheet-text.ts";
import type { Sheet, Workbook } from "./workbook.ts";

const PROBE_BYTES = 4096;
const MAX_NAMES_SHOWN = 20;

/** What the top of a sheet holds. An empty one has neither a header nor an error. */
interface Probe {
  readonly sheet: Sheet;
  readonly found?: FoundHeader;
  readonly error?: FileError;
}

/** `context` has the dialect of a sheet's text. Returns null if there is nothing in any sheet that could be read. */
export async function chooseSheet(
  workbook: Workbook,
  context: ReadContext,
): Promise<{ sheet: Sheet; found: FoundHeader } | null> {
  const probes: Probe[] = [];
  for (const sheet of sheetsToTry(workbook, context.contract.xlsx.sheet))
    probes.push(await probe(workbook, sheet, context));
  // A header that breaks a rule still counts, or else its records would be passed over for those of another sheet.
  const fitting = probes.filter(({ found, error }) => found ?? (error && !(error instanceof HeaderNotFound)));
  if (fitting.length > 1) {
    const summary = `More than one sheet has the header: ${listNames(fitting.map(({ sheet }) => sheet))}.`;
    throw new FileError("bad_header", summary, { detail: "Name one in xlsx.sheet.", option: "xlsx.sheet" });
  }
  const [{ sheet, found, error } = {}] = fitting;
  if (error) throw error.inSheet(sheet!.name);
  if (found && found.header.reasonsCell >= 0) {
    const summary = `The workbook has the column ${REASONS_FIELD}, and fixed rejects are read only as CSV.`;
    throw new FileError("bad_rejects", summary, { detail: "Save it as CSV in UTF-8.", field: REASONS_FIELD });
  }
  if (found) return { sheet: sheet!, found };
  const misses = probes.filter((one): one is Probe & { error: HeaderNotFound } => one.error !== undefined);
  const [closest] = misses.toSorted((a, b) => b.error.foundFields - a.error.foundFields);
  if (closest) throw noHeader(closest, misses, context);
  return null;
}

function sheetsToTry({ sheets }: Workbook, wanted: string | null): readonly Sheet[] {
  if (wanted === null) return sheets;
  // Excel tells sheets apart in no letter case, and a tab does not show the spaces around its name.
  const plain = (name: string): string => name.normalize().trim().toLowerCase();
  const exact = sheets.filter(({ name }) => name === wanted);
  const named = exact.length > 0 ? exact : sheets.filter(({ name }) => plain(name) === plain(wanted));
  if (named.length > 0) return named;
  const summary = `The workbook has no sheet named ${JSON.stringify(wanted)}, only ${listNames(sheets)}.`;
  throw new FileError("bad_header", summary, { detail: "Check xlsx.sheet.", option: "xlsx.sheet" });
}

async function probe(workbook: Workbook, sheet: Sheet, context: ReadContext): Promise<Probe> {
  const { contract, bounds } = context;
  const payload = readSheetText(workbook, sheet, { width: 0 }, contract.limits);
  const top = { payload, contract: { ...contract, allowEmpty: true }, bounds: { ...bounds, scanBytes: PROBE_BYTES } };
  let found: FoundHeader | undefined;
  const steps = scanText({ ...context, ...top }, (text) => ({
    endlessRecordHint: "",
    scan: () => void (found ??= findHeader(text, text.window.wholeLinesEnd()) ?? undefined),
  }));
  try {
    for await (const _ of steps) if (found) break;
    return { sheet, found };
  } catch (error) {
    if (error instanceof FileError && error.code === "bad_header") return { sheet, error };
    throw error;
  }
}

function noHeader(closest: Probe & { error: HeaderNotFound }, all: readonly Probe[], context: ReadContext): FileError {
  const { sheet, error } = closest;
  const { field, option } = error.toProblem();
  if (error.foundFields > 0 || option === "csv.header") return error.inSheet(sheet.name);
  const { headerLine } = context.contract.csv;
  const where = headerLine === null ? "near the top" : `at row ${headerLine}`;
  const sheets = listNames(all.map((one) => one.sheet));
  const detail = "Set csv.header_line for a header on another row, or csv.header: none for a sheet with no header.";
  const summary = `No header ${where} of ${sheets} holds any of the contract's columns.`;
  return new FileError("bad_header", summary, { detail, field, option: "csv.header_line", sheet: sheet.name });
}

function listNames(sheets: readonly Sheet[]): string {
  const names = sheets.map(({ name, isHidden }) => JSON.stringify(name.slice(0, 100)) + (isHidden ? " (hidden)" : ""));
  return names.slice(0, MAX_NAMES_SHOWN).join(", ") + (names.length > MAX_NAMES_SHOWN ? ", …" : "");
}
