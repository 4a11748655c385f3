/**
 * Verifies a new source against its checksums. They are looked up when its job runs, and never taken from the job, which
 * may be old. What was verified goes into the source's `files`, and from there into its claim, receipt and manifest.
 */
import type { Conversion, FileProblem, Refused } from "#convert";
import type { Dataset } from "#dataset";
import { ChecksumPattern, checksumTag, whyChecksumWaits } from "#discover";
import type { Manifest, Source, SourceFile } from "#ledger";
import type { DigestedConversion, StoredDigests } from "#runner";
import { algorithmOf } from "./checksum-text.ts";
import { FileChecksum, type Verdict } from "./checksum.ts";
import type { Attempt } from "./context.ts";
import type { Neighbours } from "./neighbours.ts";
import { waitForQuietPeriod } from "./quiet-period.ts";

export interface Verification {
  /** The job's source. A file that has loaded before has the checksum that it had then, and any other has none. */
  readonly source: Source;
  /** The checksum of each file that is still to be verified. */
  readonly checksums: readonly (FileChecksum | undefined)[];
  /** Why the source must wait, if it must. */
  readonly reason: string | undefined;
}

/** A file is not verified twice. It may have loaded in an earlier version, or with the last delivery of its batch. */
export async function prepareVerification(attempt: Attempt, { histories }: Neighbours): Promise<Verification> {
  const { input, ledger, settings } = attempt.dataset;
  const { source } = attempt.job;
  const pattern = ChecksumPattern.of(settings);
  const own = histories.flatMap(({ receipts }) => receipts).find(({ sourceId }) => sourceId === source.id);
  const last = own ?? (pattern && histories[0]!.deliveries.at(-1));
  const before = last ? (await ledger.receipts.read(last, attempt)).source.files : [];

  const files: SourceFile[] = [];
  const checksums: (FileChecksum | undefined)[] = [];
  let reason: string | undefined;
  for (const [index, { checksum: _checksum, ...file }] of source.files.entries()) {
    const loaded = before.find(({ key }) => key === file.key);
    const hasLoaded = loaded?.id === file.id;
    files.push(hasLoaded && loaded.checksum ? { ...file, checksum: loaded.checksum } : file);
    if (hasLoaded || !pattern) continue;
    const checksum = await FileChecksum.read(input, pattern.keyOf(source, file), file, attempt);
    checksums[index] = checksum;
    const tag = checksum.newest && checksumTag(checksum.newest);
    reason ??= whyChecksumWaits(file, checksum.key, tag, attempt.isReplay ? undefined : loaded);
  }
  return { source: { ...source, files }, checksums, reason };
}

/**
 * Gives the source with the checksums that its files fit. If one does not fit, the conversion becomes a refusal, and the
 * source has the newest version of each checksum that was read, by which discovery knows when to try it again.
 */
export async function verifySource(
  attempt: Attempt,
  conversion: DigestedConversion,
): Promise<{ source: Source; conversion: Conversion }> {
  const { source } = attempt.job;
  const verdicts: (Verdict | undefined)[] = [];
  for (const [index, file] of source.files.entries()) {
    const [checksum, actual] = [attempt.checksums?.[index], conversion.digests?.[index]];
    if (checksum && !actual && conversion.status === "accepted") throw new Error(`${file.key} was not hashed`);
    verdicts.push(checksum && actual && (await judgePatiently(attempt, file, checksum, actual)));
  }
  const error = verdicts.find((verdict) => verdict?.error)?.error;
  const files = source.files.map(({ checksum: earlier, ...file }, index) => {
    const checksum = error ? verdicts[index]?.newest : (verdicts[index]?.fitting ?? earlier);
    return checksum ? { ...file, checksum } : file;
  });
  return { source: { ...source, files }, conversion: error ? refusalFor(error, conversion) : conversion };
}

/** Whatever else the conversion found may come from the damage, so only its hashes are kept. */
function refusalFor(error: FileProblem, conversion: Conversion): Refused {
  const { hashes, sizes, isRejectsFile } = conversion;
  return { status: "refused", error, hashes, sizes, isRejectsFile, problems: [], layouts: [], counts: null };
}

/** A checksum that does not fit is read once more, as it may have been half written, or replaced during the conversion. */
async function judgePatiently(
  attempt: Attempt,
  file: SourceFile,
  checksum: FileChecksum,
  actual: StoredDigests,
): Promise<Verdict> {
  const verdict = checksum.judge(actual);
  if (!verdict.error) return verdict;
  await waitForQuietPeriod(attempt, [checksum.newest!]);
  const again = await FileChecksum.read(attempt.dataset.input, checksum.key, file, attempt);
  return again.newest && again.algorithms.every((name) => name in actual) ? again.judge(actual) : verdict;
}

/** What a manifest says of a file's checksum. */
export function describeChecksum(
  { input }: Dataset,
  { checksum }: SourceFile,
): Pick<Manifest["sources"][number], "checksum"> {
  if (!checksum?.digest) return {};
  const { key, digest } = checksum;
  return { checksum: { url: input.url(key), algorithm: algorithmOf(digest), digest } };
}
