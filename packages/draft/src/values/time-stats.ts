// The date and time formats that a column's strings might be in. They are tested with the converter that a load uses.
import { parseContract } from "#contract/parse";
import { converterFor, Origin, RecordError } from "#convert/sampling";
import { inlineYaml } from "../yaml-text.ts";
import { MatchCount } from "./match-count.ts";
import { sureTimes } from "./sure-times.ts";
import { optionsFor, type TimeOptions } from "./time-options.ts";

interface TimeCandidate {
  readonly options: TimeOptions;
  readonly converter: ReturnType<typeof converterFor>;
}

/** A column with more shapes than this is free text. */
const MAX_SHAPES = 3;
/** An expression is not worth compiling for a column with fewer strings than this. */
const MANY_STRINGS = 100;

export class TimeStats extends MatchCount {
  /** For each shape that the strings have, the candidates that read all the strings of that shape. */
  readonly #shapes: TimeCandidate[][] = [];
  /** Once a string has ruled a format out, it cannot return as another shape: 13/02 and 02/13 do not share a column. */
  readonly #triedFormats = new Set<string | undefined>();
  /** Whether every string has had the shape of a date, even if no format has read it. */
  areAllShaped = true;
  /** Matches strings that all the first shape's candidates read. */
  #sureTimes: RegExp | null = null;
  #converted = 0;

  /** For each shape, its possible options. Those that need the fewest come first. */
  get shapes(): TimeOptions[][] {
    return this.#shapes.map((candidates) => candidates.map(({ options }) => options));
  }

  add(text: string): void {
    this.count(this.#sureTimes?.test(text) || this.#narrow(text), text);
  }

  #narrow(text: string): boolean {
    if (this.#sureTimes === null && this.#shapes.length > 0 && ++this.#converted >= MANY_STRINGS)
      this.#sureTimes = sureTimes(this.shapes[0]!);
    const reads = ({ converter }: TimeCandidate): boolean =>
      !(converter.convert(text, Origin.Cell, []) instanceof RecordError);
    for (const [index, candidates] of this.#shapes.entries()) {
      const fitting = candidates.filter(reads);
      if (fitting.length === 0) continue;
      if (fitting.length < candidates.length) [this.#shapes[index], this.#sureTimes] = [fitting, null];
      return true;
    }
    // A space in a pattern also reads padding, and a space that does not break.
    const possible = optionsFor(text.replace(/[ \u00a0\u202f]+/g, " "));
    this.areAllShaped &&= possible.some(({ format }) => format !== "yyyyMMdd");
    const isTried = possible.some(({ format }) => format !== undefined && this.#triedFormats.has(format));
    const fitting = isTried || this.#shapes.length === MAX_SHAPES ? [] : possible.map(candidateFor).filter(reads);
    if (fitting.length === 0) return false;
    for (const { format } of possible) this.#triedFormats.add(format);
    this.#shapes.push(fitting);
    return true;
  }
}

const converters = new Map<string, TimeCandidate["converter"]>();

function candidateFor(options: TimeOptions): TimeCandidate {
  const yaml = `{ dataset: d, version: 1, tables: { t: { columns: { c: ${inlineYaml(options)} } } } }`;
  const converter =
    converters.get(yaml) ?? converterFor(parseContract(yaml, "").contract.tables[0]!.columns[0]!, false);
  converters.set(yaml, converter);
  return { options, converter };
}
