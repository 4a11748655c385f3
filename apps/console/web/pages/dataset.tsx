import type { VNode } from "preact";
import type { Column, Table as ContractTable, Variant } from "#contract";
import type { Revision } from "#ops/console";
import type { DatasetDetails } from "../../src/routes/datasets.ts";
import { useApi } from "../api.ts";
import { Badge, TimeAgo } from "../components/labels.tsx";
import { ApiContent, Card, PageHeader, Table, Tabs } from "../components/layout.tsx";
import { PauseButton } from "../components/operations.tsx";
import { escapeControls } from "../format.ts";
import { buildUrl } from "../router.ts";
import { PauseBadge } from "./datasets.tsx";
import { UploadCheck } from "./upload-check.tsx";

const TABS = { "": "Contract", revisions: "Revisions", try: "Try a file" };

export function DatasetPage({ name, tab }: { name: string; tab: string }): VNode {
  const response = useApi<DatasetDetails>(`/datasets/${name}`);
  const tabUrl = (path: string): string => `/datasets/${name}${path && "/"}${path}`;
  return (
    <ApiContent state={response}>
      {({ contract, input, paused_at, revisions }) => (
        <>
          <PageHeader
            title={name}
            back={["Datasets", "/datasets"]}
            subtitle={
              <>
                <PauseBadge since={paused_at} /> Version {contract.version}, revision {contract.revision}, from{" "}
                <code>{escapeControls(input)}</code>
              </>
            }
          >
            <a class="button" href={buildUrl("/loads", { dataset: name })}>
              Loads
            </a>
            <a class="button" href={buildUrl("/dead-letters", { dataset: name })}>
              Dead letters
            </a>
            <PauseButton name={name} isPaused={paused_at !== null} />
          </PageHeader>
          <Tabs label="Parts of the dataset" titles={TABS} active={tab} urlFor={tabUrl} />
          {tab === "try" ? (
            <UploadCheck contract={contract} />
          ) : tab === "revisions" ? (
            revisions.map((revision, index) => <RevisionCard key={index} {...revision} />)
          ) : (
            <>
              {contract.tables.map((table) => (
                <TableCard key={table.name} table={table} />
              ))}
              <Card title="As written">
                <ContractText text={revisions.find(({ configured }) => configured)!.text} />
              </Card>
            </>
          )}
        </>
      )}
    </ApiContent>
  );
}

function describeRules(column: Column): string {
  const { fieldPaths: places, fromPath, name, min, max, pattern, formats, timezone } = column;
  const from = fromPath ? `{${fromPath}} in the key` : places.map(({ text }) => text).join(" or ");
  const rules = {
    from: from === name ? null : from,
    "one of": column.enum?.join(", "),
    "at least": min,
    "at most": max,
    matches: pattern,
    written: formats.join() === "iso" ? null : formats.join(" or "),
    in: timezone,
  };
  return Object.entries(rules)
    .flatMap(([rule, value]) => (value ? `${rule} ${value}` : []))
    .join("; ");
}

function TableCard({ table: { name, columns, key, nested, checks, variants } }: { table: ContractTable }): VNode {
  const notes = [
    nested && `One row for each of ${nested.each.text} in ${nested.parent}.`,
    key.length > 0 && `Key: ${key.join(", ")}.`,
  ];
  return (
    <Card title={name} actions={<span class="muted">{notes.filter(Boolean).join(" ")}</span>}>
      <Table headings={["Column", "Type", "Value", "Main rules"]}>
        {columns.map((column) => (
          <tr key={column.name}>
            <td>
              <strong>{column.name}</strong>
            </td>
            <td>
              <code class="tag">
                {column.type}
                {column.type === "decimal" && `(${column.precision},${column.scale})`}
              </code>
            </td>
            <td class="muted">{column.optional ? "optional" : "required"}</td>
            <td class="wide">{escapeControls(describeRules(column))}</td>
          </tr>
        ))}
      </Table>
      {checks.length > 0 && (
        <Table headings={["Each row must satisfy"]}>
          {checks.map(({ text }, index) => (
            <tr key={index}>
              <td class="wide">
                <code>{escapeControls(text)}</code>
              </td>
            </tr>
          ))}
        </Table>
      )}
      {variants.length > 0 && (
        <Table headings={["In a row where", "These are read from elsewhere"]}>
          {variants.map((variant, index) => (
            <VariantRow key={index} {...variant} />
          ))}
        </Table>
      )}
    </Card>
  );
}

function VariantRow({ when, columns, tables }: Variant): VNode {
  const conditions = when.map(({ column, literals }) => `${column} is ${literals.join(" or ")}`);
  const places = [
    ...columns.map(({ name, fieldPaths }) => `${name} from ${fieldPaths[0]!.text}`),
    ...tables.map(({ name, nested }) => `the rows of ${name} from ${nested!.each.text}`),
  ];
  return (
    <tr>
      <td>{escapeControls(conditions.join(", and "))}</td>
      <td class="wide">{escapeControls(places.join("; "))}</td>
    </tr>
  );
}

function RevisionCard({ version, revision, registered_at, configured, text, difference }: Revision): VNode {
  return (
    <Card
      title={
        <>
          Version {version}, revision {revision} {configured && <Badge tone="good">In the config</Badge>}
        </>
      }
      actions={
        <span class="muted">
          {registered_at ? (
            <>
              Registered <TimeAgo time={registered_at} />
            </>
          ) : (
            "Not registered until it is first used"
          )}
        </span>
      }
    >
      {!registered_at && difference?.set && (
        <p class="callout warn">
          Before it can be used, set <code>{difference.set}</code>.
        </p>
      )}
      {difference?.needs === "version" && <p class="advice">A new version, because {difference.reasons.join("; ")}.</p>}
      <ContractText text={text} lines={difference?.lines} />
    </Card>
  );
}

type DiffLines = NonNullable<Revision["difference"]>["lines"];

/** Shows a contract's YAML, or its diff from the previous revision if `lines` is given. */
function ContractText({ text, lines }: { text: string; lines?: DiffLines }): VNode {
  const sourceLines = text.trimEnd().split(/\r?\n/);
  const shown = lines ?? sourceLines.map((line) => ({ change: null, text: line }));
  return (
    <pre class="contract-text" tabIndex={0}>
      {shown.map(({ change, text: line }, index) => {
        const Tag = change === "added" ? "ins" : change === "removed" ? "del" : "span";
        return (
          <Tag key={index}>
            {escapeControls(line)}
            {"\n"}
          </Tag>
        );
      })}
    </pre>
  );
}
