import type { VNode } from "preact";
import type { Counts } from "#convert";
import type { Cause, Excerpt, Remedy } from "#ops/check";
import { escapeControls, formatCount, formatPercent } from "../format.ts";
import { Stat } from "./labels.tsx";
import { Folded, withSpacesShown } from "./values.tsx";

/** How many characters of a long line are kept before the marked value, which must be visible without scrolling. */
const MAX_PREFIX_LENGTH = 90;
/** Advice is there to be copied, so only a line that quotes a very long value is folded. */
const MAX_YAML_LENGTH = 600;

export function lineName({ line, member }: { line: number; member?: string }): string {
  return member ? `Line ${line} of ${escapeControls(member)}` : `Line ${line}`;
}

export function SourceLine({ excerpt }: { excerpt: Excerpt }): VNode {
  const { line, before, marked, after, sides } = excerpt;
  const prefix = marked !== null && before.length > MAX_PREFIX_LENGTH ? `…${before.slice(-MAX_PREFIX_LENGTH)}` : before;
  return (
    <div class="source-line">
      <span class="gutter" title={lineName(excerpt)}>
        {line}
      </span>
      <code>
        {escapeControls(prefix)}
        {marked !== null && <mark>{withSpacesShown(marked)}</mark>}
        {escapeControls(after)}
        {sides && (
          <>
            <br />
            <mark>{escapeControls(sides)}</mark>
          </>
        )}
      </code>
    </div>
  );
}

export function fieldName({ table, column }: { table: string; column: string | null }): string {
  return escapeControls(column === null ? table : `${table}.${column}`);
}

export function CauseList(props: { causes: readonly Cause[]; showExamples?: boolean }): VNode {
  return <ul class="items">{props.causes.map((cause) => describeCause(cause, props.showExamples))}</ul>;
}

function describeCause(cause: Cause, showExamples = false): VNode {
  const { remedy, code, message, examples } = cause;
  return (
    <li>
      <p>
        <strong>
          {cause.at_least && "At least "}
          {formatCount(cause.count)} × {fieldName(cause)}
        </strong>{" "}
        <code class="tag">{code}</code> {escapeControls(message)}
      </p>
      {(showExamples ? examples : []).map((excerpt, index) => (
        <div key={index}>
          {excerpt.member && <small class="muted">In {escapeControls(excerpt.member)}</small>}
          <SourceLine excerpt={excerpt} />
        </div>
      ))}
      <Choices remedy={remedy} />
    </li>
  );
}

export function Choices({ remedy }: { remedy: Remedy | null }): VNode {
  return (
    <>
      {remedy?.choices.map(({ edits, set, notes }, index) => (
        <p key={index} class="remedy">
          {index === 0 ? "To fix this" : "Or"}, with {set}, write
          {edits.map(({ on, table, yaml }) => (
            <Folded
              key={yaml}
              length={MAX_YAML_LENGTH}
              text={on === "table" ? `${yaml} # in the table ${table}` : yaml}
            >
              {(shown) => <code>{escapeControls(shown)}</code>}
            </Folded>
          ))}
          {escapeControls(notes.join(" "))}
        </p>
      ))}
    </>
  );
}

/** Shows the count of each outcome. `goodLabel` names the valid records, which load only if their whole file does. */
export function RecordCounts({ counts, goodLabel = "Loaded" }: { counts: Counts; goodLabel?: string }): VNode {
  const { read, loaded, quarantined, repaired, duplicates, filtered, skipped } = counts;
  const rest = Object.entries({ Repaired: repaired, Duplicates: duplicates, Filtered: filtered, Skipped: skipped });
  return (
    <dl class="stats">
      <Stat name="Read">{formatCount(read)}</Stat>
      <Stat name={goodLabel}>{formatCount(loaded)}</Stat>
      <Stat name="Bad" tone={quarantined > 0 && "bad"}>
        {formatCount(quarantined)} {quarantined > 0 && <small>{formatPercent(quarantined, read)}</small>}
      </Stat>
      {rest.map(
        ([name, value]) =>
          value > 0 && (
            <Stat key={name} name={name}>
              {formatCount(value)}
            </Stat>
          ),
      )}
    </dl>
  );
}
