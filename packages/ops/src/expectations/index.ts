/** What a dataset has been sent, against what was expected: missing days, unusual volumes and new fields. */
import type { Dataset } from "#dataset";
import type { DatasetHistory, DecisionIndex, DismissalCode, SourceStateIndex } from "#ledger";
import type { Abortable } from "#store";
import type { DatasetStats, DriftedField, UnusualVolume } from "#telemetry";
import type { LedgerView } from "../status/ledger-view.ts";
import type { ExpectedDay } from "./calendar.ts";
import { Drift } from "./drift.ts";
import { findOutliers, readUnusualVolume } from "./volume.ts";

export type { ExpectedDay };

export type Dismissible<Finding> = Finding & {
  readonly dismissed: { readonly reason: string; readonly at: string } | null;
};

/** What the console shows. Unlike a status, it has every expected day, and what has been dismissed. */
export interface Expectations {
  /** Null without `expect`. */
  readonly days: readonly Dismissible<ExpectedDay>[] | null;
  /** Null without `volume`. */
  readonly volumes: readonly Dismissible<UnusualVolume>[] | null;
  readonly drift: readonly Dismissible<DriftedField>[];
}

/** Of unusual volumes, and of drifted fields. */
const MAX_SHOWN = 50;

/** What no operator has dismissed. */
export async function readExpectationStats(
  view: LedgerView,
  history: DatasetHistory,
  options: Abortable,
): Promise<Pick<DatasetStats, "next_due_at" | "missing_periods" | "unusual_volumes" | "drift">> {
  const { dataset, states } = view;
  const { decisions } = history;
  const outliers = await findOutliers(dataset, history, Date.now(), options);
  const [open] = splitDismissed(outliers, "unusual_volume", decisions);
  const days = (await listDays(view, history)).filter(({ day }) => !decisions.dismissalOf("missing_period", day));
  return {
    next_due_at: days.find(({ state }) => state === "upcoming")?.due_at ?? null,
    missing_periods: days
      .filter(({ state }) => state === "missing")
      .map(({ day, due_at, cause }) => ({ day, due_at, cause }))
      .reverse(),
    unusual_volumes: await Promise.all(open.map((each) => readUnusualVolume(dataset, states.records, each, options))),
    drift: await readDrift(dataset, { records: states.records, decisions }, options),
  };
}

/** The drift that no operator has dismissed. */
export function readDrift(
  dataset: Dataset,
  { records, decisions }: Pick<SourceStateIndex, "records" | "decisions">,
  options?: Abortable,
): Promise<DriftedField[]> {
  const drift = new Drift(dataset, records, decisions);
  return drift.read(splitDismissed(drift.fields, "drift", decisions)[0], options);
}

export async function readExpectations(view: LedgerView, history: DatasetHistory): Promise<Expectations> {
  const { dataset, states } = view;
  const { decisions } = history;
  const dismissed = (code: DismissalCode, subject: string): Dismissible<unknown>["dismissed"] => {
    const decision = decisions.dismissalOf(code, subject);
    return decision ? { reason: decision.reason, at: decision.decided_at } : null;
  };
  const outliers = splitDismissed(await findOutliers(dataset, history, Date.now()), "unusual_volume", decisions);
  const drift = new Drift(dataset, states.records, decisions);
  const [days, volumes, fields] = await Promise.all([
    listDays(view, history),
    Promise.all(outliers.flat().map((outlier) => readUnusualVolume(dataset, states.records, outlier))),
    Promise.all(splitDismissed(drift.fields, "drift", decisions).map((some) => drift.read(some))),
  ]);
  const { expect, volume } = dataset.settings;
  return {
    days: expect && days.map((day) => ({ ...day, dismissed: dismissed("missing_period", day.day) })),
    volumes: volume && volumes.map((file) => ({ ...file, dismissed: dismissed("unusual_volume", file.source_id) })),
    drift: fields.flat().map((field) => ({ ...field, dismissed: dismissed("drift", field.id) })),
  };
}

/** The converters that read dates are loaded only for a dataset that needs them. */
export async function listDays(view: LedgerView, history: DatasetHistory): Promise<ExpectedDay[]> {
  if (!view.dataset.settings.expect) return [];
  return (await import("./calendar.ts")).listExpectedDays(view, history, Date.now());
}

function splitDismissed<Finding extends { readonly id: string }>(
  findings: readonly Finding[],
  code: DismissalCode,
  decisions: DecisionIndex,
): [open: Finding[], dismissed: Finding[]] {
  const isDismissed = ({ id }: Finding): boolean => decisions.dismissalOf(code, id) !== undefined;
  return [
    findings.filter((finding) => !isDismissed(finding)).slice(0, MAX_SHOWN),
    findings.filter(isDismissed).slice(0, MAX_SHOWN),
  ];
}
