import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Page } from "#ops/console";
import { getJson, refetchAll } from "../api.ts";
import { formatCount } from "../format.ts";
import { buildUrl, currentUrlWith, navigate, queryParam } from "../router.ts";
import { useSession } from "../session.ts";
import { ActionButton } from "./buttons.tsx";
import { TimeAgo } from "./labels.tsx";

/** In pixels. It is enough for the header of a page. */
const SPACE_ABOVE_LIST = 240;

/** It goes last in the element that holds its list. Turning a page scrolls back to the top of that element. */
export function Pager({ page }: { page: Page<unknown> }): VNode {
  const { offset, limit, total, items } = page;
  const nav = useRef<HTMLElement>(null);
  const previousOffset = useRef(offset);
  useLayoutEffect(() => {
    const { top } = nav.current!.parentElement!.getBoundingClientRect();
    if (offset !== previousOffset.current && top < 0) scrollBy(0, top - SPACE_ABOVE_LIST);
    previousOffset.current = offset;
  }, [offset]);
  const lastOffset = Math.max(0, Math.ceil(total / limit) - 1) * limit;
  const pageLink = (title: string, target: number, isEnabled: boolean): VNode => (
    <a class="button" href={isEnabled ? currentUrlWith({ offset: target }) : undefined} aria-disabled={!isEnabled}>
      {title}
    </a>
  );
  return (
    <nav ref={nav} class="pager" aria-label="Pages">
      <span>
        {items.length > 0 ? `${formatCount(offset + 1)}–${formatCount(offset + items.length)}` : "Past the last"} of{" "}
        {formatCount(total)}
      </span>
      {(total > limit || offset > 0) && (
        <div class="controls">
          {pageLink("First", 0, offset > 0)}
          {pageLink("Previous", Math.min(lastOffset, Math.max(0, offset - limit)), offset > 0)}
          {pageLink("Next", offset + limit, offset < lastOffset)}
          {pageLink("Last", lastOffset, offset < lastOffset)}
        </div>
      )}
    </nav>
  );
}

export function DatasetFilter(): VNode | null {
  const { datasets } = useSession();
  if (datasets.length < 2) return null;
  return (
    <select
      aria-label="Dataset"
      value={queryParam("dataset")}
      onChange={(event) => navigate(currentUrlWith({ dataset: event.currentTarget.value, offset: 0 }))}
    >
      <option value="">All datasets</option>
      {datasets.map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  );
}

/** The server caches a large store's listing, so this shows the listing's age and offers to refresh it. */
export function ListingAge({ time, paths }: { time: string; paths: readonly string[] }): VNode {
  async function refresh(): Promise<void> {
    await Promise.all(paths.map((path) => getJson(buildUrl(path, { fresh: true }))));
    refetchAll();
  }
  return (
    <p class="listing-age">
      Listed <TimeAgo time={time} />.{" "}
      <ActionButton variant="text-button" run={refresh}>
        List again
      </ActionButton>
    </p>
  );
}
