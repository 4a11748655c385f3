import type { ComponentChildren, RenderableProps, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { type ApiState, refetchAll } from "../api.ts";
import { escapeControls } from "../format.ts";

interface PageHeaderProps {
  title: string;
  back?: readonly [title: string, href: string];
  subtitle?: ComponentChildren;
  /** The page's buttons and filters. */
  children?: ComponentChildren;
}

export function PageHeader({ title, back, subtitle, children }: PageHeaderProps): VNode {
  useEffect(() => {
    document.title = `${title} · Headrace`;
  }, [title]);
  return (
    <header class="page-header">
      <div>
        {back && (
          <a class="back-link" href={back[1]}>
            ‹ {back[0]}
          </a>
        )}
        <h1>{title}</h1>
        {subtitle && <p class="subtitle">{subtitle}</p>}
      </div>
      <div class="controls">{children}</div>
    </header>
  );
}

export function Card(props: RenderableProps<{ title: ComponentChildren; actions?: ComponentChildren }>): VNode {
  return (
    <section class="card">
      <header>
        <h2>{props.title}</h2>
        <div class="controls">{props.actions}</div>
      </header>
      {props.children}
    </section>
  );
}

interface TabsProps {
  label: string;
  /** Each tab's title, by its key. */
  titles: Readonly<Record<string, string>>;
  active: string;
  urlFor: (key: string) => string;
}

export function Tabs({ label, titles, active, urlFor }: TabsProps): VNode {
  return (
    <nav class="tabs" aria-label={label}>
      {Object.entries(titles).map(([key, title]) => (
        <a key={key} href={urlFor(key)} aria-current={key === active ? "page" : undefined}>
          {title}
        </a>
      ))}
    </nav>
  );
}

/** End a heading with `#` to mark its column as numeric, which aligns it to the right. */
export function Table(props: { headings: readonly ComponentChildren[]; children: ComponentChildren }): VNode {
  const cell = (heading: ComponentChildren): VNode =>
    typeof heading === "string" && heading.endsWith("#") ? (
      <th class="number">{heading.slice(0, -1)}</th>
    ) : (
      <th>{heading}</th>
    );
  return (
    <div class="table-scroll">
      <table>
        <thead>
          <tr>{props.headings.map(cell)}</tr>
        </thead>
        <tbody>{props.children}</tbody>
      </table>
    </div>
  );
}

/** Renders a response's data, or else its error or a spinner. */
export function ApiContent<Data>(props: { state: ApiState<Data>; children: (data: Data) => ComponentChildren }): VNode {
  const { data, error, isStale } = props.state;
  if (error) {
    return (
      <div class="placeholder failure" role="alert">
        <h2>This could not be shown</h2>
        <p>{escapeControls(error.message)}</p>
        <button type="button" onClick={refetchAll}>
          Try again
        </button>
      </div>
    );
  }
  if (data === undefined) {
    return (
      <div class="placeholder loading" role="status">
        <p>Reading the store…</p>
      </div>
    );
  }
  return (
    <div class="stack" aria-busy={isStale}>
      {props.children(data)}
    </div>
  );
}

export function EmptyState({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <div class="placeholder">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}
