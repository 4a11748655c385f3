import { finished } from "node:stream/promises";
import { CsvError, type Options, Parser } from "csv-parse";
import { DraftError, type Sample } from "../sample.ts";

/** How cells are quoted, as the contract's `csv.quote` and `csv.escape`. */
export type Quoting = { readonly quote?: ""; readonly escape?: "\\" };

const MAX_ROW_LENGTH = 16_000_000;

export function parserOptions(delimiter: string, { quote, escape }: Quoting): Options {
  return {
    delimiter,
    quote: quote === "" ? null : '"',
    escape: escape ?? '"',
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_quotes: true,
    relax_column_count: true,
    trim: true,
  };
}

export class QuoteError extends DraftError {
  constructor(sample: Sample, cause: string) {
    super(sample, `${cause} No later row can be trusted, so fix the file: write a quote in a quoted cell as "".`);
  }
}

/** Calls `onRow` with each row and the line that it starts on. The text starts on `firstLine`. */
export async function readRows(
  sample: Sample,
  text: AsyncIterable<string>,
  options: Options,
  firstLine: number,
  onRow: (cells: string[], line: number) => void,
): Promise<void> {
  const parser = new Parser(options);
  const rows: string[][] = [];
  const ended = finished(parser.on("data", (cells: string[]) => rows.push(cells))).catch((error: unknown) => error);
  let line = firstLine;
  let lengthSinceLastRow = 0;
  const drain = (): void => {
    for (const cells of rows.splice(0)) {
      onRow(cells, line++);
      for (const cell of cells) if (cell.includes("\n") || cell.includes("\r")) line += cell.match(/\r\n?|\n/g)!.length;
      lengthSinceLastRow = 0;
    }
  };
  try {
    for await (const piece of text) {
      if (await new Promise((resolve) => parser.write(piece, resolve))) break;
      lengthSinceLastRow += piece.length;
      drain();
      if (lengthSinceLastRow > MAX_ROW_LENGTH) {
        throw new DraftError(sample, `The row at line ${line} is over 16 MB long. Does one of its quotes never close?`);
      }
    }
    if (!parser.destroyed) parser.end();
    const error = await ended;
    drain();
    if (error instanceof CsvError) throw new QuoteError(sample, `A quote in the row at line ${line} is out of place.`);
    if (error) throw error;
  } finally {
    parser.destroy();
  }
}

/** Counts the cells up to and including the last one that is not empty. */
export function filledWidth(cells: readonly string[]): number {
  return cells.findLastIndex((cell) => cell !== "" && cell !== "\x1a") + 1;
}
