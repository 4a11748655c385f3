import type { VNode } from "preact";
import type { DatasetSummary } from "../../src/routes/datasets.ts";
import { POLL, useApi } from "../api.ts";
import { Badge, TimeAgo } from "../components/labels.tsx";
import { ApiContent, PageHeader, Table } from "../components/layout.tsx";
import { PauseButton } from "../components/pause.tsx";
import { escapeControls } from "../format.ts";

export function DatasetsPage(): VNode {
  const response = useApi<{ datasets: DatasetSummary[] }>("/datasets", POLL);
  return (
    <>
      <PageHeader title="Datasets" subtitle="Each feed, and the contract that its files must meet." />
      <ApiContent state={response}>
        {({ datasets }) => (
          <section class="card">
            <Table headings={["Dataset", "State", "Contract", "Tables", ""]}>
              {datasets.map(({ name, input, contract, paused_at }) => (
                <tr key={name}>
                  <td class="wide">
                    <a class="name" href={`/datasets/${name}`}>
                      {name}
                    </a>
                    <small>{escapeControls(input)}</small>
                  </td>
                  <td>
                    <PauseBadge since={paused_at} />
                  </td>
                  <td>
                    Version {contract.version}, revision {contract.revision}
                  </td>
                  <td class="wrap">{contract.tables.map((table) => table.name).join(", ")}</td>
                  <td class="number">
                    <PauseButton name={name} isPaused={paused_at !== null} />
                  </td>
                </tr>
              ))}
            </Table>
          </section>
        )}
      </ApiContent>
    </>
  );
}

export function PauseBadge({ since }: { since: string | null }): VNode {
  return since ? (
    <Badge tone="warn">
      Paused <TimeAgo time={since} />
    </Badge>
  ) : (
    <Badge tone="good">Active</Badge>
  );
}
