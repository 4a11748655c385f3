import type { DriftedField } from "#telemetry";
import { plural } from "./text.ts";

const MAX_FILES = 3;
const MAX_NAMES = 10;

/** A sentence for each file that brought new fields, newest first. The caller escapes them. */
export function describeDrift(drift: readonly DriftedField[]): string[] {
  const byFile = [...Map.groupBy(drift, ({ load }) => load).values()];
  const sentences = byFile.slice(0, MAX_FILES).map((fields) => {
    const { key, first_seen_at } = fields[0]!;
    const names = fields.slice(0, MAX_NAMES).map(({ field }) => field);
    if (fields.length > MAX_NAMES) names.push("…");
    const brought = `brought ${plural(fields.length, "new field")} that no column reads`;
    return `${key} ${brought}, on ${first_seen_at.slice(0, 10)}: ${names.join(", ")}.`;
  });
  const others = byFile.slice(MAX_FILES).flat().length;
  return others > 0 ? [...sentences, `Earlier files brought ${plural(others, "more new field")}.`] : sentences;
}
