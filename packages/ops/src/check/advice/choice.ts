// Turns a cure into what a person is shown: the YAML to paste, the number to raise, and what the trial found.
import type { ContractFile } from "#contract";
import { revisionConflicts } from "#contract/parse";
import { plural } from "#telemetry";
import type { ProblemGroup } from "../causes.ts";
import type { Reading } from "./compare-rows.ts";
import { type Change, describeEdits, describeKeys, mergeEdits, ownerOf } from "./edit.ts";
import { show, valueReader } from "./proposal.ts";
import type { Cure } from "./search.ts";
import type { Effects } from "./trials.ts";

export interface Remedy {
  /** Where the `keys` of the first choice go. */
  readonly on: Change["on"];
  /** Any one is enough. Those that lose nothing come first. */
  readonly choices: readonly Choice[];
}

/** It holds the file's values, so never log it. */
export interface Choice extends Effects {
  /** What to write in the contract. */
  readonly edits: readonly Change[];
  /** The keys that the first of those adds, as the inside of a YAML flow map. */
  readonly keys: string;
  readonly needs: "revision" | "version";
  /** The line that numbers the edited contract, such as `revision: 2`. */
  readonly set: string;
  /** Whether it was tried on the whole source, or on some bad records alone. The counts are of what was tried. */
  readonly tried: "source" | "sample";
  /** How the first bad values would load. */
  readonly readings: readonly Reading[];
  /** The readings and the counts in sentences, and then what else to know before taking it. */
  readonly notes: readonly string[];
}

const MAX_READINGS = 3;

/** `group` is null for the cures of a whole file. */
export function remedyOf(
  cures: readonly Cure[],
  original: ContractFile,
  group: ProblemGroup | null,
  tried: Choice["tried"] = "source",
): Remedy | null {
  const choices = cures.map((cure) => choiceOf(cure, original, group, tried));
  return cures[0] ? { on: ownerOf(cures[0].steps[0]!.edits[0]!.path), choices } : null;
}

function choiceOf(cure: Cure, { contract }: ContractFile, group: ProblemGroup | null, tried: Choice["tried"]): Choice {
  const { contractFile, steps, cures, discards, breaks, changes } = cure;
  const edits = mergeEdits(steps.flatMap((step) => step.edits));
  const needs = revisionConflicts(contract, contractFile.contract).length > 0 ? "version" : "revision";
  const readings = group ? readingsOf(cure, group) : [];
  const notes = [
    ...(group ? describeRecords(cure, readings) : describeFile(cure)),
    cure.example && `One row loads as ${Array.from(cure.example, ([name, to]) => `${name}: ${show(to)}`).join(", ")}.`,
    tried === "sample" && `Tried only on ${plural(group!.records.size, "bad record")}, and on none that loaded.`,
    ...new Set(steps.map(({ caution }) => caution)),
  ];
  return {
    edits: describeEdits(contractFile, edits),
    keys: describeKeys(edits[0]!),
    needs,
    set: `${needs}: ${contract[needs] + 1}`,
    tried,
    cures,
    discards,
    breaks,
    changes,
    readings,
    notes: notes.filter((note) => typeof note === "string"),
  };
}

function readingsOf({ contractFile: { contract }, survey }: Cure, { kind, values }: ProblemGroup): Reading[] {
  const column = contract.tables
    .find(({ name }) => name === kind.table)!
    .columns.find(({ name }) => name === kind.column);
  if (!column) return [];
  const read = valueReader(column);
  return values
    .values()
    .filter((from) => !survey!.groups.some((left) => left.values.has(from)) && !column.drop.includes(from))
    .flatMap((from) => [read(from)].flatMap((to) => (to === undefined || to === from ? [] : { from, to })))
    .take(MAX_READINGS)
    .toArray();
}

function describeRecords(cure: Cure, readings: readonly Reading[]): (string | false)[] {
  const { leaves, discards, breaks, changes, changed } = cure;
  const example = changed ? `: ${show(changed.from)} becomes ${show(changed.to)}` : "";
  return [
    readings.length > 0 && `Reads ${readings.map(({ from, to }) => `${show(from)} as ${show(to)}`).join(", ")}.`,
    leaves > 0 && `Leaves ${plural(leaves, "record")} bad.`,
    discards > 0 && `Discards ${plural(discards, "record")}.`,
    changes > 0 && `Changes ${plural(changes, "row")} that loaded${example}.`,
    breaks > 0 && `Makes ${plural(breaks, "good record")} bad.`,
  ];
}

function describeFile({ conversion: { counts }, discards }: Cure): (string | false)[] {
  const { loaded, quarantined } = counts!;
  return [
    `Loads ${plural(loaded, "record")}${quarantined > 0 ? `, and finds ${plural(quarantined, "bad record")}` : ""}.`,
    discards > 0 && `Discards ${plural(discards, "line")} above the header.`,
  ];
}
