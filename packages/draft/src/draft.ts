// Drafts a contract in three steps: survey the samples, plan the tables, and verify the plan. A draft must load every
// record of its samples, so verification converts them for real, and compares the loaded count with the survey's.
import { isZipName } from "#contract";
import { DraftError, readHead, type Sample } from "./sample.ts";
import { cellKind } from "./survey/cell-kinds.ts";
import { judgeBackslashes } from "./survey/csv-escapes.ts";
import { FoldedRowsError, type Quoting, QuoteError } from "./survey/csv-rows.ts";
import { areParquet, surveyParquet } from "./survey/parquet.ts";
import { isCsv, type Survey, surveySamples } from "./survey/survey.ts";
import { areWorkbooks, surveyWorkbooks } from "./survey/workbook.ts";
import { type Draft, type PlannedDraft, verifiedDraft } from "./verify.ts";
import { shortList } from "./yaml-text.ts";
import { draftFromZips } from "./zip.ts";

export interface DraftOptions {
  readonly dataset: string;
  /** A WHATWG name, as `TextDecoder` reports it. */
  readonly encoding: string;
  /** The delimiter of CSV samples, if it is not to be detected. */
  readonly delimiter?: string | undefined;
  /** Whether the first row of a CSV sample is a record, whatever it looks like. */
  readonly noHeader?: boolean | undefined;
  /** The sheet to read in a workbook, if it is not to be chosen. */
  readonly sheet?: string | undefined;
}

/** Throws a DraftError if no contract can load a sample as it is. */
export function draftContract(samples: readonly Sample[], options: DraftOptions): Promise<Draft> {
  if (!samples.some(({ name }) => isZipName(name))) return draftFromFiles(samples, options);
  return draftFromZips(samples, options.dataset, (members, dataset) =>
    draftFromFiles(members, { ...options, dataset }),
  );
}

async function draftFromFiles(samples: readonly Sample[], options: DraftOptions): Promise<PlannedDraft> {
  if (await areParquet(samples)) return verifiedDraft(await surveyParquet(samples), samples, options.dataset);

  async function draftFrom(survey: Survey): Promise<PlannedDraft> {
    const draft = await verifiedDraft(survey, samples, options.dataset);
    if (draft.counts.loaded === survey.record.count) return draft;
    throw new DraftError(
      { name: shortList(samples.map(({ name }) => name)) },
      `A draft would load ${draft.counts.loaded} records, but there seem to be ${survey.record.count}. Look for stray quotes, and for rows that look like a header, a comment or a footnote.`,
    );
  }

  if (areWorkbooks(samples)) return draftFrom(await surveyWorkbooks(samples, options));
  const head = await readHead(samples[0]!, options.encoding);
  const backslashes = isCsv(samples[0]!, head, options) ? await judgeBackslashes(samples, options.encoding) : "text";

  async function draftWith(quoting: Quoting, foldedLine?: number): Promise<PlannedDraft> {
    const survey = await surveySamples(samples, {
      ...options,
      quoting,
      foldedLine,
      backslashes,
      json: {},
      notJson: [],
    });
    return draftFrom(survey);
  }

  // Files between tabs, bars or control characters often never quote, and a dump of that kind has no need to.
  const mayNeverQuote = /^[^"\n]*[|\p{Cc}](?<![\r\n])[^"\n]*\n/u.test(head);
  const dump: Quoting = { escapes: "backslash", ...((mayNeverQuote || hasBareTexts(head)) && { quote: "" }) };
  try {
    return await draftWith(backslashes === "escapes" ? dump : {});
  } catch (error) {
    if (!(error instanceof DraftError)) throw error;
    if (error instanceof FoldedRowsError) {
      const quotesOtherCells = /(?:^|[\t|])"[^"\t|\r\n]*"(?:[\t|]|$)/m.test(head);
      const withQuotes = (line?: number): Promise<PlannedDraft> => draftWith({ quote: '"' }, line);
      if (quotesOtherCells) return withQuotes(error.line);
      return draftWith({ quote: "" }, error.line).catch((other: unknown) =>
        other instanceof DraftError ? withQuotes() : Promise.reject(other),
      );
    }
    // These valid dialects look damaged to an RFC 4180 parser.
    const others: (Quoting | false)[] = [
      head.includes('\\"') && { escape: "\\" },
      error instanceof QuoteError && mayNeverQuote && { quote: "" },
      backslashes === "possible" && dump,
      backslashes === "escapes" && dump.quote === "" && { escapes: "backslash" },
    ];
    for (const quoting of others.filter((other) => other !== false)) {
      try {
        return await draftWith(quoting);
      } catch (otherError) {
        if (!(otherError instanceof DraftError)) throw otherError;
      }
    }
    throw error;
  }
}

/** A dump that quotes does so for every text, or at least doubles the quotes inside them. */
function hasBareTexts(head: string): boolean {
  const cells = head.includes("\t") && !head.includes('""') ? head.split(/[\t\r\n]/, 10_000) : [];
  const body = cells.slice(head.split("\n", 1)[0]!.split("\t").length);
  return body.some((cell) => cellKind(cell) === "text" && !cell.includes('"'));
}
