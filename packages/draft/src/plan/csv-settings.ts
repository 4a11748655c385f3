// The contract's `csv` keys, from the surveys of all the CSV samples.
import { DraftError } from "../sample.ts";
import { USUAL_DELIMITERS } from "../survey/csv-delimiter.ts";
import type { Survey } from "../survey/survey.ts";
import { quoteExample, shortList, type YamlValue } from "../yaml-text.ts";
import type { FooterPlan } from "./footer.ts";
import type { Corrections, DraftSetting } from "./settings.ts";

export function csvSettings(survey: Survey, footer: FooterPlan, { pinsHeader }: Corrections): DraftSetting[] {
  const { csvFiles: files, quoting, embedded } = survey;
  const settings: DraftSetting[] = [];
  const set = (key: string, value: YamlValue, note = ""): number => settings.push({ section: "csv", key, value, note });
  const { delimiter, line, unitRows, linesAfterHeader, commentNames, headerCode } = files[0]!;
  const hasNoHeader = files.every(({ hasHeader }) => !hasHeader);
  const odd = files.find((file) => file.hasHeader === hasNoHeader || file.linesAfterHeader !== linesAfterHeader);
  if (odd) {
    const advice = "If no sample has a header, give --no-header. Otherwise draft them separately.";
    throw new DraftError(odd, `Its header is not laid out like the other samples'. ${advice}`);
  }

  // A conversion detects only the usual delimiters, and from the header, which takes at least two column names.
  const needsDelimiter =
    hasNoHeader || !USUAL_DELIMITERS.includes(delimiter) || files.some(({ keys }) => keys.length < 2);
  if (needsDelimiter && files.every((file) => file.delimiter === delimiter)) {
    set(
      "delimiter",
      delimiter,
      files[0]!.keys.length < 2 ? "one column? If there are more, draft again with --delimiter" : "",
    );
  }
  if (hasNoHeader) {
    const why = survey.noHeader ? "" : `line ${line} looks like a record: `;
    set(
      "header",
      "none",
      commentNames ? "the columns' names are from a comment" : `${why}name the columns below, in order`,
    );
  }
  // Comments vary in number, so it is better to skip them as such than to count on the header's line.
  const isBelowComments = pinsHeader && files.every((file) => file.commentLines === file.line - 1 && file.line > 1);
  if (pinsHeader && !isBelowComments) set("header_line", line, "the lines above it are skipped, whatever they hold");
  if (linesAfterHeader > 0) {
    set(
      "skip_after_header",
      linesAfterHeader,
      `not records: ${shortList(unitRows.map(({ raw }) => quoteExample(raw.trim())))}`,
    );
  }
  if (quoting.quote === "") set("quote", "", "quotes are ordinary characters in these files");
  else if (quoting.quote) set("quote", quoting.quote);
  if (quoting.escape) set("escape", quoting.escape);
  if (quoting.escapes) set("escapes", quoting.escapes, "as in a database dump");
  else if (survey.backslashes === "possible") {
    settings.push({
      section: "csv",
      key: "escapes",
      value: "backslash",
      note: "do \\n and \\t stand for a line break and a tab?",
      isOffered: true,
    });
  }
  if (files.some((file) => file.hasTwoKindsOfEmpty))
    set("quoted_empty", "text", '"" is an empty text, and a bare empty cell is missing');
  if (headerCode !== null) set("comment", headerCode, "skips the header record");
  else if (isBelowComments || files.some((file) => file.hasComments))
    set("comment", "#", "skips every line that starts with it, even a record");
  if (files.some((file) => file.trailingDelimiter)) set("trailing_delimiter", true);
  if (footer.patterns.length > 0)
    set(
      "footer",
      footer.patterns.length > 1 ? footer.patterns : footer.patterns[0]!,
      describeFooter(footer, delimiter),
    );
  if (files.some((file) => file.shortRow)) set("short_rows", "pad");
  else if (
    files.some((file, index) => footer.otherNotes[index]!.some(({ cells }) => cells.length < file.firstRow.length))
  ) {
    set("short_rows", "pad", "pads the notes under the table, so that drop can filter them out");
  }
  const headerByField = Object.fromEntries(embedded.entries().map(([header, field]) => [field, header]));
  if (embedded.size > 0) set("embedded", headerByField, "cells that contain JSON");
  return settings;
}

function describeFooter({ patterns, checked }: FooterPlan, delimiter: string): string {
  const figures = checked.map((name) => (name === "records" ? "the count of records" : `the sum of ${name}`));
  const lines = patterns.length > 1 ? `the last ${patterns.length} lines are` : "the last line is";
  const checks = figures.length > 0 ? `. It checks ${shortList(figures)}` : "";
  const hasOtherDelimiter = delimiter === "," && patterns.some((pattern) => /;\(\?<|\);/.test(pattern));
  return `${lines} a footer, and a file without it is refused${checks}${hasOtherDelimiter ? ". A ; stands for the delimiter, since figures have commas" : ""}`;
}
