import { Observable } from "./observable.ts";

export type QueryParams = Readonly<Record<string, string | number | boolean | null | undefined>>;

export const currentUrl = new Observable(new URL(location.href));

/** Leaves out parameters that are empty, zero or false. */
export function buildUrl(path: string, query: QueryParams = {}): string {
  const given = Object.entries(query).filter(([, value]) => value);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return search ? `${path}?${search}` : path;
}

export function historyUrl(dataset: string, key: string): string {
  return buildUrl("/loads/history", { dataset, name: key });
}

/** The current page's URL, with some query parameters replaced. */
export function currentUrlWith(changes: QueryParams): string {
  const { pathname, searchParams } = currentUrl.value;
  return buildUrl(pathname, { ...Object.fromEntries(searchParams), ...changes });
}

export function queryParam(name: string): string {
  return currentUrl.value.searchParams.get(name) ?? "";
}

export function queryParams<Name extends string>(...names: Name[]): Record<Name, string> {
  return Object.fromEntries(names.map((name) => [name, queryParam(name)])) as Record<Name, string>;
}

export function navigate(to: string): void {
  history.pushState(null, "", to);
  currentUrl.set(new URL(location.href));
}

/** Handles the back button and clicks on internal links without reloading the page. */
export function interceptLinks(): void {
  addEventListener("popstate", () => currentUrl.set(new URL(location.href)));
  addEventListener("click", (event) => {
    const to = (event.target as Element).closest("a")?.getAttribute("href");
    if (!to?.startsWith("/") || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  });
}
