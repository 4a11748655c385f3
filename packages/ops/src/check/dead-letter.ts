// Advises on a quarantined file. A replay uses the newest revision of the contract, so the advice builds on that one.
import pLimit from "p-limit";
import type { Counts, FileCode } from "#convert";
import { capturesOf } from "#discover";
import { isScrubbed } from "#ledger";
import { inputFiles } from "#load";
import { Runner } from "#runner";
import { StoreError, unlessGone } from "#store";
import type { DeadLetterDetails, ListedDeadLetter } from "../dlq/list.ts";
import { type Advice, advise } from "./advice/index.ts";
import { estimateBytes } from "./advice/situation.ts";
import { Allowance, MAX_BYTES_COMPARED, unlessFailed } from "./advice/trials.ts";
import { checkSource } from "./check-source.ts";

/** It holds the file's values, so never log it. */
export interface DeadLetterAdvice extends Pick<Advice, "causes" | "remedy"> {
  /** The revision that a replay would use. */
  readonly newest_revision: number;
  /** Whether the file fits that revision, so that it needs only a replay. */
  readonly fits_newest: boolean;
  /** The whole file's counts under that revision. Null if the file was not read again, or not to its end. */
  readonly newest_counts: Counts | null;
  /** The revision under which the causes were found: the one that refused the file, unless the file was read again. */
  readonly causes_revision: number;
}

/** Any other code comes from comparing deliveries, or from a limit that another conversion would only reach again. */
const CONTENT_CODES: ReadonlySet<string> = new Set<FileCode>([
  "too_many_bad_records",
  "too_few_records",
  "empty_file",
  "bad_encoding",
  "bad_header",
  "bad_quote",
  "bad_footer",
  "bad_json",
  "renamed_field",
  "unknown_field",
]);

/** Each takes a thread and its memory, and the console may be asked for many. */
const limit = pLimit(1);

export async function adviseOnDeadLetter(
  { dataset, job, refusals }: ListedDeadLetter,
  details: DeadLetterDetails,
  signal: AbortSignal,
): Promise<DeadLetterAdvice> {
  const { ledger, settings, contract: own } = dataset;
  const newest_revision = await ledger.contracts.readNewestRevision(own, { signal });
  const none = {
    newest_revision,
    fits_newest: false,
    newest_counts: null,
    causes_revision: newest_revision,
    causes: [],
    remedy: null,
  };
  const record = refusals.length > 0 ? await ledger.quarantine.read(refusals.at(-1)!, { signal }) : null;
  // A copy of an erased file may still be in the input, and advice would quote it.
  if (!record || isScrubbed(record) || !CONTENT_CODES.has(record.error.code)) return none;
  const contractFile =
    newest_revision === own.revision
      ? settings.contractFile
      : await ledger.contracts.read(own.version, newest_revision);
  const files = inputFiles(dataset, job.source);
  const captures = capturesOf(contractFile.contract, job.source.key);
  const spec = { contractFile, files, captures, compression: dataset.compression };

  const advice = limit(async (): Promise<DeadLetterAdvice> => {
    signal.throwIfAborted();
    const runner = new Runner(1);
    try {
      const subject = { runner, spec, signal, allowance: new Allowance() };
      const isSmall = estimateBytes(files) <= MAX_BYTES_COMPARED;
      const checked = isSmall ? await unlessGone(() => unlessFailed(checkSource(subject, 0))) : null;
      // The same revision may fit a file by itself, and yet have refused it as fixed rejects, beside its load.
      const fits_newest = checked?.outcome.status === "valid" && newest_revision > record.revision;
      if (checked && (fits_newest || checked.outcome.status !== "valid")) {
        const { counts, causes, remedy } = checked.findings!;
        return { ...none, fits_newest, newest_counts: counts, causes, remedy };
      }
      // The source is large or gone, so the problems that were stored must do.
      const problems = details.problems.flatMap(({ value = null, raw, ...rest }) =>
        raw === undefined ? [] : { ...rest, value, raw },
      );
      const { error, layouts = [], counts } = record;
      const { causes, remedy } = await advise(subject, {
        status: "refused",
        error,
        problems,
        layouts,
        counts,
        sizes: null,
      });
      return { ...none, causes_revision: causes[0] ? record.revision : newest_revision, causes, remedy };
    } finally {
      await runner.close();
    }
  });
  // A dead letter must still be shown to someone who cannot read the input, or has no room for scratch.
  return advice.catch((error: unknown) => {
    if (error instanceof StoreError || (error instanceof Error && "syscall" in error)) return none;
    throw error;
  });
}
