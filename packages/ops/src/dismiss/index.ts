/** `headrace dismiss`: records that a missing day, an unusual volume or a new field needs no action, or undoes that. */
import { UsageError } from "#contract";
import type { Dataset } from "#dataset";
import { type DatasetHistory, type DismissalCode, fieldId, keyHash, readDatasetHistory } from "#ledger";
import { parseDay } from "../expectations/days.ts";
import { Drift } from "../expectations/drift.ts";
import { listDays } from "../expectations/index.ts";
import { findOutliers } from "../expectations/volume.ts";
import { type LedgerView, readLedgerView } from "../status/ledger-view.ts";

export interface DismissRequest {
  readonly days?: readonly string[] | undefined;
  /** Keys, or source ids. */
  readonly files?: readonly string[] | undefined;
  readonly fields?: readonly string[] | undefined;
  /** All that is open. For an undo, all that has been dismissed. */
  readonly all?: boolean | undefined;
}

/** The subjects that changed, by kind: days, source ids and field ids. */
export type Dismissed = { readonly dataset: string } & Readonly<Record<DismissalCode, readonly string[]>>;

const CODES = ["missing_period", "unusual_volume", "drift"] as const;
const MAX_REASON_LENGTH = 500;

export async function dismiss(dataset: Dataset, request: DismissRequest, reason: string): Promise<Dismissed> {
  if (reason.trim() === "" || reason.length > MAX_REASON_LENGTH)
    throw new UsageError(`Give a reason, of up to ${MAX_REASON_LENGTH} characters.`);
  const { ledger, name } = dataset;
  const view = await readLedgerView(dataset, null, {});
  const history = await readDatasetHistory(ledger, view);
  const changed = await findSubjects(view, history, request);
  for (const code of CODES) {
    changed[code] = [...new Set(changed[code])].filter((subject) => !history.decisions.dismissalOf(code, subject));
    if (changed[code].length > 0)
      await ledger.decisions.add({ kind: "dismiss", code, subjects: changed[code], reason: reason.trim() });
  }
  return { dataset: name, ...changed };
}

export async function undoDismissal(dataset: Dataset, request: DismissRequest): Promise<Dismissed> {
  const { ledger, name } = dataset;
  const { days = [], files = [], fields = [], all } = request;
  const { versions } = await ledger.index.read();
  const sourcesOf = (key: string): string[] =>
    versions.flatMap((records) => records.key(keyHash(key)).receipts.map(({ sourceId }) => sourceId));
  const named = {
    missing_period: new Set(days.map(checkDay)),
    unusual_volume: new Set([...files, ...files.flatMap(sourcesOf)]),
    drift: new Set(fields.map(fieldId)),
  };
  const changed: Record<DismissalCode, string[]> = { missing_period: [], unusual_volume: [], drift: [] };
  for (const decision of (await ledger.readDecisions()).inForce("dismiss")) {
    const { code, subjects, reason } = decision;
    const { undone, kept } = Object.groupBy(subjects, (each) => (all || named[code].has(each) ? "undone" : "kept"));
    if (!undone) continue;
    // The others are dismissed again first, so that a crash cannot reopen them.
    if (kept) await ledger.decisions.add({ kind: "dismiss", code, subjects: kept, reason });
    await ledger.decisions.undo([decision]);
    changed[code].push(...undone);
  }
  return { dataset: name, ...changed };
}

/** Throws a UsageError for a name that fits nothing. A day need not be missing yet, so a holiday can be given ahead. */
async function findSubjects(
  view: LedgerView,
  history: DatasetHistory,
  { days = [], files = [], fields = [], all }: DismissRequest,
): Promise<Record<DismissalCode, string[]>> {
  const { dataset, states } = view;
  const outliers = await findOutliers(dataset, history, Date.now());
  const drifted = new Drift(dataset, states.records, history.decisions).fields.map(({ id }) => id);
  if (all) {
    const missing = (await listDays(view, history)).filter(({ state }) => state === "missing");
    return {
      missing_period: missing.map(({ day }) => day),
      unusual_volume: outliers.map(({ id }) => id),
      drift: drifted,
    };
  }
  if (days.length > 0 && !dataset.settings.expect)
    throw new UsageError(`${dataset.name} has no \`expect\`, so no day of it can be missing.`);
  const refuse = (what: string): never => {
    throw new UsageError(`${dataset.name} has no ${what}. "headrace status" lists what can be dismissed.`);
  };
  return {
    missing_period: days.map(checkDay),
    unusual_volume: files.flatMap((file) => {
      const own = outliers.filter(({ id, row }) => id === file || states.records.entry(row).keyHash === keyHash(file));
      return own.length > 0 ? own.map(({ id }) => id) : refuse(`file of unusual volume named ${file}`);
    }),
    drift: fields.map((field) => drifted.find((id) => id === fieldId(field)) ?? refuse("new field of that name")),
  };
}

function checkDay(day: string): string {
  if (parseDay(day) === undefined) throw new UsageError(`"${day}" is not a date such as 2026-03-14.`);
  return day;
}
