// Surveys Parquet samples. Types come from their schemas, and the rows show only what a schema cannot: which fields
// are ever null, and which hold values that need an option.
import { setImmediate } from "node:timers/promises";
import { formatBySuffix } from "#contract";
import { type ParquetField, sampleParquet } from "#convert/sampling";
import { asDraftError, DraftError, makeScratch, type Sample } from "../sample.ts";
import { type TypedValues, proposeTyped } from "../values/propose-typed.ts";
import { FieldStats } from "./field-stats.ts";
import type { Survey } from "./survey.ts";

type Visitor = (value: unknown) => void;

const FINER_THAN_MICROS = /\.\d{7}/;

/** What a survey says of text files, when there are none. */
const NO_TEXT = {
  encoding: "utf-8",
  quoting: {},
  notJson: [],
  backslashes: "text",
  json: {},
  hasEmptyFile: false,
  jsonFileCount: 0,
  wrapper: null,
  csvFiles: [],
  embedded: new Map(),
} as const;

/** Throws a DraftError if only some of them are. */
export async function areParquet(samples: readonly Sample[]): Promise<boolean> {
  const others: Sample[] = [];
  for (const sample of samples) if (!(await isParquet(sample))) others.push(sample);
  if (others.length === 0 || others.length === samples.length) return others.length === 0;
  throw new DraftError(others[0]!, "It is not Parquet, but another sample is. Draft them separately.");
}

/** Athena and Hive write files with no suffix. */
async function isParquet(sample: Sample): Promise<boolean> {
  const format = formatBySuffix(sample.name);
  if (format !== null) return format === "parquet";
  for await (const chunk of (await sample.open()).bytes) return Buffer.from(chunk.subarray(0, 4)).toString() === "PAR1";
  return false;
}

export async function surveyParquet(samples: readonly Sample[]): Promise<Survey> {
  const survey = new ParquetSurvey();
  await using scratch = await makeScratch();
  for (const sample of samples) {
    await sampleParquet(sample, scratch.path, (root, lines) => survey.add(root, lines)).catch((error: unknown) => {
      throw asDraftError(sample, error);
    });
  }
  const { record } = survey;
  // Its paths are those of JSON, and not the headers of CSV.
  for (const field of record.children.values()) field.isInJsonFile = true;
  return { ...NO_TEXT, format: "parquet", record, binaryFields: survey.finish(record, []) ?? [] };
}

class ParquetSurvey {
  readonly record = new FieldStats();
  /** For each field that becomes one column. */
  readonly #values = new Map<FieldStats, TypedValues>();

  async add(root: ParquetField, lines: Iterable<Buffer>): Promise<void> {
    const visit = this.#visitor(root, this.record);
    for (const chunk of lines) {
      for (const line of chunk.toString().split("\n")) if (line !== "") visit(JSON.parse(line));
      // A signal must be able to stop the command.
      await setImmediate();
    }
  }

  /** Proposes the types beneath a field. Returns the paths that it had to drop, or null if nothing is left of it. */
  finish(stats: FieldStats, keys: readonly string[]): string[] | null {
    const values = this.#values.get(stats);
    if (values) stats.declared = proposeTyped(values);
    if (values) return values.hasBytes ? null : [];
    if (stats.element) {
      if (stats.arrayCount === 0) stats.declared = { options: { type: "json" }, note: "always null in the samples" };
      return this.finish(stats.element, keys);
    }
    // A struct keeps its fields even if it is always null.
    if (keys.length > 0) stats.objectCount ||= 1;
    const dropped = [...stats.children].flatMap(([name, child]) => {
      const inside = this.finish(child, [...keys, name]);
      if (inside === null) stats.children.delete(name);
      return inside ?? [[...keys, name].join(".")];
    });
    return stats.children.size > 0 ? dropped : null;
  }

  #visitor(field: ParquetField, stats: FieldStats): Visitor {
    const visit = this.#valueVisitor(field, stats);
    return (value) => {
      stats.count++;
      if (value !== null) visit(value);
    };
  }

  #valueVisitor(field: ParquetField, stats: FieldStats): Visitor {
    if (field.kind === "struct") {
      const members = field.fields.map((child) => [child.name, this.#visitor(child, stats.child(child.name))] as const);
      return (value) => {
        stats.objectCount++;
        for (const [name, visit] of members) visit((value as Record<string, unknown>)[name]);
      };
    }
    if (field.kind === "list" && field.element.kind !== "list") {
      const visit = this.#visitor(field.element, (stats.element ??= new FieldStats(stats)));
      // It is never taken for a pair of coordinates.
      stats.maxArrayLength = Infinity;
      return (value) => {
        stats.arrayCount++;
        (value as unknown[]).forEach((element) => visit(element));
      };
    }
    const values = this.#values.get(stats) ?? { types: [], hasBytes: false, hasNonFinite: false, hasNanos: false };
    const type = field.kind === "leaf" ? field.type : ({ name: "json" } as const);
    values.types.push(type);
    this.#values.set(stats, values);
    return (value) => {
      stats.scalars.textCount++;
      if (typeof value === "object") values.hasBytes ||= JSON.stringify(value).includes('"\\udc00');
      else if (typeof value !== "string") return;
      else if (!value.isWellFormed()) values.hasBytes = true;
      else if (type.name === "float") values.hasNonFinite = true;
      else if (type.name === "timestamp" || type.name === "int96") values.hasNanos ||= FINER_THAN_MICROS.test(value);
    };
  }
}
