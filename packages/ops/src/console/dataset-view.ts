/** What the console keeps of each dataset between requests, and the status that follows from it. */
import pLimit from "p-limit";
import type { Dataset, FailedDataset } from "#dataset";
import type { Abortable } from "#store";
import { type DeadLetterRef, findOpenDeadLetters } from "../dlq/list.ts";
import type { OpsContext } from "../index.ts";
import {
  assess,
  countDeadLetters,
  DATASETS_AT_ONCE,
  type DatasetStatus,
  type DeadLetterStats,
  findTroubles,
  type LedgerStats,
  orFailure,
  readLedgerStats,
  type StatusReport,
} from "../status/index.ts";
import { type InputSurvey, surveyInput } from "../status/input-survey.ts";
import { type LedgerView, readLedgerView, readQueueIfUp, type WatchOptions } from "../status/ledger-view.ts";

export interface DatasetView extends LedgerView {
  readonly deadLetters: readonly DeadLetterRef[];
  /** If these cannot be read, the lists are still shown. */
  readonly stats: LedgerStats | FailedDataset;
}

/** By the name of each dataset, what was read of it or why that failed. */
export type ByDataset<T> = ReadonlyMap<string, T | FailedDataset>;

/** The status of a dataset whose input has not been listed yet. It may have more troubles, so it has no `healthy`. */
export interface PartialStatus extends LedgerStats, DeadLetterStats, Pick<DatasetStatus, "troubles"> {
  readonly partial: true;
}

export async function readViews(context: OpsContext, options: WatchOptions): Promise<ByDataset<DatasetView>> {
  const queue = await readQueueIfUp(context.queues, options);
  async function readView(dataset: Dataset): Promise<DatasetView> {
    const view = await readLedgerView(dataset, queue, options);
    const [open, stats] = await Promise.all([
      findOpenDeadLetters(dataset, view.states, queue, () => true),
      orFailure(dataset, readLedgerStats(view, options), options),
    ]);
    return { ...view, deadLetters: open.map((letter) => ({ ...letter, dataset })), stats };
  }
  const entries = await pLimit(DATASETS_AT_ONCE).map(context.datasets, async (dataset) => {
    return [dataset.name, await orFailure(dataset, readView(dataset), options)] as const;
  });
  return new Map(entries);
}

export async function surveyInputs(views: ByDataset<DatasetView>, options: Abortable): Promise<ByDataset<InputSurvey>> {
  /** Leaves out the survey's dead letters, since the view has them already. */
  async function survey(view: DatasetView): Promise<InputSurvey> {
    const { stats, shift } = await surveyInput(view, options);
    return { stats, shift };
  }
  const entries = await pLimit(DATASETS_AT_ONCE).map(views, async ([name, view]) => {
    return [name, "error" in view ? view : await orFailure(view.dataset, survey(view), options)] as const;
  });
  return new Map(entries);
}

/** Whether a dataset is paused is cheap to read, so that is never taken from its view. */
export async function readStatus(
  view: DatasetView | FailedDataset,
  survey: InputSurvey | FailedDataset | undefined,
): Promise<StatusReport | PartialStatus> {
  if ("error" in view) return view;
  const { dataset, stats, deadLetters } = view;
  if ("error" in stats) return stats;
  if (survey && "error" in survey) return survey;
  const { pausedAt } = await dataset.ledger.readDecisions();
  const known = { ...stats, ...countDeadLetters(deadLetters), paused_at: pausedAt };
  return survey ? assess(dataset, known, survey) : { ...known, partial: true, troubles: findTroubles(dataset, known) };
}
