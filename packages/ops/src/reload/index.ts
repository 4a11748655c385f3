/** `headrace reload`: converts loads again under the newest revision of the config's version. */
import { type Budget, UsageError } from "#contract";
import { registerContract } from "#dataset";
import type { Manifest } from "#ledger";
import { catchFailure, type Failed, Loader, type ReloadOutcome } from "#load";
import type { Abortable } from "#store";
import type { NamedLoad } from "../names.ts";

export { findLoads } from "../names.ts";

interface Reloaded extends Pick<Manifest, "supersedes" | "revision" | "counts"> {
  readonly status: "reloaded" | "unchanged";
  readonly output: string;
}

/** The object that `reload --json` prints for each load. Nothing has changed unless its status is `reloaded`. */
export type ReloadResult = { readonly dataset: string; readonly load: string } & (
  | Reloaded
  | Extract<ReloadOutcome, { status: "refused" }>
  | Failed
);

export interface ReloadOptions extends Abortable {
  /** Overrides the contract's `max_bad`. */
  readonly maxBad?: Budget | undefined;
}

export async function* reload(loads: readonly NamedLoad[], options: ReloadOptions = {}): AsyncGenerator<ReloadResult> {
  const outside = loads.find((named) => inConfiguredVersion(named).length === 0);
  if (outside) {
    const { name, contract } = outside.dataset;
    throw new UsageError(
      `${outside.load} is not in version ${contract.version} of ${name}, which the config names. ` +
        `"headrace backfill" loads earlier files into it.`,
    );
  }
  for (const dataset of new Set(loads.map((named) => named.dataset))) {
    await dataset.ledger.checkWritable(options);
    await registerContract(dataset, options);
  }
  const loader = new Loader({ threads: 1 });
  try {
    for (const named of loads) {
      const outcome = await catchFailure(reloadOne(loader, named, options), options);
      yield { dataset: named.dataset.name, load: named.load, ...outcome };
    }
  } finally {
    await loader.close();
  }
}

function inConfiguredVersion({ dataset, deliveries }: NamedLoad): NamedLoad["deliveries"] {
  return deliveries.filter(({ version }) => version === dataset.contract.version);
}

async function reloadOne(
  loader: Loader,
  named: NamedLoad,
  options: ReloadOptions,
): Promise<(Reloaded & { load: string }) | Extract<ReloadOutcome, { status: "refused" }>> {
  const { ledger, contract } = named.dataset;
  const newest = await ledger.contracts.readNewestRevision(contract, options);
  const outcome = await loader.reload(named.dataset, inConfiguredVersion(named), newest, options);
  if (outcome.status === "refused") return outcome;
  const { load, supersedes, revision, counts } = outcome.manifest;
  return { load, status: outcome.status, supersedes, revision, output: ledger.loads.url(outcome.manifest), counts };
}
