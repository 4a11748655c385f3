/** Compares the current loads with the last publication, and gives an id to each load that enters. */
import { hash, randomUUID } from "node:crypto";
import { type Block, BlockBuilder, type CurrentLoad, type LogState } from "#ledger";
import type { CurrentState } from "./current-state.ts";
import { digestOfStages } from "./merge-ranks.ts";
import {
  LOAD_ROWS,
  type LoadDescription,
  LOAD_ROW_SCHEMA,
  type PublicationHeader,
  StoredLoads,
} from "./publication-log.ts";

/** The publication that holds exactly the current loads. It is the last one, unless anything has changed since. */
export class Publication {
  readonly current: CurrentState;
  readonly last: LogState<PublicationHeader>;
  readonly isNew: boolean;
  readonly number: number;
  readonly header: PublicationHeader;
  readonly blocks: readonly Block[];
  /** The ids of the current loads, in the order of their deliveries. */
  readonly ids: Uint32Array;
  /** These are indexed by id. A load's position counts from 1, and is 0 once it has left. */
  readonly #positions: Uint32Array;
  readonly #enteredIn: Uint32Array;
  readonly #amendedIn: Uint32Array;
  /** Only a merge asks about the loads that have left. */
  readonly #stored: StoredLoads | undefined;

  constructor(last: LogState<PublicationHeader>, current: CurrentState) {
    const { version, revision } = current.contract;
    const before = last.entry?.version === version ? last.entry : undefined;
    const stored = new StoredLoads(before ? last.segments.flat() : [], before?.next_id ?? 1);
    const next = last.number + 1;
    let nextId = before?.next_id ?? 1;
    this.current = current;
    this.last = last;
    this.ids = new Uint32Array(current.size);
    this.#positions = new Uint32Array(nextId + current.size);
    this.#enteredIn = new Uint32Array(nextId + current.size);
    this.#amendedIn = new Uint32Array(nextId + current.size);
    this.#stored = current.contract.merge ? stored : undefined;

    const changes = new BlockBuilder(() => LOAD_ROW_SCHEMA);
    for (let position = 0; position < current.size; position++) {
      const load = current.at(position);
      const { time, rowsDigest, entryDigest } = describeLoad(current, load);
      let row = stored.findLive(load.load).find((each) => each.rowsDigest === rowsDigest && !this.isLive(each.id));
      if (row?.entryDigest !== entryDigest) {
        const { id = nextId++, enteredIn = next } = row ?? {};
        row = { id, load: load.load, publication: next, enteredIn, hasLeft: 0, rowsDigest, entryDigest, time };
        changes.add(LOAD_ROWS, row);
      }
      this.ids[position] = row.id;
      this.#positions[row.id] = position + 1;
      this.#enteredIn[row.id] = row.enteredIn;
      this.#amendedIn[row.id] = row.publication;
    }
    let hasLeavers = false;
    for (let id = 1; id < (before?.next_id ?? 1); id++) {
      const row = this.isLive(id) ? undefined : stored.newest(id);
      if (!row || row.hasLeft) continue;
      changes.add(LOAD_ROWS, { ...row, publication: next, hasLeft: 1 });
      hasLeavers = true;
    }

    const blocks = changes.finish();
    const haveRowsChanged = before?.revision !== revision || hasLeavers || nextId > before.next_id;
    const haveLoadsChanged = haveRowsChanged || blocks.length > 0;
    const decisions = current.history.decisions.log.length;
    this.isNew = haveLoadsChanged || before!.decisions !== decisions;
    this.number = this.isNew ? next : last.number;
    this.blocks = [...stored.table.blocks, ...blocks] as typeof blocks;
    this.header = {
      series: before?.series ?? randomUUID(),
      version,
      revision,
      published_at: this.isNew ? new Date().toISOString() : before!.published_at,
      next_id: nextId,
      rows_changed_in: haveRowsChanged ? next : before!.rows_changed_in,
      last_left_in: hasLeavers ? next : (before?.last_left_in ?? 0),
      loads_changed_in: haveLoadsChanged ? next : (before!.loads_changed_in ?? last.number),
      decisions,
    };
  }

  isLive(id: number): boolean {
    return this.#positions[id]! > 0;
  }

  /** The position of a live id's load in `current`. */
  positionOf(id: number): number {
    return this.#positions[id]! - 1;
  }

  load(id: number): CurrentLoad {
    return this.current.at(this.positionOf(id));
  }

  enteredIn(id: number): number {
    return this.#enteredIn[id]!;
  }

  /** The ids of the current loads that entered after a publication. */
  enteredAfter(number: number): Uint32Array {
    return this.ids.filter((id) => this.enteredIn(id) > number);
  }

  /** The publication in which its entry in the table of loads last changed. */
  amendedIn(id: number): number {
    return this.#amendedIn[id]!;
  }

  /** Under `merge`, what is known of how an id ranked before it left. */
  departed(id: number): LoadDescription {
    return this.#stored!.newest(id);
  }
}

/**
 * Whether a publication has the current contract, loads and deliveries. Which records are superseded follows from those,
 * so `current` need not know that.
 */
export function holdsCurrentLoads({ entry, segments }: LogState<PublicationHeader>, current: CurrentState): boolean {
  if (entry?.version !== current.contract.version || entry.revision !== current.contract.revision) return false;
  const stored = new StoredLoads(segments.flat(), entry.next_id);
  let live = 0;
  for (let id = 1; id < entry.next_id; id++) if (!stored.newest(id).hasLeft) live++;
  if (live !== current.size) return false;
  for (let position = 0; position < current.size; position++) {
    const load = current.at(position);
    const { entryDigest } = describeLoad(current, load);
    if (!stored.findLive(load.load).some((row) => row.entryDigest === entryDigest)) return false;
  }
  return true;
}

/** With no superseded records, the `rowsDigest` of a merge's load is the digest of its stages. */
function describeLoad(current: CurrentState, load: CurrentLoad): LoadDescription {
  const { deliveries, addsTo } = load;
  const stages = current.contract.merge ? current.stagesOf(load) : undefined;
  const first = Number.parseInt(deliveries[0]!.sourceId.slice(0, 10), 16);
  // Two files of fixed rejects have the same stages, and rank by their own deliveries.
  const ranking = stages ? digestOfStages(stages) + (addsTo === undefined ? 0 : first) : 0;
  const superseded = current.supersededIn(load);
  const rowsDigest = superseded
    ? Number.parseInt(hash("sha256", JSON.stringify([[...superseded], ranking || null])).slice(0, 12), 16)
    : ranking;
  return { time: stages?.at(-1)!.time ?? 0, rowsDigest, entryDigest: first + deliveries.length + ranking };
}
