import type { VNode } from "preact";
import type { Manifest } from "#ledger";
import type { AuditPage } from "#ops/console";
import { useApi } from "../api.ts";
import { StatusBadge } from "../components/labels.tsx";
import { ApiContent, Table } from "../components/layout.tsx";
import { Pager } from "../components/lists.tsx";
import { fieldName } from "../components/problems.tsx";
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
                      <code>{escapeControls(row.raw)}</code>
                    </small>
                  )}
                </td>
                <td class="wrap">
                  <code>{escapeControls(row.value ?? "")}</code>
                </td>
              </tr>
            ))}
          </Table>
          <Pager page={page} />
        </div>
      )}
    </ApiContent>
  );
}
