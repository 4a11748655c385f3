/**
 * The marks of fixed rejects give record numbers. Those shift if a contract takes other lines for records, as with a new
 * `csv.comment`, or if a zip gains records before its last member. A mark would then hide the wrong row. These checks
 * keep such marks and such loads apart.
 */
import { isDeepStrictEqual } from "node:util";
import type { FileProblem } from "#convert";
import { digestsOf, type Manifest, type ManifestFixes, type ReceiptEntry } from "#ledger";
import type { Attempt } from "./context.ts";
import { readCurrentManifest, readVersionRecords, stagesOf } from "./loaded-rows.ts";

/** Refuses a conversion that would take the place of `entry`'s load. A retracted fix counts, since it can be restored. */
export async function checkMarksFit(
  attempt: Attempt,
  entry: ReceiptEntry,
  after: Manifest,
): Promise<FileProblem | undefined> {
  const before = await readCurrentManifest(attempt, entry);
  if (before.fixes || (await isNumberedAlike(attempt, before, after))) return undefined;
  const records = await readVersionRecords(attempt, entry.version);
  const owners = stagesOf(records, [entry.load]);
  const fixes = Array.from(records.keysLinkedBy("fixes"))
    .flatMap((key) => key.fixes.filter((fix) => owners.has(key.ownerOf(fix.load)!)))
    .filter((fix) => attempt.decisions.withdrawalOf(fix) !== "erased");
  if (fixes.length === 0) return undefined;
  const loads = [...new Set(fixes.map(({ load }) => load.slice(0, 12)))].join(" ");
  const summary = "The file's records would be numbered differently from the marks in its fixed rejects.";
  const advice = `Remove those, with "headrace retract ${loads} --erase", and try again. Then export the rejects anew.`;
  return { code: "bad_rejects", message: `${summary} ${advice}`, summary };
}

/** If a load's records have been numbered in two ways, nothing in a mark says which one it follows. */
export async function checkMarksAreCurrent(
  attempt: Attempt,
  { load, marked_load }: ManifestFixes,
): Promise<FileProblem | undefined> {
  const { ledger } = attempt.dataset;
  const { versions } = await ledger.index.read({ signal: attempt.signal });
  const entries = versions
    .flatMap((records) => records.keysOfStages([load, marked_load]))
    .flatMap((key) => {
      const holders = key.descendantsOf([load, marked_load]).add(load).add(marked_load);
      const own = key.deliveries.filter((entry) => holders.has(entry.load));
      return own.filter((_, index) => index === 0 || index === own.length - 1);
    });
  const originals = await Promise.all(
    entries.map(async (entry) => (await ledger.receipts.read(entry, attempt)).manifest),
  );
  const reloaded = entries.filter((entry) => attempt.decisions.replacementFor(entry));
  for (const other of [
    ...originals,
    ...(await Promise.all(reloaded.map((entry) => readCurrentManifest(attempt, entry)))),
  ]) {
    if (await isNumberedAlike(attempt, originals[0]!, other)) continue;
    const summary = "A change to the contract or to a zip has renumbered the records that these rejects came from.";
    const advice = "If they were exported before that change, export them anew. Otherwise replay this file.";
    return { code: "bad_rejects", message: `${summary} ${advice}`, summary };
  }
  return undefined;
}

/** Two conversions of the same bytes are compared by their counts. For two stages of a file, only the options can tell. */
async function isNumberedAlike(attempt: Attempt, a: Manifest, b: Manifest): Promise<boolean> {
  const numbered = ({ counts }: Manifest): number => counts.read - counts.skipped;
  if (digestsOf(a)[0]!.sha256 === digestsOf(b)[0]!.sha256) return numbered(a) === numbered(b);
  const starts = memberStartsOf(b);
  for (const [name, start] of memberStartsOf(a)) if ((starts.get(name) ?? start) !== start) return false;
  async function optionsOf({ version, revision }: Manifest): Promise<unknown[]> {
    const { csv, json } = (await attempt.dataset.ledger.contracts.read(version, revision, attempt)).contract;
    const header = [csv.header === "none", csv.headerLine, csv.skipAfterHeader];
    return [
      header,
      csv.comment,
      csv.quote,
      csv.escape,
      csv.escapes,
      csv.multiline,
      csv.quotedEmpty,
      json.records,
      json.stream,
    ];
  }
  return isDeepStrictEqual(await optionsOf(a), await optionsOf(b));
}

/** For each member of a zip, how many records come before its own. */
function memberStartsOf({ sources }: Manifest): Map<string, number> {
  const starts = new Map<string, number>();
  let start = 0;
  for (const { member, records = 0 } of sources) {
    if (member !== undefined) starts.set(member, start);
    start += records;
  }
  return starts;
}
