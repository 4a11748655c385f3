import type { VNode } from "preact";
import type { Dated, PublishedTables } from "#ops/console";
import { POLL, useApi } from "../api.ts";
import { ActionButton } from "../components/buttons.tsx";
import { FieldList, Stat } from "../components/labels.tsx";
import { ApiContent, Card, EmptyState, Tabs } from "../components/layout.tsx";
import { ListingAge } from "../components/lists.tsx";
import { escapeControls, formatAge, formatCount, plural } from "../format.ts";
import { currentUrlWith, queryParam } from "../router.ts";
import { snippetsFor, type TableLocation } from "../snippets.ts";

/** A dataset's Delta tables, and how to read each. */
export function Tables({ dataset }: { dataset: string }): VNode {
  const path = `/datasets/${dataset}/tables`;
  const response = useApi<Dated<PublishedTables>>(path, POLL);
  return (
    <ApiContent state={response}>
      {(data) => (
        <>
          <PublishWarnings {...data} />
          {data.tables.length === 0 && <NoTables {...data} />}
          {data.tables.map((table) => (
            <PublishedTable key={table.table} dataset={dataset} behindSince={data.unpublished_since} {...table} />
          ))}
          <ListingAge time={data.as_of} paths={[path]} />
        </>
      )}
    </ApiContent>
  );
}

function PublishWarnings({ publish_error, version, current_version }: PublishedTables): VNode {
  return (
    <>
      {publish_error && (
        <p class="callout bad">
          <strong>Publishing has failed.</strong> {escapeControls(publish_error.message)}
        </p>
      )}
      {version !== current_version && (
        <p class="callout warn">
          <strong>Readers see version {current_version} of the contract,</strong> not the config's version {version}. To
          move them, run <code>headrace backfill</code> or <code>headrace promote</code>.
        </p>
      )}
    </>
  );
}

function NoTables({ publish }: PublishedTables): VNode {
  return publish ? (
    <EmptyState title="No table has been published yet">
      <code>headrace run</code> publishes them, and in a fleet <code>headrace publish</code> does.
    </EmptyState>
  ) : (
    <EmptyState title="Publishing is turned off">
      The dataset has <code>publish: false</code>. <code>headrace sql</code> still reads its current loads.
    </EmptyState>
  );
}

type PublishedTableProps = PublishedTables["tables"][number] & { dataset: string; behindSince: string | null };

function PublishedTable({ dataset, table, path, version, rows, files, behindSince }: PublishedTableProps): VNode {
  return (
    <Card title={table} actions={path.endsWith(`/${dataset}/loads`) && <span class="muted">The current loads.</span>}>
      <dl class="stats">
        <Stat name="Rows" note={`in ${plural(files, "file")}`}>
          {formatCount(rows)}
        </Stat>
        <Stat name="Delta version">{version}</Stat>
        <Stat name="Lag" note={behindSince ? "behind the current loads" : "up to date"}>
          {behindSince ? formatAge(behindSince) : "None"}
        </Stat>
      </dl>
      <FieldList fields={{ Path: <code>{escapeControls(path)}</code> }} />
      <Snippet dataset={dataset} table={table} path={path} />
    </Card>
  );
}

function Snippet(location: TableLocation): VNode {
  const snippets = snippetsFor(location);
  const engines = Object.keys(snippets);
  const engine = engines.find((name) => name === queryParam("engine")) ?? engines[0]!;
  const titles = Object.fromEntries(engines.map((name) => [name, name]));
  const snippet = snippets[engine]!;
  const copy = (): Promise<string> => navigator.clipboard.writeText(snippet).then(() => "Copied the snippet.");
  return (
    <>
      <div class="toolbar">
        <Tabs label="Engine" titles={titles} active={engine} urlFor={(name) => currentUrlWith({ engine: name })} />
        {/* Browsers offer the clipboard only over TLS or to loopback. */}
        {isSecureContext && <ActionButton run={copy}>Copy</ActionButton>}
      </div>
      <pre tabIndex={0}>{snippet.split("\n").map(escapeControls).join("\n")}</pre>
    </>
  );
}
