/** In a dataset of batches, each file of fixed rejects is a source by itself, and parents must load before children. */
import { isBatched } from "#contract";
import { discover } from "#discover";
import { type Source, type SourceFile, sourceOf } from "#ledger";
import type { Attempt } from "./context.ts";
import { inputFiles } from "./copies.ts";
import { readOwner } from "./fixes.ts";

interface MarkedFile {
  readonly source: Source;
  readonly load: string;
  /** Its table's place in the contract, where parents come first. */
  readonly tableIndex: number;
}

/**
 * Finds the fixes that must load `first`. If the job is a batch that holds fixes under its files' own names, the last of
 * those is loaded `instead` of it.
 */
export async function findFixesToLoadFirst(
  attempt: Attempt,
): Promise<{ first: Source[]; instead?: Source } | undefined> {
  const { dataset, job, signal } = attempt;
  const { contract } = await dataset.ledger.contracts.read(job.version, job.revision, attempt);
  if (!isBatched(contract) || attempt.copies || job.claim) return undefined;
  async function findMarked(files: readonly SourceFile[]): Promise<MarkedFile[]> {
    const marked: MarkedFile[] = [];
    for (const { table: _table, ...file } of files) {
      const source = sourceOf(dataset.name, file.key, [file]);
      const owner = await readOwner(attempt, contract, inputFiles(dataset, source)[0]!);
      if (owner)
        marked.push({
          source,
          load: owner.load,
          tableIndex: contract.tables.findIndex(({ name }) => name === owner.table),
        });
    }
    return marked.sort((a, b) => a.tableIndex - b.tableIndex);
  }

  const own = await findMarked(job.source.files);
  const last = own.at(-1);
  if (!last) return undefined;
  if (job.source.files[0]!.table !== undefined)
    return { first: own.slice(0, -1).map(({ source }) => source), instead: last.source };
  if (contract.tables[last.tableIndex]?.references.length === 0) return undefined;

  // The fixes of its parents may have been dropped beside it, under any names.
  const others: SourceFile[] = [];
  for await (const { job: other } of discover(dataset, { signal }))
    if (other.unlessFix) others.push(...other.source.files);
  const parents = (await findMarked(others)).filter(
    ({ load, tableIndex }) => load === last.load && tableIndex < last.tableIndex,
  );
  return { first: parents.map(({ source }) => source) };
}
