/**
 * Explains a conversion's problems, and says which edits of the contract would cure them. Every edit is tried before it
 * is shown, so the proposals may guess, while the advice is known to load the values as it says.
 */
import type { Accepted, Conversion, FileLayout, ProblemKind, Refused } from "#convert";
import { hasRecordsOf, MAX_PROBLEMS_LISTED } from "#convert/sampling";
import { CauseGrouper, isSameCause, type ProblemGroup } from "../causes.ts";
import type { Excerpt } from "../excerpt.ts";
import { survey } from "../survey.ts";
import { type Choice, type Remedy, remedyOf } from "./choice.ts";
import { isLabelledTotal, isNote, rowOf } from "./csv-rows.ts";
import { NonRecordFinder, type NonRecords } from "./non-records.ts";
import { withSample } from "./sample.ts";
import { type Cure, findCures } from "./search.ts";
import { estimateBytes, situationOf } from "./situation.ts";
import { MAX_BYTES_COMPARED, type Subject, Trials, unlessFailed } from "./trials.ts";

/** A group of problems that one change would fix. */
export interface Cause extends ProblemKind {
  readonly count: number;
  /** True when only the file's first problems were counted, so that the true count may be higher. */
  readonly at_least: boolean;
  readonly examples: readonly Excerpt[];
  /** Null when no change to the contract is known to help, so that the file itself must be fixed. */
  readonly remedy: Remedy | null;
}

/** It holds the file's values, so never log it. */
export interface Advice {
  /** The commonest cause comes first. */
  readonly causes: readonly Cause[];
  /** What would let a file be read that was refused as a whole. */
  readonly remedy: Remedy | null;
}

/** What a conversion or a quarantine record says of a refused source. */
export type Refusal = Pick<Refused, "status" | "error" | "problems" | "layouts" | "counts" | "sizes">;

/** With more bad records than this, each trial would take long and hold much, so a sample stands in. */
const MAX_BAD_COMPARED = 20_000;

/** Rows that are not records, and the edit that takes them all out, if there is one. */
interface Removal extends NonRecords {
  readonly cure: Cure | undefined;
}

/** An accepted conversion must have had no limit on bad records, and its files must still be in scratch. */
export async function advise(subject: Subject, conversion: Accepted | Refusal): Promise<Advice> {
  const bytes = conversion.sizes?.reduce((sum, size) => sum + size, 0) ?? estimateBytes(subject.spec.files);
  return conversion.status === "accepted"
    ? adviseOnRecords(subject, conversion, bytes)
    : adviseOnRefusal(subject, conversion, bytes);
}

async function adviseOnRecords(subject: Subject, conversion: Accepted, bytes: number): Promise<Advice> {
  if (conversion.counts.quarantined === 0) return { causes: [], remedy: null };
  const { signal, spec } = subject;
  const { contract } = spec.contractFile;
  const finder = new NonRecordFinder(contract);
  const whole = await survey(conversion, contract, signal, (record) => finder.notice(record).problems);
  const nonRecords = spec.fix ? [] : await finder.find(conversion, whole);
  const { groups } =
    nonRecords.length === 0
      ? whole
      : await survey(conversion, contract, signal, ({ id, problems }) =>
          nonRecords.some(({ group }) => group.records.has(id)) ? [] : problems,
        );

  const trials = new Trials(subject, { conversion, survey: whole }, bytes);
  const situation = situationOf(subject, whole.layouts, conversion);
  const isLarge = bytes > MAX_BYTES_COMPARED || whole.bad.size > MAX_BAD_COMPARED || whole.isPartial;
  const causes: Cause[] = [];
  const addCause = (group: ProblemGroup, remedy: Remedy | null): void =>
    void causes.push(causeOf(group, remedy, whole.isPartial));
  const removals: Removal[] = [];
  for (const found of nonRecords) {
    const { group, tiers } = found;
    const cures = await findCures(trials, situation, group, { tiers });
    // A label that good records have too would take those with it.
    const cure = cures.find(({ leaves, discards }) => leaves === 0 && discards <= group.records.size);
    addCause(group, remedyOf(cure ? [cure] : [], spec.contractFile, group));
    removals.push({ ...found, cure });
  }
  // An empty cell may be a value, such as false, which the cure for the other values of its column then reads.
  const isMissing = ({ kind }: ProblemGroup): number => Number(kind.code === "missing_value");
  const wholeColumns = new Map<string, Remedy | null>();
  for (const group of groups.toSorted((a, b) => isMissing(a) - isMissing(b))) {
    const column = JSON.stringify([group.kind.table, group.kind.column]);
    const given = removalsFor(group.kind, removals);
    if (given === null) addCause(group, null);
    else if (isMissing(group) && wholeColumns.has(column)) addCause(group, wholeColumns.get(column)!);
    else if (isLarge) addCause(group, await remedyBySample(subject, group, whole.layouts, given));
    else {
      const cures = await findCures(trials, situation, group, { given });
      const remedy = remedyOf(cures, spec.contractFile, group);
      if (cures[0]?.leaves === 0 && cures[0].discards === 0) wholeColumns.set(column, remedy);
      addCause(group, remedy);
    }
  }
  return { causes: causes.sort((a, b) => b.count - a.count), remedy: null };
}

