import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { CauseCount, Dated, DeadLetterList } from "#ops/console";
import { adviceFor } from "../advice.ts";
import { POLL, useApi } from "../api.ts";
import { IgnoreButton } from "../components/ignore.tsx";
import { Badge, TimeAgo } from "../components/labels.tsx";
import { ApiContent, Card, EmptyState, PageHeader, Table } from "../components/layout.tsx";
import { DatasetFilter, ListingAge, Pager } from "../components/lists.tsx";
import { ReplayButton } from "../components/replay.tsx";
import { escapeControls, formatCount, sumBy } from "../format.ts";
import { buildUrl, currentUrlWith, queryParam, queryParams } from "../router.ts";
import { useSession } from "../session.ts";

export function DeadLettersPage(): VNode {
  const { dataset, code, offset } = queryParams("dataset", "code", "offset");
  const response = useApi<Dated<DeadLetterList>>(buildUrl("/dead-letters", { dataset, code, offset }), POLL);
  return (
    <>
      <PageHeader title="Dead letters" subtitle="Files that did not load, and wait for a decision.">
        <DatasetFilter />
      </PageHeader>
      <ApiContent state={response}>
        {(page) => (
          <>
            {page.causes.length === 0 ? (
              <EmptyState title={dataset ? `No dead letters in ${dataset}` : "No dead letters"}>
                A file comes here when its contract refuses it, or when its attempts run out.
              </EmptyState>
            ) : (
              <div class="split">
                <CauseMenu causes={page.causes} />
                <DeadLetterTable key={response.path} page={page} isStale={response.isStale} />
              </div>
            )}
            <ListingAge time={page.as_of} paths={["/dead-letters"]} />
          </>
        )}
      </ApiContent>
    </>
  );
}

function CauseMenu({ causes }: { causes: readonly CauseCount[] }): VNode {
  const total = sumBy(causes, (cause) => cause.count);
  const selected = queryParam("code");
  const item = (code: string, title: string, files: number, note?: string): VNode => (
    <a key={code} href={currentUrlWith({ code, offset: 0 })} aria-current={code === selected ? "page" : undefined}>
      <span>
        {title}
        {note && <small>{note}</small>}
      </span>
      <b>{formatCount(files)}</b>
    </a>
  );
  return (
    <nav class="menu" aria-label="Causes">
      {item("", "All causes", total)}
      {causes.map((cause) => item(cause.code, adviceFor(cause.code).title, cause.count, cause.datasets.join(", ")))}
    </nav>
  );
}

function DeadLetterTable({ page, isStale }: { page: Dated<DeadLetterList>; isStale: boolean }): VNode {
  const [dataset, code] = [queryParam("dataset") || undefined, queryParam("code") || undefined];
  const [checkedIds, setCheckedIds] = useState<readonly string[]>([]);
  const { read_only } = useSession();
  const pageIds = page.items.map(({ id }) => id);
  const ids = checkedIds.filter((id) => pageIds.includes(id));
  if (page.total === 0)
    return <EmptyState title="No dead letters have this cause">Choose another from the list.</EmptyState>;

  const checkbox = (label: string, rowIds: readonly string[]): VNode | false =>
    !read_only && (
      <input
        type="checkbox"
        aria-label={label}
        checked={rowIds.length > 0 && rowIds.every((id) => ids.includes(id))}
        onChange={({ currentTarget }) =>
          setCheckedIds([...ids.filter((id) => !rowIds.includes(id)), ...(currentTarget.checked ? rowIds : [])])
        }
      />
    );
  // "All" excludes files that fail after this page was rendered, because the operator has not seen them.
  const until = page.causes
    .map((cause) => cause.last_failed_at)
    .sort()
    .at(-1);
  const all = { all: true, dataset, code, until } as const;
  const target =
    ids.length > 0
      ? { selection: { ids, dataset }, files: ids.length, suffix: ` ${ids.length} selected` }
      : { selection: all, files: page.total, suffix: ` all ${formatCount(page.total)}` };
  const onDone = (): void => setCheckedIds([]);
  const actions = (
    <>
      <IgnoreButton {...target} onDone={onDone} />
      <ReplayButton {...target} budget={budgetFor(page, ids)} onDone={onDone} />
    </>
  );
  return (
    <Card title={code ? adviceFor(code).title : "All causes"} actions={!isStale && actions}>
      {code && <p class="advice">{adviceFor(code).action}</p>}
      <Table headings={[checkbox("Select this page", pageIds), "File", "Dataset", "Attempts#", "Failed#"]}>
        {page.items.map((letter) => (
          <tr key={letter.id}>
            <td class="checkbox">{checkbox(`Select ${escapeControls(letter.key)}`, [letter.id])}</td>
            <td class="wide">
              <a class="name" href={`/dead-letters/${letter.id}`}>
                {escapeControls(letter.key)}
              </a>{" "}
              {letter.corrected && <Badge tone="plain">A later version loaded</Badge>}
              <small>{escapeControls(letter.message)}</small>
            </td>
            <td>{letter.dataset}</td>
            <td class="number">{letter.attempts}</td>
            <td class="number">
              <TimeAgo time={letter.failed_at} />
            </td>
          </tr>
        ))}
      </Table>
      <Pager page={page} />
    </Card>
  );
}

/** A budget is for files that the operator has seen, so "all" can have one only if the list fits on one page. */
function budgetFor({ items, total }: DeadLetterList, selected: string[]): { ids?: string[] } | undefined {
  const chosen = items.filter(({ id, corrected }) => (selected.length > 0 ? selected.includes(id) : !corrected));
  if (!chosen.some(({ code }) => code === "too_many_bad_records")) return undefined;
  return selected.length > 0 || items.length === total ? { ids: chosen.map(({ id }) => id) } : {};
}
