/**
 * Explains a conversion's problems, and says which edits of the contract would cure them. Every edit is tried before it
 * is shown, so the proposals may guess, while the advice is known to load the values as it says.
 */
import { DEFAULT_LIMITS } from "#contract";
import type { Accepted, Conversion, FileLayout, ProblemKind, Refused } from "#convert";
import { FileError, readPayload } from "#convert/sampling";
import { openStoredFile } from "#runner";
import { unlessGone } from "#store";
import { CauseGrouper, isSameCause, type ProblemGroup } from "../causes.ts";
import type { Excerpt } from "../excerpt.ts";
import { survey } from "../survey.ts";
import { type Choice, type Remedy, remedyOf } from "./choice.ts";
import { isLabelledTotal, isNote, rowOf } from "./csv-rows.ts";
import { NonRecordFinder } from "./non-records.ts";
import type { Situation } from "./proposal.ts";
import { withSample } from "./sample.ts";
import { type Cure, findCures } from "./search.ts";
import { MAX_BYTES_COMPARED, type Subject, Trials, unlessFailed } from "./trials.ts";

/** A group of problems that one change would fix. */
export interface Cause extends ProblemKind {
  readonly count: number;
  readonly examples: readonly Excerpt[];
  /** Null when no change to the contract is known to help, so that the file itself must be fixed. */
  readonly remedy: Remedy | null;
}

/** It holds the file's values, so never log it. */
export interface Advice {
  /** The commonest cause comes first. */
  readonly causes: readonly Cause[];
  /** True when the file has more problems than the causes count. */
  readonly isPartial: boolean;
  /** What would let a file be read that was refused as a whole. */
  readonly remedy: Remedy | null;
}

/** What a conversion or a quarantine record says of a refused source. */
export type Refusal = Pick<Refused, "status" | "error" | "problems" | "layouts" | "counts" | "sizes">;

const START_BYTES = 1024 * 1024;

/** An accepted conversion must have had no limit on bad records, and its files must still be in scratch. */
export async function advise(subject: Subject, conversion: Accepted | Refusal): Promise<Advice> {
  const sizes = conversion.sizes ?? subject.spec.files.map(({ object }) => object.size);
  const bytes = sizes.reduce((sum, size) => sum + size, 0);
  return conversion.status === "accepted"
    ? adviseOnRecords(subject, conversion, bytes)
    : adviseOnRefusal(subject, conversion, bytes);
}

async function adviseOnRecords(subject: Subject, conversion: Accepted, bytes: number): Promise<Advice> {
  if (conversion.counts.quarantined === 0) return { causes: [], isPartial: false, remedy: null };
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
  const causes: Cause[] = [];
  const removals: { readonly kinds: readonly ProblemKind[]; readonly cure: Cure }[] = [];
  for (const { group, tiers, kinds } of nonRecords) {
    const cures = await findCures(trials, situation, group, { tiers });
    causes.push(causeOf(group, remedyOf(cures.slice(0, 1), spec.contractFile, group)));
    if (cures[0]) removals.push({ kinds, cure: cures[0] });
  }
  for (const group of groups) {
    // What cures these records would also let in a row of totals with the same problem, unless that is taken out too.
    const given = removals
      .filter(({ kinds }) => kinds.some((kind) => isSameCause(kind, group.kind)))
      .map(({ cure }) => cure);
    const remedy =
      bytes > MAX_BYTES_COMPARED || whole.isPartial
        ? await remedyBySample(subject, group, whole.layouts, given)
        : remedyOf(await findCures(trials, situation, group, { given }), spec.contractFile, group);
    causes.push(causeOf(group, remedy));
  }
  return { causes: causes.sort((a, b) => b.count - a.count), isPartial: whole.isPartial, remedy: null };
}

async function adviseOnRefusal(subject: Subject, refusal: Refusal, bytes: number): Promise<Advice> {
  const { error, problems, layouts, counts } = refusal;
  const { contractFile } = subject.spec;
  const grouper = new CauseGrouper(contractFile.contract, layouts);
  for (const problem of problems) grouper.add(problem);
  const causes: Cause[] = [];
  for (const group of grouper.groups()) {
    // Under a broken header or quote, the problems of records may be only its symptoms.
    const isSound = error.code === "too_many_bad_records";
    causes.push(causeOf(group, isSound ? await remedyBySample(subject, group, layouts, []) : null));
  }
  const cures = await findCures(new Trials(subject, null, bytes), situationOf(subject, layouts), error);
  const isPartial = problems.length > 0 && problems.length !== counts?.quarantined;
  return { causes, isPartial, remedy: remedyOf(cures, contractFile, null) };
}

async function remedyBySample(
  subject: Subject,
  { kind, problems }: ProblemGroup,
  layouts: readonly FileLayout[],
  given: readonly Cure[],
): Promise<Remedy | null> {
  const file = layouts.find(({ tables }) => tables.includes(kind.table));
  if (!file?.layout) return null;
  // A sample has no end at which to try a footer, and must not take a row of totals for a record.
  const records = problems.filter((problem) => {
    const row = rowOf({ id: "", problems: [problem] }, subject.spec.contractFile.contract, file);
    return !row || !(isLabelledTotal(row) || isNote(row));
  });
  if (records.length === 0) return null;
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

function causeOf({ kind, count, examples }: ProblemGroup, remedy: Remedy | null): Cause {
  return { ...kind, count, examples, remedy };
}

function situationOf({ spec, signal }: Subject, layouts: readonly FileLayout[], conversion?: Accepted): Situation {
  const { contract } = spec.contractFile;
  async function readStart(name?: string): Promise<Buffer> {
    const file = openStoredFile(spec.files.find((one) => one.name === name) ?? spec.files[0]!, { signal });
    const chunks: Buffer[] = [];
    let length = 0;
    try {
      for await (const chunk of readPayload(file, DEFAULT_LIMITS)) {
        chunks.push(Buffer.from(chunk));
        if ((length += chunk.length) >= START_BYTES) break;
      }
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
    }
    return Buffer.concat(chunks);
  }
  return {
    contract,
    layouts,
    counts: conversion?.counts ?? null,
    unknownFields: conversion?.unknownFields ?? [],
    readStart: async (name) => (await unlessGone(() => readStart(name))) ?? Buffer.alloc(0),
  };
}

export type { Choice, Remedy };