/**
 * What cures a problem would also let in a row of totals that has it, unless that row is taken out too. Returns the
 * edits that do so, or null if there is such a row and no such edit.
 */
function removalsFor(kind: ProblemKind, removals: readonly Removal[]): Cure[] | null {
  const isSame = (other: ProblemKind): boolean => isSameCause(other, kind);
  const isShape = kind.code === "missing_value" || kind.code === "field_count";
  const sharing = removals.filter(({ problems }) => problems.flat().some(isSame));
  const isUnsafe = sharing.some(
    ({ cure, problems }) => !cure && (isShape || problems.some((own) => own.every(isSame))),
  );
  return isUnsafe ? null : sharing.flatMap(({ cure }) => cure ?? []);
}

async function adviseOnRefusal(subject: Subject, refusal: Refusal, bytes: number): Promise<Advice> {
  const { error, problems, layouts, counts } = refusal;
  const { contractFile } = subject.spec;
  const grouper = new CauseGrouper(contractFile.contract, layouts);
  for (const problem of problems) grouper.add(problem);
  const isPartial = counts === null || problems.length >= MAX_PROBLEMS_LISTED;
  const causes: Cause[] = [];
  for (const group of grouper.groups()) {
    // Under a broken header or quote, the problems of records may be only its symptoms.
    const isSound = error.code === "too_many_bad_records";
    causes.push(causeOf(group, isSound ? await remedyBySample(subject, group, layouts, []) : null, isPartial));
  }
  const cures = await findCures(new Trials(subject, null, bytes), situationOf(subject, layouts), error);
  return { causes, remedy: remedyOf(cures, contractFile, null) };
}

async function remedyBySample(
  subject: Subject,
  { kind, problems }: ProblemGroup,
  layouts: readonly FileLayout[],
  given: readonly Cure[],
): Promise<Remedy | null> {
  const file = layouts.find((one) => hasRecordsOf(one, problems[0] ?? kind));
  if (!file?.layout) return null;
  // A sample has no end at which to try a footer, and must not take a row of totals for a record.
  const records = problems.filter((problem) => {
    const row = rowOf({ id: 0, problems: [problem] }, subject.spec.contractFile.contract, file);
    return hasRecordsOf(file, problem) && (!row || !(isLabelledTotal(row) || isNote(row)));
  });
  if (records.length === 0 || !subject.allowance.take(0)) return null;
  return withSample(subject, records, file, (sample) => {
    const { runner, spec, signal } = sample;
    async function search(conversion: Conversion): Promise<Remedy | null> {
      if (conversion.status === "refused") return null;
      const found = await survey(conversion, spec.contractFile.contract, signal, (record) => record.problems);
      const group = found.groups.find((other) => isSameCause(other.kind, kind));
      if (!group) return null;
      const trials = new Trials(sample, { conversion, survey: found }, conversion.sizes[0]!);
      // The sample's counts say nothing of the source, in which other records may well be good.
      const situation = { ...situationOf(sample, found.layouts, conversion), counts: null };
      return remedyOf(await findCures(trials, situation, group, { given }), spec.contractFile, group, "sample");
    }
    return unlessFailed(runner.convert({ ...spec, maxBad: "unlimited" }, { signal }, search));
  });
}

function causeOf({ kind, count, examples }: ProblemGroup, remedy: Remedy | null, isPartial: boolean): Cause {
  return { ...kind, count, at_least: isPartial, examples, remedy };
}

export type { Choice, Remedy };
