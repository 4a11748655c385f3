// What a spare thread does for a file that another thread is reading.
import { join } from "node:path";
import { KeyConstraints } from "../checks/keys.ts";
import { Tally } from "../checks/tally.ts";
import { TextFeeder } from "../formats/feeder.ts";
import type { ReadContext } from "../formats/format.ts";
import { LINE_SCANNERS } from "../formats/registry.ts";
import { TextWindow } from "../formats/text.ts";
import { noteGarbage } from "../garbage.ts";
import { AuditWriter } from "../output/audit.ts";
import { OutputTable } from "../output/table.ts";
import { Recorder } from "../records/recorder.ts";
import { SegmentReader } from "./reader.ts";
import type { Segment, SegmentedFile, SegmentResult } from "./segment.ts";

/** Converts segments of any files, one at a time. It keeps the latest file's reader, since more of it tend to follow. */
export class SegmentConverter {
  #latest: { readonly id: string; readonly reader: SegmentReader } | null = null;

  async convert(file: SegmentedFile, segment: Segment): Promise<SegmentResult | null> {
    const reader = this.#latest?.id === file.id ? this.#latest.reader : await openReader(file, segment);
    // A reader that throws is left in the middle of a segment, and must not be used again.
    this.#latest = null;
    const result = await reader.convert(segment);
    // Under Snappy or gzip, each compressed page has left a buffer behind.
    noteGarbage(file.bounds.segmentBytes);
    this.#latest = { id: file.id, reader };
    return result;
  }

  /** Frees the latest file's buffers. */
  clear(): void {
    this.#latest = null;
  }
}

/** Builds a reader like that of the file's own thread. All its rows go to segments' memory, so it creates no file. */
async function openReader(segmented: SegmentedFile, segment: Segment): Promise<SegmentReader> {
  const { contract, bounds, scratch, captures } = segmented;
  const tables: OutputTable[] = [];
  for (const spec of contract.tables.filter(({ name }) => segmented.tables.includes(name))) {
    const parent = tables.find((table) => table.spec.name === spec.nested?.parent);
    tables.push(new OutputTable(spec, parent ?? null, segmented));
  }
  const file = {
    name: segmented.name,
    member: segmented.member,
    open: () => Promise.reject(new Error("A spare thread opens no file")),
  };
  const shared = { file, contract, bounds, tally: new Tally(contract, segmented.maxBad, false) };
  const audit = new AuditWriter(join(scratch, "_audit.parquet"), segmented);
  const constraints = new KeyConstraints(contract, scratch, bounds.keyBytes).forFile(tables);
  const recorder = new Recorder(tables, { ...shared, audit, constraints, marks: null });
  const payload: ReadContext["payload"] = (async function* () {})();
  const context = { ...shared, payload, scratch, captures, recorder, setLayout() {}, window: new TextWindow() };
  const feeder = new TextFeeder(context, new LINE_SCANNERS[segmented.format]!(context));
  const reader = new SegmentReader(feeder);
  await reader.readApart({ ...segment, offset: 0, violations: [] }, () => feeder.push(Buffer.from(segmented.head)));
  return reader;
}
