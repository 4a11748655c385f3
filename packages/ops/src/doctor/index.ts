/** `headrace doctor`: tries what the fleet's roles will need, with this process's credentials. It changes nothing. */
import { statfs } from "node:fs/promises";
import { tmpdir } from "node:os";
import { type Config, UsageError, whyNotRegistrable } from "#contract";
import { checkArchivable, type Dataset, openDatasets, whyInputIsShifted, whyRevisionIsOld } from "#dataset";
import { checkScratchWritable } from "#runner";
import { type Abortable, isGone, type Store } from "#store";
import { checkReceiver } from "./receivers.ts";
import { checkDuckDb, checkTables } from "./tables.ts";

/** The object that `doctor --json` prints for each check. */
export interface DoctorCheck {
  readonly check: "input" | "output" | "contract" | "archive" | "tables" | "duckdb" | "scratch" | "redis" | "notify";
  /** Null for what all datasets share. */
  readonly dataset: string | null;
  readonly status: "ok" | "failed" | "skipped";
  /** What was found and, after a failure, what to fix. */
  readonly message: string;
}

export interface DoctorOptions extends Abortable {
  readonly datasets?: readonly string[] | undefined;
  readonly queue: boolean;
  /** Whether to send each receiver a notification. */
  readonly sendTest?: boolean | undefined;
  /** Whose credentials these are. A worker, which is the default, need not be able to publish. */
  readonly role?: "worker" | "publisher" | undefined;
}

const MIN_SCRATCH_BYTES = 10e6;

/** A check resolves to a message if it passes, or to this if it is skipped. It throws if it fails. */
type CheckOutcome = string | { readonly skipped: string };

export async function* doctor(config: Config, options: DoctorOptions): AsyncGenerator<DoctorCheck> {
  const { signal } = options;
  const isPublisher = options.role === "publisher";
  const datasets = await openDatasets(config, options.datasets);
  for (const dataset of datasets) {
    const checks = isPublisher ? checkAsPublisher(dataset, { signal }) : checkAsWorker(dataset, { signal });
    const results = await Promise.all(checks);
    signal?.throwIfAborted();
    yield* results;
  }
  if (datasets.some(({ settings }) => settings.publish)) yield report("duckdb", null, checkDuckDb({ isPublisher }));
  const receivers = new Set(datasets.flatMap(({ settings }) => settings.notify));
  yield* await Promise.all(Array.from(receivers, (each) => report("notify", null, checkReceiver(each, options))));
  yield report("scratch", null, checkScratch());
  if (options.queue) yield report("redis", null, checkQueue(config));
}

function checkAsWorker(dataset: Dataset, options: Abortable): Promise<DoctorCheck>[] {
  const { name, settings } = dataset;
  const output = report("output", name, checkOutput(dataset, options));
  const afterOutput = (check: () => Promise<CheckOutcome>): Promise<CheckOutcome> =>
    output.then(({ status }) => (status === "ok" ? check() : { skipped: "It needs the output." }));
  const contract = afterOutput(() => checkContract(dataset, options));
  const checks = [
    report("input", name, checkInput(dataset, output, options)),
    output,
    report("contract", name, contract),
  ];
  if (settings.archive) checks.push(report("archive", name, checkArchive(dataset, options)));
  if (!settings.publish) return checks;
  const tables = afterOutput(() => checkTables(dataset, { ...options, isPublisher: false }));
  return [...checks, report("tables", name, tables)];
}

function checkAsPublisher(dataset: Dataset, options: Abortable): Promise<DoctorCheck>[] {
  if (!dataset.settings.publish) return [];
  return [report("tables", dataset.name, checkTables(dataset, { ...options, isPublisher: true }))];
}

async function report(
  check: DoctorCheck["check"],
  dataset: string | null,
  work: Promise<CheckOutcome>,
): Promise<DoctorCheck> {
  try {
    const outcome = await work;
    if (typeof outcome === "string") return { check, dataset, status: "ok", message: outcome };
    return { check, dataset, status: "skipped", message: outcome.skipped };
  } catch (error) {
    return { check, dataset, status: "failed", message: (error as Error).message };
  }
}

async function checkReadable(input: Store, options: Abortable): Promise<string> {
  await input.checkReadable(options);
  for await (const version of input.listVersions("", options)) {
    try {
      (await input.read(version, options)).close();
      return `${input.location} can be listed and read.`;
    } catch (error) {
      if (!isGone(error)) throw error;
    }
  }
  return `${input.location} can be listed. It is empty, so reading was not tried.`;
}

async function checkOutput({ ledger }: Dataset, options: Abortable): Promise<string> {
  await ledger.probeWrites(options);
  const message = `${ledger.store.location} can be written, and refuses to create a key twice.`;
  if (!(await ledger.store.locksNewObjects(options))) return message;
  return `${message} Object Lock retains every object, so nothing can be pruned or erased until its retention ends.`;
}

async function checkContract({ contract, ledger, settings }: Dataset, options: Abortable): Promise<string> {
  const oldRevision = whyRevisionIsOld(contract, await ledger.contracts.readNewestRevision(contract, options));
  if (oldRevision) throw new UsageError(oldRevision);
  const isRegistered = await ledger.contracts.check(settings.contractFile, options);
  const state = isRegistered ? "as it was registered" : "new, and the next run will register it";
  // A registered contract keeps loading although it lacks something that its next revision will need.
  const advice = whyNotRegistrable(contract);
  return `Version ${contract.version}, revision ${contract.revision} is ${state}.${advice ? ` ${advice}` : ""}`;
}

/** Comparing the input with the one that was loaded needs the output, whose own check reports any fault in it. */
async function checkInput(dataset: Dataset, output: Promise<DoctorCheck>, options: Abortable): Promise<string> {
  const message = await checkReadable(dataset.input, options);
  const shift = (await output).status === "ok" && (await whyInputIsShifted(dataset, options));
  if (shift) throw new UsageError(shift);
  return message;
}

async function checkArchive(dataset: Dataset, options: Abortable): Promise<string> {
  const { input, archive, name } = dataset;
  await input.checkPermission("delete", "", options);
  await checkArchivable(dataset, options);
  await archive?.checkPermission("write", `${name}/`, options);
  // S3 answers 403 instead of 404 for a missing key if the caller could not read a copy back.
  await archive?.stat(`${name}/.headrace-probe`, options);
  return `Sources can be deleted with no risk to a newer upload${archive ? `, and ${archive.location} can be written` : ""}.`;
}

async function checkScratch(): Promise<string> {
  await checkScratchWritable();
  const { bavail, bsize } = await statfs(tmpdir());
  if (bavail * bsize < MIN_SCRATCH_BYTES) {
    throw new UsageError(`${tmpdir()} is full, or nearly. Free some space. TMPDIR names the folder for scratch.`);
  }
  return `${tmpdir()} can be written, and has ${Math.floor((bavail * bsize) / 1e6).toLocaleString("en-US")} MB free.`;
}

async function checkQueue({ queue }: Config): Promise<CheckOutcome> {
  const { checkRedis, RedisUnreachable } = await import("#queue");
  try {
    return `${await checkRedis(queue)} is a primary, runs scripts and evicts no keys.`;
  } catch (error) {
    if (queue.declared || !(error instanceof RedisUnreachable)) throw error;
    return { skipped: 'No queue is configured and no local Redis answers. "run" needs none.' };
  }
}
