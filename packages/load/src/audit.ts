import type { Conversion } from "#convert";
import { capturesOf, type Job } from "#discover";
import type { StoredFile } from "#runner";
import { type LoadContext, startAttempt } from "./context.ts";
import { fixSpec, readOwner, withFixPlan } from "./fixes.ts";

/** Converts a quarantined source with no limit on bad records, so that its audit has them all. Nothing is committed. */
export async function convertForAudit<T>(
  context: LoadContext,
  job: Job,
  files: readonly StoredFile[],
  use: (conversion: Conversion) => Promise<T>,
): Promise<T> {
  const { dataset, runner } = context;
  const attempt = await startAttempt(context, job);
  const contractFile = await dataset.ledger.contracts.read(job.version, job.revision, context);
  const { contract } = contractFile;
  const spec = { contractFile, compression: dataset.compression, maxBad: "unlimited" } as const;
  const file = files[0]!;
  const owner = file.table === undefined ? await readOwner(attempt, contract, file) : null;
  if (!owner) return runner.convert({ ...spec, files, captures: capturesOf(contract, file.name) }, context, use);
  return withFixPlan(attempt, contractFile, owner, (plan) =>
    runner.convert({ ...spec, ...fixSpec(file, plan) }, context, use),
  );
}
