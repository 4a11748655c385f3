/** Pages of dead letters and audit rows. Only the items on the requested page are read from storage. */
import pLimit from "p-limit";
import { UsageError } from "#contract";
import type { AuditRow } from "#convert/rejects";
import type { Dataset } from "#dataset";
import type { LoadRef } from "#ledger";
import { type DeadLetterRef, type DeadLetterSummary, readListed, summarise } from "../dlq/list.ts";
import { openAudit } from "../rejects/audit-file.ts";
import { isoTime } from "../time.ts";

export interface Paging {
  readonly offset: number;
  readonly limit: number;
}

export interface Page<Item> extends Paging {
  readonly total: number;
  readonly items: readonly Item[];
}

export interface DeadLetterQuery extends Paging {
  readonly code?: string | undefined;
}

export interface CauseCount {
  readonly code: string;
  readonly count: number;
  readonly datasets: readonly string[];
  readonly last_failed_at: string;
}

export interface DeadLetterList
  extends Page<DeadLetterSummary & { readonly key: string; readonly corrected: boolean }> {
  /** Every cause in the chosen dataset, whichever code is chosen. The commonest comes first. */
  readonly causes: readonly CauseCount[];
}

export type AuditPage = Page<AuditRow>;

export async function readDeadLetterPage(
  refs: readonly DeadLetterRef[],
  query: DeadLetterQuery,
): Promise<DeadLetterList> {
  const newestFirst = refs.toSorted((a, b) => b.failedAt - a.failedAt);
  const byCode = Map.groupBy(newestFirst, ({ code }) => code);
  const causes = Array.from(byCode, ([code, letters]) => ({
    code,
    count: letters.length,
    datasets: [...new Set(letters.map(({ dataset }) => dataset.name))].sort(),
    last_failed_at: isoTime(letters[0]!.failedAt),
  }));
  const { offset, limit } = query;
  const chosen = query.code ? (byCode.get(query.code) ?? []) : newestFirst;
  const items = await pLimit(16).map(chosen.slice(offset, offset + limit), async (ref) => {
    const letter = await readListed(ref);
    return { ...summarise(letter), key: letter.job.source.key, corrected: letter.corrected };
  });
  causes.sort((a, b) => b.count - a.count || a.code.localeCompare(b.code));
  return { total: chosen.length, offset, limit, items, causes };
}

export async function readAuditPage({ ledger }: Dataset, ref: LoadRef, { offset, limit }: Paging): Promise<AuditPage> {
  if ((await ledger.readDecisions()).isErased(ref.load))
    throw new UsageError("This load was erased, and its audit with it.");
  const audit = await openAudit(ledger.store, ledger.layout.audit(ref));
  if (!audit) throw new UsageError("This load has no audit: it needed none, or it has expired or been deleted.");
  return { total: audit.length, offset, limit, items: await audit.rows(offset, offset + limit) };
}
