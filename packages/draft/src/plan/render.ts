import { inlineYaml, yamlComment, type YamlMap, type YamlValue } from "../yaml-text.ts";
import type { DraftPlan } from "./plan.ts";
import type { DraftSetting } from "./settings.ts";
import type { DraftColumn } from "./tables.ts";

const LINE_WIDTH = 120;
const DELIVERY_HINT = `
# What does new content under an old name mean? A file that grows replaces its earlier load. One that changes in any
# other way is quarantined as changed_file, until you uncomment the answer.
# delivery: append # more data, which loads beside the earlier rows
# delivery: replace # a correction, which replaces that file's rows
# delivery: snapshot # every file replaces all the others; add order_by: a from_path column, or arrival
`;

/** Writes a plan as the YAML of a contract, with comments. */
export function renderPlan({ dataset, heading, warnings, settings, tables }: DraftPlan): string {
  const lines = [...heading, ...warnings].map(yamlComment);
  lines.push(entry(0, "dataset", dataset), entry(0, "version", 1));
  for (const [section, members] of Map.groupBy(settings, (setting) => setting.section)) {
    if (section) lines.push(`${members.every(({ isOffered }) => isOffered) ? "# " : ""}${section}:`);
    lines.push(...members.flatMap(settingLines));
  }
  lines.push(DELIVERY_HINT, "tables:");
  for (const { name, nesting, columns } of tables) {
    lines.push(`  ${inlineYaml(name)}:`, ...entries(2, nesting), `    columns:${columns.length > 0 ? "" : " {}"}`);
    lines.push(...columns.flatMap(columnLines));
  }
  return `${lines.join("\n")}\n`;
}

function settingLines({ section, key, value, note, isOffered }: DraftSetting): string[] {
  if (isOffered) return [`${yamlComment(entry(section ? 1 : 0, key, value))} ${yamlComment(note ?? "")}`];
  if (!Array.isArray(value) || key !== "footer") return [entry(section ? 1 : 0, key, value, note)];
  return [`  ${key}: ${yamlComment(note ?? "")}`, ...value.map((line: YamlValue) => `    - ${inlineYaml(line)}`)];
}

function columnLines({ name, options, source, footnotes, note, choices = [] }: DraftColumn): string[] {
  const withSource = ({ type, ...rest }: YamlMap): YamlMap => {
    return { type, from: source["from"], ...rest, ...source, optional: source["optional"] ?? rest["optional"] };
  };
  const oneLine = (typeOptions: YamlMap): YamlValue => {
    const all = { ...withSource(typeOptions), drop: footnotes };
    return Object.values(all).filter((value) => value !== undefined).length === 1 ? typeOptions["type"]! : all;
  };
  const alternatives = choices.map((choice) => `      ${yamlComment(entry(0, name, oneLine(choice)))}`);
  if (footnotes === undefined) return [entry(3, name, oneLine(options), note), ...alternatives];
  const drop = [
    "        drop: # totals and notes, which are not records",
    ...footnotes.map((text) => `          - ${inlineYaml(text)}`),
  ];
  const firstLine = `      ${inlineYaml(name)}:${note ? ` ${yamlComment(note)}` : ""}`;
  return [firstLine, ...entries(4, withSource(options)), ...drop, ...alternatives];
}

function entries(depth: number, map: YamlMap): string[] {
  return Object.entries(map).flatMap(([key, value]) => (value === undefined ? [] : entry(depth, key, value)));
}

/** A note goes at the end of the line if it fits there, and otherwise on the line above. */
function entry(depth: number, key: string, value: YamlValue, note?: string): string {
  const indent = "  ".repeat(depth);
  const line = `${indent}${inlineYaml(key)}: ${inlineYaml(value)}`;
  if (!note) return line;
  const comment = yamlComment(note);
  return line.length + note.length + 3 > LINE_WIDTH ? `${indent}${comment}\n${line}` : `${line} ${comment}`;
}
