// `headrace check`: converts files as a load would, explains the result, and keeps nothing.
import { type ContractFile, type DatasetConfig, isAtOrBelow, isS3Location, type Location } from "#contract";
import { catchFailure, type LoadResult } from "#load";
import { Runner } from "#runner";
import { findNamedFiles } from "../named-files.ts";
import { Allowance } from "./advice/trials.ts";
import { type CheckFindings, checkSource } from "./check-source.ts";
import { readChecksum } from "./checksums.ts";
import { findSources, type ReadableSource, type Source } from "./sources.ts";

export interface CheckedSource {
  readonly result: LoadResult;
  /** Null when no rows were asked for, or the file was not converted. */
  readonly findings: CheckFindings | null;
  /** Set if the file is quarantined, and a guess at its key may be the cause. */
  readonly caveat?: string;
}

interface CheckOptions {
  readonly signal: AbortSignal;
  readonly rows?: number | undefined;
  /** Without it, each source has its own. */
  readonly allowance?: Allowance;
  /** The contract's dataset, if it has one, which says where its input and its checksums are. */
  readonly settings?: DatasetConfig | undefined;
  /** The config's locations, whose settings apply to the s3:// names in their buckets. */
  readonly locations?: readonly Location[] | undefined;
}

/** With `rows`, it also reads back what each conversion wrote, and previews that many rows of each table. */
export async function* check(
  paths: readonly string[],
  contractFile: ContractFile,
  options: CheckOptions,
): AsyncGenerator<CheckedSource> {
  const { signal, settings, locations = [] } = options;
  // The dataset's own input comes first, since another server may have a bucket of the same name.
  const isInInput = settings && paths.filter(isS3Location).every((url) => isAtOrBelow(url, settings.input));
  const known = isInInput ? [{ url: settings.input, s3: settings.inputS3 }] : locations;
  const files = await findNamedFiles(paths, known, signal);
  yield* checkSources(await findSources(files, contractFile.contract, signal, settings), contractFile, options);
}

export async function* checkSources(
  sources: readonly Source[],
  contractFile: ContractFile,
  { signal, rows, allowance, settings }: CheckOptions,
): AsyncGenerator<CheckedSource> {
  const runner = new Runner(1);
  async function checkOne(source: ReadableSource): ReturnType<typeof checkSource> {
    const checksums = await Promise.all(
      source.files.map(async (file) =>
        settings && !source.fix ? readChecksum(settings, source, file, { signal }) : undefined,
      ),
    );
    const spec = { ...source, contractFile, compression: "zstd" } as const;
    return checkSource({ runner, signal, allowance: allowance ?? new Allowance(), spec }, rows, checksums);
  }
  try {
    for (const source of sources) {
      const checked =
        "skipped" in source
          ? { outcome: source.skipped, findings: null }
          : await catchFailure(checkOne(source), { signal });
      const { outcome, findings } = "outcome" in checked ? checked : { outcome: checked, findings: null };
      const result = { dataset: contractFile.contract.dataset, source: source.url, ...outcome };
      const isInDoubt = result.status === "quarantined" && "files" in source && source.isKeyGuessed;
      yield { result, findings, ...(isInDoubt && { caveat: describeGuess(source) }) };
    }
  } finally {
    await runner.close();
  }
}

function describeGuess({ url, key, captures }: ReadableSource): string {
  const values = Object.entries(captures).map(([name, value]) => `{${name}} is ${value}`);
  return (
    `The key of ${url} was guessed to be ${key}, so ${values.join(" and ")}. ` +
    "If that is wrong, put the file in the folders that it would arrive in, and check it again."
  );
}
