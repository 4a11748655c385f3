/**
 * Turns a Parquet file into lines of JSON, one for each row. The JSON reader takes them to their columns, so paths,
 * rules, `_extra`, the audit and the fast path are the same for both formats.
 */
import type { Limits } from "#contract";
import { Byte } from "../../bytes.ts";
import type { MemoryBounds } from "../../conversion.ts";
import { recordTooLong } from "../../errors.ts";
import { checkPayloadSize } from "../../input/payload.ts";
import type { SpooledFile } from "../../input/spool.ts";
import { fieldWriter, type RowStyle } from "./assemble.ts";
import { LeafCursor, outOfStep } from "./cursor.ts";
import { type Footer, readFooter } from "./footer.ts";
import { JsonText } from "./json-text.ts";
import { readPages } from "./pages.ts";
import { damaged, decoding } from "./refusals.ts";
import { type Leaf, leavesOf, parseSchema, type Struct } from "./schema.ts";
import { PageSpill } from "./spill.ts";
import { valueWriter } from "./value-text.ts";

/** A run of a few bytes can stand for billions of values, so each counts as this much towards the size limits. */
const VALUE_BYTES = 8;
const MAX_SPILLED_PAGE_BYTES = 128 * 1024;

export class ParquetFile {
  readonly root: Struct;
  readonly #leaves: readonly Leaf[];
  readonly #file: SpooledFile;
  readonly #footer: Footer;
  readonly #limits: Limits;

  /** Throws a `FileError` if the footer is damaged, or shows that the file exceeds a limit. */
  constructor(file: SpooledFile, limits: Limits) {
    this.#file = file;
    this.#limits = limits;
    this.#footer = readFooter(file);
    this.root = decoding("its schema", () => parseSchema(this.#footer.schema, limits));
    this.#leaves = leavesOf(this.root);
    let [rows, values] = [0, 0];
    for (const group of this.#footer.rowGroups()) {
      if (group.chunks.length !== this.#leaves.length) throw damaged("a row group does not have the schema's columns");
      rows += group.rows;
      for (const { entries } of group.chunks) values += Math.max(entries, group.rows);
    }
    if (rows !== this.#footer.rows) throw damaged("its row groups do not add up to its number of rows");
    if (rows > 0 && this.#leaves.length === 0) throw damaged("it has rows, but no columns");
    checkPayloadSize(VALUE_BYTES * values, file.size, limits);
  }

  /** Yields whole lines, about `scanBytes` at a time. A chunk is overwritten when the next is asked for. */
  *lines(
    root: Struct,
    style: RowStyle,
    scratch: string,
    bounds: Pick<MemoryBounds, "scanBytes" | "rowGroupBytes">,
  ): Generator<Buffer> {
    const [file, leaves] = [this.#file, this.#leaves];
    const { recordBytes } = this.#limits;
    const room = 4 * bounds.rowGroupBytes;
    const spilledPageBytes = Math.min(MAX_SPILLED_PAGE_BYTES, Math.ceil(room / 4 / leaves.length));
    const spill = new PageSpill(scratch, spilledPageBytes, this.#sizeCounter());
    const memory = { room, spill };
    const cursors = leaves.map((leaf) => new LeafCursor(leaf, valueWriter(leaf, !style.jsonAsText.has(leaf)), memory));
    const writeRow = fieldWriter(root, cursors, style);
    const countPageBytes = this.#sizeCounter();
    let [line, rowStart] = [0, 0];
    const out = new JsonText(2 * bounds.scanBytes, (length) => {
      if (length - rowStart > recordBytes) throw recordTooLong(line, recordBytes);
    });
    /** Returns how many of the rows are left. */
    const writeRows = (rows: number): number => {
      let left = rows;
      for (out.length = 0; left > 0 && out.length < bounds.scanBytes; left--) {
        [line, rowStart] = [line + 1, out.length];
        writeRow(out, 0);
        out.byte(Byte.Lf);
      }
      if (left === 0 && cursors.some(({ definition }) => definition >= 0)) throw outOfStep();
      const written = cursors.reduce((sum, { writtenBytes }) => sum + writtenBytes, 0);
      checkPayloadSize(written, file.size, this.#limits);
      return left;
    };
    try {
      for (const { rows, chunks } of this.#footer.rowGroups()) {
        spill.clear();
        for (const leaf of leaves)
          cursors[leaf.index]!.open(readPages(file, chunks[leaf.index]!, leaf, countPageBytes));
        let left = rows;
        do {
          left = decoding("a page", () => writeRows(left));
          yield out.bytes.subarray(0, out.length);
        } while (left > 0);
      }
    } finally {
      spill.close();
    }
  }

  /** Returns a function that adds up sizes, and throws once their sum exceeds a limit. */
  #sizeCounter(): (bytes: number) => void {
    let total = 0;
    return (bytes) => checkPayloadSize((total += bytes), this.#file.size, this.#limits);
  }
}
