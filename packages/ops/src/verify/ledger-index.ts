/** Checks the index against the records that it is derived from. Having no index is not damage: readers then list. */
import { isDeepStrictEqual } from "node:util";
import type { Dataset } from "#dataset";
import { type IndexRow, recordsIn } from "#ledger";
import type { Abortable } from "#store";
import type { LoadProblem } from "./examine.ts";

export async function examineIndex({ ledger }: Dataset, { signal }: Abortable): Promise<LoadProblem[]> {
  const problems: LoadProblem[] = [];
  const add = (code: LoadProblem["code"], folder: string): void => {
    problems.push({ code, what: "index", url: ledger.store.url(folder) });
  };
  const checkpointed = await ledger.decisions.list({ signal });
  const stored = await ledger.decisions.listAfresh({ signal });
  if (!isDeepStrictEqual(checkpointed, stored.slice(0, checkpointed.length))) {
    add("out_of_date", ledger.layout.records("decisions"));
  }

  const { missing = [], deleted = [] } = (await ledger.index.compare({ signal })) ?? {};
  // A load in progress has a claim until it has a note, and may have left that note since the listing.
  const claimed = new Set(await Array.fromAsync(ledger.claims.list({ signal }), ({ load }) => load));
  const index = missing.length > 0 ? await ledger.index.read({ signal }) : undefined;
  const isLacking = (record: IndexRow): boolean => {
    if (index!.has(record)) return false;
    if (record.table !== "links") return record.table === "refusals" || !claimed.has(record.row.load);
    // A link is written first, so a job that failed may have left one that nothing depends on.
    const { receipts } = index!.version(record.version).key(record.row.keyHash);
    return receipts.some(
      ({ load, sourceId }) => load === record.row.subject || record.row.subject.startsWith(sourceId),
    );
  };
  const folders = [...recordsIn(missing).filter(isLacking), ...deleted].map(({ table, version, row }) =>
    table === "refusals"
      ? ledger.layout.records("quarantine", version) + row.refusal.keyHash
      : ledger.layout.records("receipts", version) + row.keyHash,
  );
  for (const folder of new Set(folders)) add("out_of_date", folder);
  return problems;
}
