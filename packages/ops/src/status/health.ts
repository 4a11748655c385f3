/** What makes a dataset unhealthy. The alert rules in k8s/components/prometheus use the same limits. */
import { type DatasetStats, formatCount, formatDuration, isPublishingBlocked, plural } from "#telemetry";

export interface HealthIssue {
  readonly code:
    | "old_revision"
    | "contract_refused"
    | "shifted_input"
    | "unmatched"
    | "stale"
    | "missing_period"
    | "unusual_volume"
    | "old_backlog"
    | "long_pause"
    | "never_ready"
    | "dead_letters"
    | "archive_failed"
    | "source_gone"
    | "version_gap"
    | "undelivered"
    | "publish_lag";
  /** For a code that a dataset can have several times: a day, a source's id or a receiver. Unlike the message, it is stable. */
  readonly subject?: string;
  readonly message: string;
}

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const UNDATED = " The date in a loaded file's name cannot be read: give that capture a `date` column with a `format`.";

/** Why `run` and `produce` would refuse the dataset's config, in their words. Null where they would not. */
export type Refusals = Readonly<Record<"old_revision" | "shifted_input", string | null>>;

export function findHealthIssues(stats: DatasetStats, refusals: Refusals, now: number): HealthIssue[] {
  const issues: HealthIssue[] = [];
  const add = (code: HealthIssue["code"], message: string): void => void issues.push({ code, message });
  /** NaN for something that has never happened, so that every comparison with it is false. */
  const age = (time: string | null): number => now - Date.parse(time ?? "");

  if (refusals.old_revision) add("old_revision", refusals.old_revision);
  if (stats.contract_refusal) add("contract_refused", stats.contract_refusal);
  if (refusals.shifted_input) add("shifted_input", refusals.shifted_input);

  // A pause explains a stale feed, a missing day and an old backlog, but may itself have been forgotten.
  const isPaused = stats.paused_at !== null;
  if (age(stats.paused_at) > DAY) add("long_pause", `It has been paused for ${formatDuration(age(stats.paused_at))}.`);

  if (stats.expect_every_seconds !== null && !isPaused) {
    const limit = stats.expect_every_seconds * 1000;
    const expected = `a file is expected every ${formatDuration(limit)}`;
    const since = age(stats.last_load_at);
    if (stats.last_load_at === null) add("stale", `Nothing has loaded yet, and ${expected}.`);
    else if (since > limit) add("stale", `Nothing has loaded for ${formatDuration(since)}, and ${expected}.`);
  }

  const pending = age(stats.oldest_pending_at);
  if (pending > HOUR && !isPaused)
    add("old_backlog", `A file that was written ${formatDuration(pending)} ago is still pending.`);

  const waiting = age(stats.oldest_waiting_at);
  if (waiting > DAY)
    add(
      "never_ready",
      `A file that was written ${formatDuration(waiting)} ago is still waiting for its marker, its checksum or the rest of its batch.`,
    );

  if (stats.first_unread) {
    const { key, reason } = stats.first_unread;
    const found = `The input has ${plural(stats.unread, "file")} whose name is not read, such as ${key}: ${reason}.`;
    add("unmatched", `${found} Revise the contract to load such files, remove them, or list them under \`exclude\`.`);
  }

  const causes = Object.entries(stats.dead_letters_by_code).map(([code, count]) => `${count} ${code}`);
  if (causes.length > 0) add("dead_letters", `Dead letters: ${causes.join(", ")}.`);

  const archiving = age(stats.last_archive_failure_at);
  if (archiving < 15 * MINUTE)
    add("archive_failed", `A loaded source failed to archive ${formatDuration(archiving)} ago.`);

  const gone = age(stats.last_gone_at);
  if (gone < HOUR) add("source_gone", `A source was found gone before it had loaded, ${formatDuration(gone)} ago.`);

  const { version, current_version, version_gap } = stats;
  if (current_version !== version) {
    const missing = `Version ${version} lacks ${version_gap} of its sources`;
    add(
      "version_gap",
      `Readers see version ${current_version}, which gets no new files. ${missing}: backfill, or promote.`,
    );
  }

  const lag = age(stats.unpublished_since);
  if (isPublishingBlocked(stats)) add("publish_lag", stats.publish_error!.message);
  else if (lag > 15 * MINUTE) {
    const why = stats.publish_error?.message ?? 'Run "headrace publish", or check that a publisher is running.';
    add("publish_lag", `The tables have been behind the current loads for ${formatDuration(lag)}. ${why}`);
  }

  for (const { receiver, count, since, failure } of stats.undelivered) {
    if (age(since) <= 15 * MINUTE) continue;
    const why = failure?.message ?? "No process that has its URL and secret has tried to send.";
    const message = `${receiver} has been missing ${plural(count, "notification")} for ${formatDuration(age(since))}. ${why}`;
    issues.push({ code: "undelivered", subject: receiver, message });
  }

  // These can be dozens, so they come last, where a list that is cut short loses nothing else to them.
  for (const { day, due_at, cause } of isPaused ? [] : stats.missing_periods) {
    const what = cause && cause !== "undated" ? `The file for ${day} was ${cause}` : `No file for ${day} has loaded`;
    const message = `${what}, and it was due ${formatDuration(age(due_at))} ago.${cause === "undated" ? UNDATED : ""}`;
    issues.push({ code: "missing_period", subject: day, message });
  }

  for (const { source_id, key, records, median } of stats.unusual_volumes) {
    const usual = median === null ? "" : `, against a median of ${formatCount(Math.round(median))}`;
    const message = `${key} has ${records === 0 ? "no records" : plural(records, "record")}${usual}.`;
    issues.push({ code: "unusual_volume", subject: source_id, message });
  }
  return issues;
}
