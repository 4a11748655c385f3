// Formats advice for `check` and `dlq show`: each cause with its source lines, and the edits that would cure it.
import type { Cause, Choice, Excerpt, Remedy } from "#ops/check";
import { displayWidth, escapeControls, formatCount, paint, plural, terminalWidth, truncate, wrap } from "./text.ts";

const MAX_CAUSES_SHOWN = 10;

/** Returns a block of lines for each cause. */
export function describeCauses(causes: readonly Cause[]): string[][] {
  const more = causes.length - MAX_CAUSES_SHOWN;
  const blocks = causes.slice(0, MAX_CAUSES_SHOWN).map(describeCause);
  return more > 0 ? [...blocks, [`  And ${plural(more, "rarer cause")}.`]] : blocks;
}

export function describeRemedy(remedy: Remedy | null, indent: number): string[] {
  if (remedy === null) return [];
  const margin = " ".repeat(indent);
  return remedy.choices.flatMap((choice, index) => [
    `${margin}${index === 0 ? "To fix this" : "Or"}, ${paint("dim", `with ${choice.set},`)} write:`,
    ...describeEdits(choice).map((line) => `${margin}  ${line}`),
    ...(choice.notes.length > 0 ? [wrap(`${margin}  ${escapeControls(choice.notes.join(" "))}`, indent + 2)] : []),
  ]);
}

/** These are never wrapped, so that they can be pasted. */
function describeEdits({ edits }: Choice): string[] {
  return edits.map(({ on, table, yaml }) => {
    const place = on === "table" ? `  ${paint("dim", `# in the table ${table}`)}` : "";
    return paint("green", escapeControls(yaml)) + place;
  });
}

function describeCause({ table, column, code, message, count, at_least, examples, remedy }: Cause): string[] {
  const subject = escapeControls(column === null ? table : `${table}.${column}`);
  const title = `${paint("yellow", `${at_least ? "At least " : ""}${formatCount(count)} × ${code}`)} in ${paint("bold", subject)}`;
  return [
    wrap(`  ${title}: ${escapeControls(message)}`, 4),
    ...describeExcerpts(examples),
    ...describeRemedy(remedy, 4),
  ];
}

/** Shows source lines with the bad value underlined. A long line is truncated on both sides of that value. */
export function describeExcerpts(excerpts: readonly Excerpt[]): string[] {
  const gutterWidth = Math.max(...excerpts.map(({ line }) => String(line).length));
  const gutter = (label: string): string => paint("dim", `    ${label.padStart(gutterWidth)} │ `);
  const available = terminalWidth() - gutterWidth - "     │ ".length;
  return excerpts.flatMap(({ line, member, sides, ...parts }, index) => {
    const heading =
      member && member !== excerpts[index - 1]?.member ? [paint("dim", `    in ${escapeControls(member)}`)] : [];
    const prefix = gutter(String(line));
    const fit = (text: string): string => truncate(escapeControls(text), available);
    if (parts.marked === null)
      return [...heading, prefix + fit(parts.before), ...(sides ? [gutter("") + paint("red", fit(sides))] : [])];
    const marked = truncate(escapeControls(parts.marked), Math.floor(available / 2));
    const remaining = available - displayWidth(marked);
    const afterWidth = Math.min(displayWidth(escapeControls(parts.after)), Math.floor(remaining / 3));
    const before = truncate(escapeControls(parts.before), remaining - afterWidth, "end");
    const after = truncate(escapeControls(parts.after), remaining - displayWidth(before));
    const underline = " ".repeat(displayWidth(before)) + paint("red", "^".repeat(Math.max(1, displayWidth(marked))));
    return [...heading, prefix + before + paint("red", marked) + after, gutter("") + underline];
  });
}
