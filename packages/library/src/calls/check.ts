import {
  type Config,
  type ContractFile,
  type DatasetConfig,
  type Location,
  UsageError,
  whyEnginesFail,
  whyFooterIsUnchecked,
  whyNotRegistrable,
} from "#contract";
import { selectDatasets } from "#dataset";
import { type CheckedSource, check as checkSources } from "#ops/check";
import type { CallOptions } from "../call.ts";

export interface CheckOptions extends Pick<CallOptions, "signal" | "onWarning"> {
  /** With it, each source also has findings, which preview this many rows of each table. */
  readonly rows?: number | undefined;
  /** The contract's dataset, if it has one. */
  readonly settings?: DatasetConfig | undefined;
  /** The config's locations, whose settings apply to the s3:// names in their buckets. */
  readonly locations?: readonly Location[] | undefined;
  readonly onChecked: (checked: CheckedSource) => void;
}

/** Checks files against a contract. Resolves to why the contract itself fails the check, or to null. */
export async function check(
  paths: readonly string[],
  contractFile: ContractFile,
  options: CheckOptions,
): Promise<string | null> {
  const { contract } = contractFile;
  const objection = whyNotRegistrable(contract);
  if (objection !== null) options.onWarning(objection);
  for await (const checked of checkSources(paths, contractFile, options)) {
    options.onChecked(checked);
    if (checked.caveat) options.onWarning(checked.caveat);
  }
  return whyEnginesFail(contract) ?? whyFooterIsUnchecked(contract);
}

/** The one dataset that `names` select. `how` tells the user how to choose, if they select several. */
export function selectOne(config: Config, names: readonly string[] | undefined, how: string): DatasetConfig {
  const datasets = selectDatasets(config, names);
  if (datasets.length === 1) return datasets[0]!;
  throw new UsageError(`Name one contract, with ${how} and one of: ${datasets.map(({ name }) => name).join(", ")}.`);
}
