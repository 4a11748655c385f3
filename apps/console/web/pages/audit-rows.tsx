import type { VNode } from "preact";
import type { Manifest } from "#ledger";
import type { AuditPage } from "#ops/console";
import { useApi } from "../api.ts";
import { StatusBadge } from "../components/labels.tsx";
import { ApiContent, Table } from "../components/layout.tsx";
import { Pager } from "../components/lists.tsx";
import { fieldName } from "../components/problems.tsx";
import { Value } from "../components/values.tsx";
import { escapeControls } from "../format.ts";
import { buildUrl, queryParam } from "../router.ts";

export function AuditRows({ dataset, version, load }: Manifest): VNode {
  const query = { load, version: String(version), offset: queryParam("offset") };
  const response = useApi<AuditPage>(buildUrl(`/datasets/${dataset}/audit`, query));
  return (
    <ApiContent state={response}>
      {(page) => (
        <div>
          <Table headings={["Line#", "Outcome", "Where", "Why", "Value"]}>
            {page.items.map((row, index) => (
              <tr key={index}>
                <td class="number">{row.line}</td>
                <td>
                  <StatusBadge status={row.outcome} />
                </td>
                <td>
                  {fieldName(row)}
                  {row.member && <small> in {escapeControls(row.member)}</small>}
                </td>
                <td class="wide">
                  {escapeControls(row.message)}
                  {row.raw !== null && (
                    <small>
                      <Value text={row.raw} />
                    </small>
                  )}
                </td>
                <td>{row.value !== null && <Value text={row.value} />}</td>
              </tr>
            ))}
          </Table>
          <Pager page={page} />
        </div>
      )}
    </ApiContent>
  );
}
