/**
 * `headrace verify`: checks every load against its receipts and every table against the loads, and repairs them. It
 * deletes no rows, and is safe beside workers and publishers.
 */
import { availableParallelism } from "node:os";
import { Readable } from "node:stream";
import type { Dataset } from "#dataset";
import { committerFirst, type ReceiptEntry } from "#ledger";
import { Loader } from "#load";
import { failureOf } from "#runner";
import {
  type Examination,
  examine,
  type LoadProblem,
  type DecisionsAndExpiries,
  readDecisionsAndExpiries,
} from "./examine.ts";
import { examineIndex } from "./ledger-index.ts";
import type { Problem, VerifyOptions, VerifyResult } from "./result.ts";
import { verifyErasures, verifyTables } from "./tables.ts";

export type { Problem, VerifyOptions, VerifyResult };

interface VerifyContext extends VerifyOptions {
  readonly dataset: Dataset;
  readonly version: number;
  readonly loader: Loader;
}

export async function* verify(dataset: Dataset, options: VerifyOptions = {}): AsyncGenerator<VerifyResult> {
  const loader = new Loader({ threads: availableParallelism() });
  try {
    if (options.repair) await dataset.ledger.checkWritable(options);
    // The config's version is always checked, since its registered contracts may be among the things that are lost.
    const versions = new Set([dataset.contract.version, ...(await dataset.ledger.contracts.listVersions(options))]);
    for (const version of versions) yield* verifyVersion({ ...options, dataset, version, loader });
    yield* verifyIndex(dataset, options);
    if (dataset.settings.publish) yield* verifyTables(dataset, options);
    yield* verifyErasures(dataset, options);
  } finally {
    await loader.close();
  }
}

async function* verifyIndex(dataset: Dataset, { repair, signal }: VerifyOptions): AsyncGenerator<VerifyResult> {
  const problems = await examineIndex(dataset, { signal });
  if (repair) await dataset.ledger.index.update({ signal, scan: problems.length > 0 ? "now" : "if due" });
  if (repair) await dataset.ledger.decisions.saveCheckpoint({ signal });
  if (problems.length === 0) return;
  const subject = { dataset: dataset.name, version: dataset.contract.version, load: null };
  yield repair
    ? { ...subject, status: "repaired", problems: [], mended: problems }
    : { ...subject, status: "damaged", problems };
}

async function* verifyVersion(context: VerifyContext): AsyncGenerator<VerifyResult> {
  const { dataset, version, since = 0 } = context;
  const { claims, loads, receipts } = dataset.ledger;
  // A published load has a claim until it has a receipt. Listing in this order finds one of the two for a load in progress.
  const published = await Array.fromAsync(loads.listPublished(version, context));
  const claimed = (await Array.fromAsync(claims.list(context))).filter((ref) => ref.version === version);
  const byLoad = Map.groupBy(await Array.fromAsync(receipts.list(version, context)), ({ load }) => load);
  const records = await readDecisionsAndExpiries(dataset, context);
  const { decisions } = records;

  const unfinishedReloads = new Map<string, LoadProblem>();
  for (const ref of claimed) {
    const supersedes = (await claims.read(ref, context))?.manifest.supersedes;
    const problem = { code: "unfinished", what: "reload", url: loads.url(ref) } as const;
    if (supersedes) unfinishedReloads.set(decisions.originalOf(supersedes), problem);
  }
  const isRecent = (entry: ReceiptEntry): boolean =>
    entry.loadedAt >= since || Date.parse(decisions.replacementFor(entry)?.completed_at ?? "") >= since;
  const chosen = byLoad.values().filter((deliveries) => deliveries.some(isRecent));
  const check = (deliveries: ReceiptEntry[]): Promise<VerifyResult | undefined> =>
    verifyLoad(context, deliveries.sort(committerFirst), records, unfinishedReloads.get(deliveries[0]!.load));
  yield* Readable.from(chosen).map(check, { concurrency: 16 }).filter(Boolean);

  const inProgress = new Set(claimed.map(({ load }) => load));
  for (const load of published) {
    const isReload = decisions.originalOf(load) !== load;
    if (byLoad.has(load) || inProgress.has(load) || isReload || decisions.isErased(load)) continue;
    const problems = [{ code: "no_receipt", what: "load", url: loads.url({ version, load }) }] as const;
    yield { dataset: dataset.name, version, load, status: "damaged", problems };
  }
}

async function verifyLoad(
  context: VerifyContext,
  deliveries: readonly ReceiptEntry[],
  records: DecisionsAndExpiries,
  unfinishedReload: LoadProblem | undefined,
): Promise<VerifyResult | undefined> {
  const { dataset, version, loader } = context;
  const subject = { dataset: dataset.name, version, load: deliveries[0]!.load };
  const examineAgain = async (): Promise<Examination | undefined> =>
    examine(dataset, deliveries, await readDecisionsAndExpiries(dataset, context), context);
  let problems: readonly LoadProblem[] = [];
  try {
    let found = await examine(dataset, deliveries, records, context);
    // What looks lost may have been expired, erased or reloaded since the records were read.
    if (found?.problems.length) found = await examineAgain();
    if (!found) return undefined;
    subject.load = found.manifest.load;
    problems = unfinishedReload ? [...found.problems, unfinishedReload] : found.problems;
    if (problems.length === 0) return { ...subject, status: "ok", problems };
    if (!context.repair) return { ...subject, status: "damaged", problems };

    if (unfinishedReload && (await loader.finishReloads(dataset, deliveries[0]!, context)))
      found = await examineAgain();
    if (found) await repair(context, deliveries, found);
    const remaining = (await examineAgain())?.problems ?? [];
    const mended = problems.filter(({ url }) => !remaining.some((other) => other.url === url));
    return { ...subject, status: remaining.length === 0 ? "repaired" : "damaged", problems: remaining, mended };
  } catch (error) {
    context.signal?.throwIfAborted();
    return { ...subject, status: problems.length > 0 ? "damaged" : "failed", problems, error: failureOf(error) };
  }
}

/** A manifest or a `_SUCCESS` is restored from the receipt alone. Only a table or an audit needs the source. */
async function repair(context: VerifyContext, deliveries: readonly ReceiptEntry[], found: Examination): Promise<void> {
  const { dataset, loader } = context;
  const lost = new Set(found.problems.filter(({ code }) => code !== "stray").map(({ what }) => what));
  if (lost.has("table") || lost.has("audit")) await loader.rebuild(dataset, deliveries, found.manifest, context);
  else if (lost.has("manifest") || lost.has("success"))
    await dataset.ledger.loads.markComplete(found.manifest, context);
}
