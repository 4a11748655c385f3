import type { ComponentChildren, RenderableProps, VNode } from "preact";
import { formatAge, formatTime } from "../format.ts";

export type Tone = "good" | "warn" | "bad" | "plain";

const TONE_BY_STATUS: Readonly<Record<string, Tone>> = {
  loaded: "good",
  valid: "good",
  quarantined: "bad",
  failed: "bad",
  waiting: "warn",
  unmatched: "warn",
  retracted: "warn",
  repaired: "warn",
};

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function StatusBadge({ status }: { status: string }): VNode {
  return <Badge tone={TONE_BY_STATUS[status] ?? "plain"}>{status.charAt(0).toUpperCase() + status.slice(1)}</Badge>;
}

export function TimeAgo({ time }: { time: string }): VNode {
  return (
    <time dateTime={time} title={formatTime(time)}>
      {formatAge(time)} ago
    </time>
  );
}

export function ShortHash({ hash }: { hash: string }): VNode {
  return <code title={hash}>{hash.slice(0, 12)}</code>;
}

/** A field with no value is left out. */
export function FieldList({ fields }: { fields: Readonly<Record<string, ComponentChildren>> }): VNode {
  const known = Object.entries(fields).filter(([, value]) => value);
  return (
    <dl class="fields">
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Stat(props: RenderableProps<{ name: string; tone?: Tone | false; note?: ComponentChildren }>): VNode {
  return (
    <div class={`stat ${props.tone || ""}`}>
      <dt>{props.name}</dt>
      <dd class="value">{props.children}</dd>
      {props.note && <dd class="muted">{props.note}</dd>}
    </div>
  );
}
