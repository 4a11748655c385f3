import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Dated, LoadRow, Page } from "#ops/console";
import { POLL, useApi } from "../api.ts";
import { ShortHash, TimeAgo } from "../components/labels.tsx";
import { ApiContent, EmptyState, PageHeader, Table } from "../components/layout.tsx";
import { DatasetFilter, ListingAge, Pager } from "../components/lists.tsx";
import { explainLoad, LoadBadge } from "../components/load-state.tsx";
import { escapeControls, formatBytes, formatCount } from "../format.ts";
import { buildUrl, currentUrlWith, historyUrl, navigate, queryParams } from "../router.ts";
import { useSession } from "../session.ts";

export function LoadsPage(): VNode {
  const { dataset, q, offset } = queryParams("dataset", "q", "offset");
  const response = useApi<Dated<Page<LoadRow>>>(buildUrl("/loads", { dataset, q, offset }), POLL);
  const subtitle = q
    ? `Files that match “${escapeControls(q)}”, loaded or refused.`
    : "Every file that has loaded, newest first.";
  const field = useRef<HTMLInputElement>(null);
  function search(event: Event): void {
    event.preventDefault();
    navigate(currentUrlWith({ q: field.current!.value.trim(), offset: 0 }));
  }
  return (
    <>
      <PageHeader title="Loads" subtitle={subtitle}>
        <form role="search" class="controls" onSubmit={search}>
          <input
            key={q}
            ref={field}
            type="search"
            aria-label="Key or hash"
            placeholder="Part of a key, or a hash"
            defaultValue={q}
          />
          <button type="submit">Search</button>
        </form>
        <DatasetFilter />
      </PageHeader>
      <ApiContent state={response}>
        {(page) => (
          <>
            {page.total > 0 ? <LoadsTable page={page} /> : <NoLoads dataset={dataset} q={q} />}
            <ListingAge time={page.as_of} paths={["/loads"]} />
          </>
        )}
      </ApiContent>
    </>
  );
}

function NoLoads({ dataset, q }: { dataset: string; q: string }): VNode {
  const { queue } = useSession();
  return q ? (
    <EmptyState title="No file matches">
      With a whole key or a hash,{" "}
      <a href={buildUrl("/loads/history", { dataset, name: q, deep: true })}>search further</a>: files that are still
      pending, files that only another version refused, and the hashes inside every record. That takes longer.
    </EmptyState>
  ) : (
    <EmptyState title="Nothing has loaded yet">
      Put a file in the input, and start {queue ? "a producer and a worker" : <code>headrace run</code>}.
    </EmptyState>
  );
}

function LoadsTable({ page }: { page: Page<LoadRow> }): VNode {
  return (
    <section class="card">
      <Table headings={["File", "Status", "Dataset", "Load", "Records loaded#", "Bad#", "Size#", "When#"]}>
        {page.items.map((row) => (
          <LoadsRow key={row.id} row={row} />
        ))}
      </Table>
      <Pager page={page} />
    </section>
  );
}

function LoadsRow({ row }: { row: LoadRow }): VNode {
  const { dataset, version, key, load, loaded, quarantined, bytes, at } = row;
  return (
    <tr>
      <td class="wide">
        <a class="name" href={historyUrl(dataset, key)}>
          {escapeControls(key)}
        </a>
        <small>{explainLoad(row)}</small>
      </td>
      <td>
        <LoadBadge {...row} />
      </td>
      <td>
        {dataset} <span class="muted">v{version}</span>
      </td>
      <td class="muted">{load && <ShortHash hash={load} />}</td>
      <td class="number">{loaded !== null && formatCount(loaded)}</td>
      <td class={`number ${quarantined ? "error-text" : "muted"}`}>
        {quarantined !== null && formatCount(quarantined)}
      </td>
      <td class="number">{bytes !== null && formatBytes(bytes)}</td>
      <td class="number">
        <TimeAgo time={at} />
      </td>
    </tr>
  );
}
