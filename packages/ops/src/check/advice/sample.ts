// A source that is too large to convert many times, or that is gone, is stood in for by a file of some of its bad records.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isBatched } from "#contract";
import type { FileLayout, RecordProblem } from "#convert";
import { type Reject, writeRejects } from "#convert/rejects";
import { openStore } from "#store";
import type { Subject } from "./trials.ts";

/** The marks of a file of rejects must name a load, which nothing here looks up. */
const NO_LOAD = "0".repeat(64);

/** Lends `use` a source that holds the records of these problems, which are all from one file. */
export function withSample<T>(
  subject: Subject,
  problems: readonly RecordProblem[],
  { tables, layout }: FileLayout,
  use: (sample: Subject) => Promise<T>,
): Promise<T> {
  const { runner, spec } = subject;
  const { contract } = spec.contractFile;
  async function* rejects(): AsyncGenerator<Reject> {
    const records = new Map(problems.map((problem) => [problem.record, problem]));
    for (const { record, line, raw } of records.values()) yield { table: tables[0]!, record, line, raw, problems: [] };
  }
  return runner.scratch.use(async (location) => {
    const name = `sample.${layout!.format}`;
    await writeFile(join(location, name), writeRejects(rejects(), layout!, contract, { load: NO_LOAD, isFix: false }));
    const object = (await (await openStore(location)).stat(name))!;
    const table = isBatched(contract) && tables[0];
    const files = [{ name, location, s3: undefined, object, ...(table && { table }) }];
    return use({ ...subject, spec: { ...spec, files, fix: { load: NO_LOAD } } });
  });
}
