// Sums up the audit of one conversion: which records did not load, and for what causes.
import { type Contract, fileTableOf } from "#contract";
import type { Accepted, FileLayout, RecordProblem } from "#convert";
import { CauseGrouper, type ProblemGroup } from "./causes.ts";
import { readAudit, readLayouts } from "./scratch-parquet.ts";

export interface BadRecord {
  /** Says which file it is in, and where. It is the same under any contract. */
  readonly id: number;
  readonly problems: readonly RecordProblem[];
}

export interface Survey {
  readonly groups: readonly ProblemGroup[];
  readonly layouts: readonly FileLayout[];
  /** The ids of the bad records, and of the records and lines that were filtered, dropped as duplicates or skipped. */
  readonly bad: ReadonlySet<number>;
  readonly leftOut: ReadonlySet<number>;
  /** True when the source has more problems than were read. */
  readonly isPartial: boolean;
}

/** Past this many, more problems are unlikely to show a new cause. */
const MAX_PROBLEMS = 200_000;
const SKIPPED_WITHOUT_LOSS = ["blank", "comment", "repeated_header"];

/** `pick` sees every bad record, and returns the problems of it that are to be grouped. */
export async function survey(
  conversion: Accepted,
  contract: Contract,
  signal: AbortSignal,
  pick: (record: BadRecord) => readonly RecordProblem[],
): Promise<Survey> {
  const layouts = await readLayouts(conversion);
  const grouper = new CauseGrouper(contract, layouts);
  const files = contract.tables.map((table) => fileTableOf(contract, table));
  const fileIndexes = new Map(contract.tables.map(({ name }, at) => [name, files.indexOf(files[at]!)]));
  // A zip's members are taken to lie one after another. In UTF-8, which `byte` counts, one may be 3 times its size.
  let zipBytes = 0;
  const memberStarts = new Map(
    conversion.zip?.members.map(({ name, size }) => [name, (zipBytes += 3 * size) - 3 * size]),
  );
  const [bad, leftOut] = [new Set<number>(), new Set<number>()];
  let [count, isPartial] = [0, false];
  for await (const { outcome, byte, problems } of readAudit(conversion, signal)) {
    const { table, code, member = "" } = problems[0]!;
    const id = ((memberStarts.get(member) ?? 0) + byte) * files.length + fileIndexes.get(table)!;
    if (outcome !== "quarantined") {
      if (leftOut.size < MAX_PROBLEMS && !SKIPPED_WITHOUT_LOSS.includes(code)) leftOut.add(id);
      continue;
    }
    isPartial = count >= MAX_PROBLEMS;
    if (isPartial) break;
    count += problems.length;
    bad.add(id);
    for (const problem of pick({ id, problems })) grouper.add(problem, id);
  }
  return { groups: grouper.groups(), layouts, bad, leftOut, isPartial };
}
