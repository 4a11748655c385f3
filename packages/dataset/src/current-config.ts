/** Refuses a config that disagrees with what the output has recorded, since loading under it would give wrong rows. */
import { type Contract, UsageError } from "#contract";
import type { Abortable } from "#store";
import type { Dataset } from "./dataset.ts";
import { findFormerInput, whyInputIsShifted } from "./input-shift.ts";

/**
 * For a process that is about to discover sources. It throws a UsageError if the contract's revision is not the newest,
 * or if the input has shifted. Otherwise it records the input's location, for later checks to compare with.
 */
export async function checkConfigIsCurrent(dataset: Dataset, options?: Abortable): Promise<void> {
  const { contract, input, ledger } = dataset;
  const newest = await ledger.contracts.readNewestRevision(contract, options);
  const isRecorded = await ledger.contracts.inputs.isLatest(contract.version, input.location, options);
  // Looking for a shift reads the index. If there is none yet, building it now spares a second listing of the receipts.
  if (!isRecorded) await ledger.index.update({ signal: options?.signal, onWriteError() {} });
  const reason = whyRevisionIsOld(contract, newest) ?? (isRecorded ? null : await whyInputIsShifted(dataset, options));
  if (reason) throw new UsageError(reason);
  if (!isRecorded) await ledger.contracts.inputs.add(contract.version, input.location, options);
}

/** Null unless a revision above the contract's has been registered. */
export function whyRevisionIsOld({ dataset, revision }: Contract, newest: number): string | null {
  if (revision >= newest) return null;
  return (
    `The contract of ${dataset} is at revision ${revision}, but revision ${newest} has been registered, and the newest ` +
    `revision rules. Use revision ${newest}, or to go back, copy the old rules under \`revision: ${newest + 1}\`.`
  );
}

/** Null if the contract is registered, or can be. The usual reason is an edit that did not raise `revision`. */
export async function whyContractIsRefused({ ledger, settings }: Dataset, options?: Abortable): Promise<string | null> {
  try {
    await ledger.contracts.check(settings.contractFile, options);
    return null;
  } catch (error) {
    if (error instanceof UsageError) return error.message;
    throw error;
  }
}

/** For a backfill, whose sources keep the keys that they had in earlier versions. It throws a UsageError. */
export async function checkInputFitsEarlierVersions(dataset: Dataset, options?: Abortable): Promise<void> {
  const { name, contract, input, ledger } = dataset;
  for (const version of await ledger.contracts.listVersions(options)) {
    const former = version < contract.version && (await findFormerInput(dataset, version, options));
    if (!former) continue;
    throw new UsageError(
      `Version ${version} of ${name} was loaded from ${former}, so its files have other keys than in ${input.location}, ` +
        'and a correction would not replace a backfilled load. Use "run" to load the input, and then "promote".',
    );
  }
}
