// A workbook is read by writing one of its sheets as CSV, and giving that to the CSV reader.
import { allPlaces, type Column } from "#contract";
import { FileError } from "../../errors.ts";
import { limitsWithin } from "../../input/payload.ts";
import { withSpooled } from "../../input/spool.ts";
import type { FoundHeader } from "../csv/find-header.ts";
import { csvFormat } from "../csv/format.ts";
import { rejectsTemplate } from "../csv/rejects-template.ts";
import { SHEET_DIALECT, type SheetLayout } from "../csv/sheet-dialect.ts";
import type { InputFormat, ReadContext } from "../format.ts";
import { chooseSheet } from "./choose-sheet.ts";
import { measureSheet, readSheetText } from "./sheet-text.ts";
import { withWorkbook, type Workbook } from "./workbook.ts";

export const xlsxFormat: InputFormat = { read: readWorkbook, rejectsTemplate };

function readWorkbook(context: ReadContext): Promise<void> {
  const { contract, payload, scratch } = context;
  const limits = limitsWithin(context.file, contract.limits);
  const asText: ReadContext = {
    ...context,
    contract: { ...contract, limits, encoding: "utf-8", csv: { ...contract.csv, ...SHEET_DIALECT } },
  };
  return withSpooled(payload, scratch, (file) => {
    if (file.size === 0) return readNothing(asText);
    return withWorkbook(file, { limits, scratch }, (workbook) => readSheet(workbook, asText));
  });
}

async function readSheet(workbook: Workbook, context: ReadContext): Promise<void> {
  const { limits, unknownFields, csv } = context.contract;
  const chosen = await chooseSheet(workbook, context);
  if (chosen === null) return readNothing(context);
  const { sheet, found } = chosen;
  // A note beside the table can be kept only under a header that reaches as far.
  const keepsNotes = unknownFields === "keep" && csv.header === "find";
  const width = keepsNotes ? (await measureSheet(workbook, sheet)).width : found.header.names.length;
  const plan = { width, columns: columnsByPosition(found, context), headerRow: found.span?.line ?? 0 };
  const payload = readSheetText(workbook, sheet, plan, limits);
  const setLayout: ReadContext["setLayout"] = (layout) =>
    context.setLayout({ ...layout, sheet: sheet.name } as SheetLayout);
  await csvFormat.read({ ...context, payload, setLayout }).catch((error: unknown) => {
    const isAboutRows = error instanceof FileError && (error.code === "bad_header" || error.code === "bad_footer");
    throw isAboutRows ? error.inSheet(sheet.name) : error;
  });
}

/** Reads a workbook with no rows as an empty CSV file, so that `allow_empty` decides whether it loads. */
function readNothing(context: ReadContext): Promise<void> {
  return csvFormat.read({ ...context, payload: (async function* () {})() });
}

function columnsByPosition({ header }: FoundHeader, { recorder }: ReadContext): Column[][] {
  const columns = header.names.map((): Column[] => []);
  const table = recorder.tables[0]!.spec;
  for (const column of table.columns) {
    for (const path of allPlaces(table, column)) {
      const location = header.locate(path, false);
      if (location && !location.embeddedKeys) columns[location.cell]!.push(column);
    }
  }
  return columns;
}
