/** Gives a merge's contenders the columns that break a tie in `order_by`. */
import { parseRecordNumbers } from "#ledger";
import { selectLists } from "./duckdb.ts";
import type { LoadFiles } from "./load-files.ts";
import { digestOfStages, type Stage } from "./merge-ranks.ts";
import type { Publication } from "./publication.ts";

/** A fixed record ranks where its original stood. */
const POSITION = "coalesce(original, record)";
/** The greatest wins: the later delivery, the later record, and then the later fix. */
export const TIE_BREAKERS = ["delivered", "place", POSITION, "own", "record"];

/** Greater than any record's number and any delivery's place. */
const LAST = Number.MAX_SAFE_INTEGER;

/** A join of `contenders`, which has these load ids, with the other columns of `TIE_BREAKERS`. */
export async function joinRanks(loads: LoadFiles, ids: readonly number[]): Promise<string> {
  const fixed: Record<"id" | "record" | "original", number[]> = { id: [], record: [], original: [] };
  const { publication } = loads;
  const fixes = ids.filter((id) => publication.isLive(id) && publication.load(id).addsTo !== undefined);
  for await (const { id, manifest } of loads.records(fixes)) {
    for (const [index, original] of parseRecordNumbers(manifest.fixes?.originals ?? "").entries()) {
      fixed.id.push(id);
      fixed.record.push(index + 1);
      // A row that someone has added to fixed rejects has no original, and comes after every record that has.
      fixed.original.push(original || LAST);
    }
  }
  const stages = listStages(publication, ids);
  const join =
    stages.load_id.length > ids.length
      ? `ASOF JOIN (${selectLists(stages)}) ON contenders.id = load_id AND ${POSITION} <= through`
      : `JOIN (${selectLists(stages)}) ON contenders.id = load_id`;
  return `contenders LEFT JOIN (${selectLists(fixed)}) USING (id, record) ${join}`;
}

type StageLists = Record<"load_id" | "through" | "delivered" | "place" | "own", number[]>;

/**
 * A row for each stage of each load, with the number of its last record. A load that has left wins any tie in time. At
 * worst, that makes the merge read the earlier loads when it need not. But a load that left because it grew loses to its
 * own records in the longer load.
 */
function listStages(publication: Publication, ids: readonly number[]): StageLists {
  const { current } = publication;
  const lists: StageLists = { load_id: [], through: [], delivered: [], place: [], own: [] };
  const rows: number[] = [];
  function add(id: number, through: number, time: number, own: number): void {
    lists.load_id.push(id);
    lists.through.push(through);
    lists.delivered.push(time);
    lists.own.push(own);
  }
  function addStages(id: number, stages: readonly Stage[], own: number): void {
    for (const stage of stages) {
      add(id, stage === stages.at(-1) ? LAST : stage.receipt.read, stage.time, own);
      rows.push(current.ranks.rowOf(stage));
    }
  }

  const { live = [], departed = [] } = Object.groupBy(ids, (id) => (publication.isLive(id) ? "live" : "departed"));
  const unmatched = new Set(departed);
  const departedByTime = Map.groupBy(departed, (id) => publication.departed(id).time);
  for (const id of live) {
    const stages = current.stagesOf(publication.load(id));
    addStages(id, stages, publication.positionOf(id));
    for (let count = 1; count < stages.length; count++) {
      for (const other of departedByTime.get(stages[count - 1]!.time) ?? []) {
        const earlier = stages.slice(0, count);
        const isSame = publication.departed(other).rowsDigest === digestOfStages(earlier);
        if (isSame && unmatched.delete(other)) addStages(other, earlier, -1);
      }
    }
  }
  lists.place = current.ranks.placesOf(rows);
  for (const id of unmatched) {
    add(id, LAST, publication.departed(id).time, LAST);
    lists.place.push(LAST);
  }
  return lists;
}
