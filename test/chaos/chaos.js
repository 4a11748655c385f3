// One chaos run. It uploads files while it injects faults, waits for the fleet to recover, and then checks the bucket.
// The interleaving differs from run to run by design, and the checks must hold for every one.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { createBucket, s3Client } from "../../infra/servers/index.js";
import { checkBucket, listVersions } from "./check-bucket.js";
import { planFaults } from "./faults.js";
import { Fleet } from "./fleet.js";
import { Notifier } from "./notifier.js";
import { Vendor } from "./vendor.js";

const DEAD_LETTER_KEY = "{headrace}:headrace-dead:wait";
/** This many unfinished files keep every worker busy. */
const FILES_IN_FLIGHT = 10;
const MAX_CONCURRENT_FAULTS = 4;
const MAX_FILES_PER_FAULT = 20;

/** Resolves to a report. The run has passed if every count in `damage` is 0 and `unexpectedErrors` is empty. */
export async function runChaos({ s3Env, seed, faults, seconds, onFault = () => {} }) {
  const startedAt = performance.now();
  const signal = AbortSignal.timeout(seconds * 1000);
  const s3 = await s3Client(s3Env);
  const vendor = new Vendor(s3, await createBucket(s3, { versioned: true }), seed);
  const folder = mkdtempSync(path.join(tmpdir(), "headrace-chaos-"));
  const fleet = new Fleet();
  const notifier = new Notifier(fleet, vendor.Bucket, seed);
  const report = { seed, faults: {}, replayed: 0 };
  try {
    await fleet.start({ folder, Bucket: vendor.Bucket, s3Env });
    try {
      const allInjected = injectFaults(fleet, planFaults(seed, faults), (fault) => {
        report.faults[fault.kind] = (report.faults[fault.kind] ?? 0) + 1;
        onFault(fault);
      });
      await keepUploading(vendor, notifier, allInjected, faults * MAX_FILES_PER_FAULT, signal);
      report.replayed = await waitForRecovery(vendor, fleet, signal);
      for (const loadedAt = Date.now(); fleet.publishedUpTo < loadedAt; ) await sleep(100, undefined, { signal });
      await fleet.stopProcesses({ gracefully: true });
      await checkFinalState(vendor, fleet);
    } catch (error) {
      fleet.unexpectedErrors.push(signal.aborted ? `The run had not finished after ${seconds} seconds.` : error.stack);
      await fleet.stopProcesses({ gracefully: false });
    }
    const bucketCheck = await checkBucket(vendor, folder);
    const files = Object.entries(Object.groupBy(vendor.deliveries, ({ kind }) => kind));
    return {
      ...report,
      files: Object.fromEntries(files.map(([kind, ofKind]) => [kind, ofKind.length])),
      notifications: notifier.counts,
      events: fleet.events,
      seconds: Math.round((performance.now() - startedAt) / 1000),
      ...bucketCheck,
      unexpectedErrors: fleet.unexpectedErrors,
    };
  } finally {
    notifier.close();
    await fleet.close();
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Several faults are armed at once and may overlap, except for Redis restarts, which take turns. */
async function injectFaults(fleet, plan, onInjected) {
  const oneAtATime = pLimit(1);
  async function inject(fault) {
    const { finished } = await fleet.arm(fault);
    onInjected(fault);
    await untilEnded(finished);
  }
  await pLimit(MAX_CONCURRENT_FAULTS).map(plan, async (fault) => {
    if (fault.random.below(4) === 0) await untilEnded(fleet.redis.save());
    await (fault.isExclusive ? oneAtATime(inject, fault) : inject(fault));
  });
}

/** An overlapping fault can kill the other end of a request, whose answer then never comes. No fault lasts this long. */
function untilEnded(promise) {
  return Promise.race([promise, sleep(10_000, undefined, { ref: false })]);
}

async function countPendingFiles({ s3, Bucket, badFiles }) {
  return (await listVersions(s3, Bucket, "raw/")).length - badFiles.length;
}

/** Uploads files until the promise `until` resolves. */
async function keepUploading(vendor, notifier, until, maxFiles, signal) {
  for (;;) {
    for (let count = await countPendingFiles(vendor); count < FILES_IN_FLIGHT; count++) {
      if (vendor.deliveries.length >= maxFiles)
        throw new Error("The limit on files was reached before every fault had been injected.");
      await vendor.deliver();
      notifier.uploaded(vendor.deliveries.at(-1).key);
    }
    if (await Promise.race([until.then(() => true), sleep(1000)])) return;
    signal.throwIfAborted();
  }
}

/**
 * Waits for the running processes to finish all work without help. The one exception is a job whose worker was killed
 * twice while the job ran alone: it is correctly dead-lettered as poison, so it is replayed here. Resolves to the
 * number of such replays.
 */
async function waitForRecovery(vendor, fleet, signal) {
  let replayed = 0;
  for (; ; await sleep(500, undefined, { signal })) {
    const deadLetters = await fleet.redis.llen(DEAD_LETTER_KEY);
    if (deadLetters > vendor.badFiles.length)
      replayed += (await fleet.headrace("dlq", "replay", "--code", "stalled")).length;
    const claims = await listVersions(vendor.s3, vendor.Bucket, "lake/_headrace/orders/claims/");
    const jobs = await fleet.redis.keys("{headrace}:headrace:j*");
    const isIdle = claims.length + jobs.length === 0 && deadLetters === vendor.badFiles.length;
    if (isIdle && (await countPendingFiles(vendor)) <= 0) return replayed;
  }
}

/** After one more worker has run, no scratch folder may remain, and only the bad files may be dead letters. */
async function checkFinalState(vendor, fleet) {
  await fleet.headrace("work", "--until-empty");
  const leftovers = readdirSync(fleet.scratch).filter((name) => name.startsWith("headrace-"));
  if (leftovers.length > 0) fleet.unexpectedErrors.push(`Scratch was left behind: ${leftovers.join(", ")}`);
  const listed = (await fleet.headrace("dlq", "list")).map(({ source }) => source).sort();
  const expected = vendor.badFiles.map(({ key }) => `s3://${vendor.Bucket}/${key}`).sort();
  if (listed.join() !== expected.join()) fleet.unexpectedErrors.push(`The dead letters are ${listed.join(", ")}`);
}
