// Surveys workbooks. One sheet of each is written to scratch as CSV, and surveyed as that.
import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DEFAULT_LIMITS, formatBySuffix } from "#contract";
import { type SheetPreview, withSheets } from "#convert/sampling";
import { asDraftError, DraftError, makeScratch, type Sample } from "../sample.ts";
import { quoteExample, shortList } from "../yaml-text.ts";
import { type SheetChoice, type Survey, surveySamples } from "./survey.ts";

const AS_CSV = { encoding: "utf-8", delimiter: ",", quoting: {}, backslashes: "text", json: {}, notJson: [] } as const;

/** Throws a DraftError if only some of them are. */
export function areWorkbooks(samples: readonly Sample[]): boolean {
  const others = samples.filter(({ name }) => formatBySuffix(name) !== "xlsx");
  if (others.length === 0 || others.length === samples.length) return others.length === 0;
  throw new DraftError(others[0]!, "It is not a workbook, but another sample is. Draft them separately.");
}

export async function surveyWorkbooks(
  samples: readonly Sample[],
  { sheet: given, noHeader }: { readonly sheet?: string | undefined; readonly noHeader?: boolean | undefined },
): Promise<Survey> {
  await using scratch = await makeScratch();
  const texts: Sample[] = [];
  let first: SheetChoice | undefined;
  for (const sample of samples) {
    const path = join(scratch.path, `${texts.length}.csv`);
    const save = (sheets: SheetPreview[]): Promise<SheetChoice> => saveSheet(sample, sheets, path, given, first?.name);
    const choice = await withSheets(sample, DEFAULT_LIMITS, save).catch((error: unknown) => {
      throw asDraftError(sample, error);
    });
    first ??= choice;
    const name = `${sample.name} (sheet ${quoteExample(choice.name)})`;
    texts.push({ name, open: () => Promise.resolve({ bytes: createReadStream(path) }) });
  }
  return { ...(await surveySamples(texts, { ...AS_CSV, noHeader })), format: "xlsx", sheet: first };
}

/** Takes the `given` sheet, or else the `earlier` samples' sheet, or else the visible one with the most values. */
async function saveSheet(
  sample: Sample,
  sheets: readonly SheetPreview[],
  path: string,
  given: string | undefined,
  earlier: string | undefined,
): Promise<SheetChoice> {
  const measured = [];
  for (const sheet of sheets) measured.push({ ...sheet, ...(await sheet.measure()) });
  const named = measured.find(({ name }) => name.trim().toLowerCase() === (given ?? earlier)?.trim().toLowerCase());
  if (given !== undefined && !named) {
    const names = shortList(sheets.map(({ name }) => quoteExample(name)));
    throw new DraftError(sample, `It has no sheet named ${quoteExample(given)}, only ${names}.`);
  }
  const filled = measured.filter(({ cells }) => cells > 0);
  const [largest = measured[0]!] = filled.toSorted((a, b) => +a.isHidden - +b.isHidden || b.cells - a.cells);
  const chosen = named ?? largest;
  // A survey takes this error for a missing value, so that no other one makes a string of a column of numbers.
  await writeFile(path, chosen.read(chosen.width, "#N/A"));
  const others = filled.filter((sheet) => sheet !== chosen).map(({ name }) => name);
  return { name: chosen.name, isGiven: given !== undefined, others };
}
