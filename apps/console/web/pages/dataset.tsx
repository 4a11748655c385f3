import type { VNode } from "preact";
import type { DatasetDetails } from "../../src/routes/datasets.ts";
import { POLL, useApi } from "../api.ts";
import { ApiContent, Card, EmptyState, PageHeader, Tabs } from "../components/layout.tsx";
import { PauseButton } from "../components/pause.tsx";
import { escapeControls } from "../format.ts";
import { buildUrl } from "../router.ts";
import { TableCard } from "./contract-table.tsx";
import { PauseBadge } from "./datasets.tsx";
import { DriftWarning, ExpectationsTab } from "./expectations.tsx";
import { ContractText, RevisionCard } from "./revisions.tsx";
import { Tables } from "./tables.tsx";
import { UploadCheck } from "./upload-check.tsx";

const TABS = {
  "": "Tables",
  expectations: "Expectations",
  contract: "Contract",
  revisions: "Revisions",
  try: "Try a file",
};

export function DatasetPage({ name, tab }: { name: string; tab: string }): VNode {
  const response = useApi<DatasetDetails>(`/datasets/${name}`, POLL);
  const tabUrl = (path: string): string => `/datasets/${name}${path && "/"}${path}`;
  return (
    <ApiContent state={response}>
      {({ contract, columns, input, paused_at, revisions }) => (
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
          {(tab === "" || tab === "contract") && <DriftWarning dataset={name} />}
          {tab === "" && <Tables dataset={name} />}
          {tab === "expectations" && <ExpectationsTab dataset={name} />}
          {tab === "contract" && (
            <>
              {contract.tables.map((table, index) => (
                <TableCard key={table.name} table={table} columns={columns[index]!} />
              ))}
              <Card title="As written">
                <ContractText text={revisions.find(({ configured }) => configured)!.text} />
              </Card>
            </>
          )}
          {tab === "revisions" && revisions.map((revision, index) => <RevisionCard key={index} {...revision} />)}
          {tab === "try" && <UploadCheck contract={contract} />}
          {!Object.hasOwn(TABS, tab) && <EmptyState title="There is no such page">Choose one of the tabs.</EmptyState>}
        </>
      )}
    </ApiContent>
  );
}
