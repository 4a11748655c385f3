// Prints dead letters for `dlq` and deliveries for `show`, mostly as lists of labelled fields.
import type { DeadLetterAdvice } from "#ops/check";
import type { Delivery } from "#ops/show";
import type { DeadLetterDetails, ListedDeadLetter } from "#ops/dlq";
import { describeCauses, describeRemedy } from "./advice.ts";
import { print } from "./output.ts";
import { describeProblem } from "./run-report.ts";
import { describeCounts, displayPath, escapeControls, formatBytes, paint, plural, wrap } from "./text.ts";

/** The caller must have escaped the text. */
type LabelledField = readonly [label: string, text: string];

const LABEL_WIDTH = 10;
const MAX_NAMES = 10;

export function printDeadLetters(letters: readonly ListedDeadLetter[]): void {
  for (const { job, url, code, message, attempts, failedAt, corrected } of letters) {
    const failed = `${formatTime(failedAt)}, ${plural(attempts, "attempt")}`;
    print(`${paint("cyan", job.id)}  ${job.dataset}  ${paint("dim", failed)}`);
    print(`  ${paint("bold", displayPath(url))}${corrected ? "  (a later version has loaded)" : ""}`);
    print(`${wrap(`  ${describeError({ code, message })}`, 2)}\n`);
  }
}

export function printDeadLetter(letter: DeadLetterDetails & DeadLetterAdvice): void {
  const records = describeCounts(letter.counts);
  const fields = {
    Id: paint("cyan", letter.id),
    Source: paint("bold", displayPath(letter.source)),
    Contract: `${letter.dataset}, version ${letter.version}, revision ${letter.revision}`,
    Failed: `${formatTime(letter.failed_at)}, after ${plural(letter.attempts, "attempt")}`,
    Cause: describeError(letter),
    ...(letter.sides && { Figures: letter.sides }),
    ...(records && { Records: records }),
    ...(letter.corrected && { Since: "A later version of this file has loaded." }),
  };
  printFields(Object.entries(fields));

  for (const problem of letter.problems) {
    print(`\n${wrap(describeProblem(problem), 2)}`);
    if (typeof problem.value === "string") print(`  ${paint("dim", "value ")}  ${escapeControls(problem.value)}`);
    if (problem.raw) print(`  ${paint("dim", "record")}  ${escapeControls(problem.raw)}`);
  }
  printAdvice(letter);
}

function printAdvice({ newest_revision, fits_newest, causes_revision, causes, remedy }: DeadLetterAdvice): void {
  if (fits_newest)
    return print(`\n${paint("bold", `The file fits revision ${newest_revision}, so a replay would load it.`)}`);
  const blocks = [describeRemedy(remedy, 2), ...describeCauses(causes)].filter((lines) => lines.length > 0);
  const revision = causes_revision === newest_revision ? "the newest revision," : "revision";
  if (blocks.length > 0) print(`\n${paint("bold", `Under ${revision} ${causes_revision}:`)}`);
  for (const lines of blocks) print(`\n${lines.join("\n")}`);
}

export function printDelivery(delivery: Delivery): void {
  const { status, manifest, error, reason } = delivery;
  const colour = error ? "red" : delivery.current ? "green" : "yellow";
  print(`${paint("bold", displayPath(delivery.source))}  ${paint(colour, status)}`);

  const objectVersion = delivery.version_id === null ? "" : `, version id ${escapeControls(delivery.version_id)}`;
  const fields: LabelledField[] = [
    ["Dataset", `${delivery.dataset}, version ${delivery.version}`],
    ["Id", paint("cyan", delivery.id)],
    ["Modified", `${formatTime(delivery.delivered_at)}, ${formatBytes(delivery.bytes)}${objectVersion}`],
  ];
  for (const { failed_at, revision, error } of delivery.refusals) {
    fields.push(["Refused", `${formatTime(failed_at)}, by revision ${revision}: ${describeError(error)}`]);
  }
  if (reason) fields.push(["Because", escapeControls(reason)]);
  if (manifest) fields.push(...loadFields(delivery, manifest));
  if (manifest?.fixes) fields.push(["Fixes", `the rejects of the load ${manifest.fixes.load}`]);
  if (delivery.current !== undefined) fields.push(["Current", describeCurrent(delivery)]);
  if (delivery.replaced_by) fields.push(["Replaced", `by the load ${delivery.replaced_by}`]);
  if (error && (status !== "quarantined" || manifest)) fields.push(["Failed", describeError(error)]);
  for (const { kind, decided_at } of delivery.decisions) fields.push(["Decided", `${formatTime(decided_at)}: ${kind}`]);
  printFields(fields);
}

function describeCurrent({ current, version, current_version, current_delivery }: Delivery): string {
  if (current) return current_delivery ? `yes, through ${current_delivery.id}, which has the same bytes` : "yes";
  return version === current_version ? "no" : `no: readers see version ${current_version}`;
}

function loadFields(delivery: Delivery, manifest: NonNullable<Delivery["manifest"]>): LabelledField[] {
  const { status, output = "", published, originals = [] } = delivery;
  const from = status === "duplicate" ? `, from ${displayPath(manifest.sources[0]!.url)}` : "";
  const tables = Object.entries(manifest.tables).map(([name, { rows }]) => `${name}: ${plural(rows, "row")}`);
  return [
    ["Loaded", `${formatTime(manifest.completed_at)}, by revision ${manifest.revision}${from}`],
    ["Records", describeCounts(manifest.counts) || "none"],
    ["Tables", tables.join(", ")],
    ...namesField(
      "Members",
      manifest.sources.flatMap(({ member }) => member ?? []),
    ),
    ...namesField("Left out", manifest.zip?.left_out),
    ["Output", displayPath(output) + (published ? "" : paint("red", "  (no longer there)"))],
    ...manifest.sources.flatMap(({ checksum }): LabelledField[] =>
      checksum ? [["Verified", `against ${displayPath(checksum.url)}`]] : [],
    ),
    ...originals.map((url): LabelledField => ["Archived", displayPath(url)]),
  ];
}

/** A zip may have thousands of members, which `--json` lists in full. */
function namesField(label: string, names: readonly string[] = []): LabelledField[] {
  const more = names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "";
  return names.length === 0 ? [] : [[label, escapeControls(names.slice(0, MAX_NAMES).join(", ")) + more]];
}

function printFields(fields: readonly LabelledField[]): void {
  for (const [label, text] of fields) print(wrap(paint("dim", label.padEnd(LABEL_WIDTH)) + text, LABEL_WIDTH));
}

function describeError({ code, message }: { code: string; message: string }): string {
  return `${paint("red", code)}  ${escapeControls(message)}`;
}

function formatTime(time: string | number): string {
  return `${new Date(time).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}
