/**
 * Checks the keys and references of a file of fixed rejects, as if its records had been in the original file. The rows
 * that are already loaded join the logs of the first pass. There, a positive number is a record of the file, and a
 * negative one is a loaded row's original number.
 */
import { type Contract, outputColumns, type Table } from "#contract";
import type { FixViolations, LoadedRows } from "../conversion.ts";
import type { FixMarks } from "../rejects/fix-marks.ts";
import { findOrphans, findSharedKeys } from "./key-search.ts";
import type { KeyConstraints, LoggedColumns } from "./keys.ts";
import { logLoadedKeys, UNNUMBERED } from "./loaded-keys.ts";

/** A fixed file after its first pass. */
interface FixedFile {
  readonly contract: Contract;
  /** The file's own table, and then those nested in it. */
  readonly tables: readonly Table[];
  readonly marks: FixMarks;
  readonly constraints: KeyConstraints;
  readonly against: readonly LoadedRows[] | undefined;
}

/** The groups of rows that share a key in one table, and the records of the file that lose it. */
interface KeyContest {
  readonly table: Table;
  readonly groups: readonly number[][];
  readonly losers: Set<number>;
}

export async function findFixViolations(file: FixedFile): Promise<FixViolations> {
  const { contract, tables, marks, constraints, against } = file;
  const withLoadedRows = async (logged: LoggedColumns): Promise<LoggedColumns> => {
    const columns = outputColumns(contract, contract.tables.find(({ name }) => name === logged.table)!);
    for (const rows of against ?? []) await logLoadedKeys(logged, columns, rows);
    return logged;
  };
  const broken: FixViolations["broken"][number][] = [];
  const { name, references } = tables[0]!;
  for (const [reference, { table, columns, parentColumns }] of against ? references.entries() : []) {
    const parents = await withLoadedRows(constraints.logged(table, parentColumns, false)!);
    const children = constraints.logged(name, columns, false)!;
    const orphans = findOrphans({ ...parents, without: [] }, { ...children, without: [] }, constraints.memoryBytes);
    broken.push({ table: name, reference, records: [...orphans] });
  }
  const contests: KeyContest[] = [];
  for (const table of tables) {
    const logged = constraints.logged(table.name, table.key, true);
    if (!logged) continue;
    const { log } = await withLoadedRows(logged);
    contests.push({ table, groups: findSharedKeys(log, constraints.memoryBytes), losers: new Set() });
  }
  const displaced = decideContests(contests, marks, new Set(broken.flatMap(({ records }) => records)));
  for (const { table, losers } of contests) broken.push({ table: table.name, records: ascending(losers) });
  return { broken: broken.filter(({ records }) => records.length > 0), displaced: ascending(displaced) };
}

/**
 * Fills in each contest's losers, and returns the loaded rows that lose. A record that is refused replaces no earlier
 * form of itself and displaces no row, and those rows may hold other records' keys. So it goes round until no more
 * records are refused.
 */
function decideContests(contests: readonly KeyContest[], marks: FixMarks, refused: Set<number>): Set<number> {
  const positionOf = (row: number): number => (row < 0 ? -row : marks.numbers[row - 1] || UNNUMBERED + row);
  const loaded = new Set(contests.flatMap(({ groups }) => groups.flat().flatMap((row) => (row < 0 ? -row : []))));
  for (;;) {
    const refusedBefore = refused.size;
    const replaced = new Set(marks.settled.filter((number, index) => loaded.has(number) && !refused.has(index + 1)));
    const [dropped, displaced] = [new Set<number>(), new Set<number>()];
    const takesPart = (row: number): boolean =>
      row > 0 ? !refused.has(row) && !dropped.has(row) : !replaced.has(-row) && !displaced.has(-row);
    for (const { table, groups, losers } of contests) {
      const refuses = table.onDuplicate === "quarantine";
      // Every group is judged before any loser is taken out, since the groups come in no fixed order.
      const lost = groups.flatMap((group) => {
        const rows = group.filter(takesPart).sort((a, b) => positionOf(a) - positionOf(b));
        if (table.onDuplicate === "keep_last") rows.reverse();
        // A reader can leave out only a row that has an original number.
        const isKept = rows[0]! < 0 || rows.some((row) => (refuses ? row < 0 : row === -UNNUMBERED));
        return isKept ? rows.filter((row) => row > 0) : rows.slice(1);
      });
      if (!refuses) losers.clear();
      for (const row of lost) {
        if (row < 0) displaced.add(-row);
        else for (const records of [losers, refuses ? refused : dropped]) records.add(row);
      }
    }
    if (refused.size === refusedBefore) return displaced;
  }
}

function ascending(numbers: Set<number>): number[] {
  return [...numbers].sort((a, b) => a - b);
}
