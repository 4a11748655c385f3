// Searches for the edits that cure one problem. A cure may take several steps, such as a format and then a time zone.
import type { FileProblem } from "#convert";
import type { ProblemGroup } from "../causes.ts";
import { mergeEdits } from "./edit.ts";
import { proposeForFile } from "./files.ts";
import type { Proposal, Situation, Tiers } from "./proposal.ts";
import { proposeForRecords } from "./records.ts";
import type { Trial, Trials } from "./trials.ts";

export type Problem = ProblemGroup | FileProblem;

export interface Cure extends Trial {
  /** Each of these builds on the one before. */
  readonly steps: readonly Proposal[];
}

interface SearchOptions {
  /** Takes the place of the usual proposals for the first step. */
  readonly tiers?: Tiers;
  /** The cures of other problems, which every cure of this one must include. */
  readonly given?: readonly Cure[];
}

const MAX_STEPS = 4;
const MAX_CURES = 4;

/** Returns the cures that are worth showing, with those that lose nothing first. */
export async function findCures(
  trials: Trials,
  start: Situation,
  target: Problem,
  { tiers, given = [] }: SearchOptions = {},
): Promise<Cure[]> {
  const group = "kind" in target ? target : null;
  const tried = new Set<string>();
  const givenSteps = given.flatMap(({ steps }) => steps);
  const givenDiscards = given.reduce((sum, { discards }) => sum + discards, 0);
  const loses = (cure: Cure): boolean =>
    cure.changes + cure.breaks > 0 || cure.discards > givenDiscards || cure.steps.some(({ isLossy }) => isLossy);

  async function extend(situation: Situation, problem: Problem, last: Cure | null): Promise<Cure[]> {
    const found: Cure[] = [];
    for (const tier of (last ? null : tiers) ?? (await propose(situation, problem, last === null))) {
      for (const proposal of tier) {
        // For a file, another value for a key that is already set is another choice, and not a next step.
        if (!group && last?.steps.some((step) => overrides(proposal, step))) continue;
        const steps = [...(last?.steps ?? []), proposal];
        const trial = await trials.run(mergeEdits([...steps, ...givenSteps].flatMap(({ edits }) => edits)), group);
        if (!trial || tried.has(trial.contractFile.sha256)) continue;
        tried.add(trial.contractFile.sha256);
        const cure = { ...trial, steps };
        const left = problemsLeft(trial, group);
        const isProgress = trial.cures > (last?.cures ?? 0) || (!group && trial.survey && isClean(trial));
        if (!isProgress && left.some((other) => causeOf(other) === causeOf(problem))) continue;
        const further: Cure[] = [];
        for (const next of steps.length < MAX_STEPS ? left : []) {
          if (further.length === 0) further.push(...(await extend(situationAfter(trial, situation), next, cure)));
        }
        // If the next step only adds a loss, a person may prefer to stop here.
        const isWorthStopping = further.every((one) => loses(one) && !loses(cure));
        found.push(...further, ...(isProgress && isWorthStopping ? [cure] : []));
      }
      if (found.some((cure) => !loses(cure))) break;
    }
    return found;
  }

  const cures = (await extend(start, target, null)).filter((cure) => !group || cure.breaks < cure.cures);
  const most = Math.max(0, ...cures.map((cure) => (loses(cure) ? 0 : cure.cures)));
  const isNeedless = ({ changes, breaks, cures, steps }: Cure): boolean =>
    changes + breaks > 0 && cures <= most && !(breaks === 0 && steps.some(({ mayCorrect }) => mayCorrect));
  return cures
    .filter((cure) => !isNeedless(cure))
    .sort((a, b) => Number(loses(a)) - Number(loses(b)))
    .slice(0, MAX_CURES)
    .map((cure) => ({ ...cure, steps: [...cure.steps, ...givenSteps] }));
}

function overrides(later: Proposal, earlier: Proposal): boolean {
  const keysOf = ({ edits }: Proposal): string[] =>
    edits.flatMap(({ path, keys }) => Object.keys(keys).map((key) => JSON.stringify([path, key])));
  return keysOf(later).some((key) => keysOf(earlier).includes(key));
}

function propose(situation: Situation, problem: Problem, isFirst: boolean): Promise<Tiers> {
  return "kind" in problem ? proposeForRecords(situation, problem, isFirst) : proposeForFile(situation, problem);
}

/** Once a file can be read, its bad records are for the next check. An edit for records must not get the file refused. */
function problemsLeft({ conversion, survey }: Trial, group: ProblemGroup | null): readonly Problem[] {
  if (conversion.status === "refused") return group ? [] : [conversion.error];
  return group ? survey!.groups : [];
}

/** A file may be cured and yet have no record. */
function isClean({ conversion: { counts } }: Trial): boolean {
  return counts?.quarantined === 0;
}

function causeOf(problem: Problem): string {
  const { code, message } = "kind" in problem ? problem.kind : problem;
  return `${code} ${message}`;
}

function situationAfter({ contractFile: { contract }, conversion, survey }: Trial, before: Situation): Situation {
  if (conversion.status === "refused") return { ...before, contract };
  const { counts, unknownFields } = conversion;
  return { ...before, contract, counts, unknownFields, layouts: survey!.layouts };
}
