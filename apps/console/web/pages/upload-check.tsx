import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Contract } from "#contract";
import type { CheckedSource, Preview } from "#ops/check";
import { postForm } from "../api.ts";
import { useAction } from "../components/buttons.tsx";
import { StatusBadge } from "../components/labels.tsx";
import { Card, Table } from "../components/layout.tsx";
import { CauseList, Choices, RecordCounts, SourceLine } from "../components/problems.tsx";
import { escapeControls, formatBytes, plural, sumBy } from "../format.ts";

/** The server's limit. It is checked here too, because a browser hides the reason when an upload is refused midway. */
const MAX_UPLOAD_BYTES = 100e6;

export function UploadCheck({ contract }: { contract: Contract }): VNode {
  const [uploads, setUploads] = useState<readonly { file: File; key: string }[]>([]);
  const [results, setResults] = useState<readonly CheckedSource[]>([]);
  const patterns = [contract.path, ...contract.tables.map(({ file }) => file)].filter((pattern) => pattern !== null);
  const [isBusy, start] = useAction(async () => {
    setResults([]);
    if (sumBy(uploads, ({ file }) => file.size) > MAX_UPLOAD_BYTES) {
      throw new Error(`That is over ${formatBytes(MAX_UPLOAD_BYTES)}. Use headrace check for larger files.`);
    }
    const form = new FormData();
    for (const { file, key } of uploads) form.append("file", file, key);
    setResults((await postForm<{ checked: CheckedSource[] }>(`/datasets/${contract.dataset}/check`, form)).checked);
  });
  function submit(event: Event): void {
    event.preventDefault();
    start();
  }
  return (
    <>
      <form class="card upload-check" onSubmit={submit}>
        <p class="subtitle">
          A file goes through the real conversion, under the contract in the config. Nothing is loaded or kept.
        </p>
        <label>
          Files, up to {formatBytes(MAX_UPLOAD_BYTES)} in all
          <input
            type="file"
            multiple
            required
            onChange={({ currentTarget }) =>
              setUploads(Array.from(currentTarget.files!, (file) => ({ file, key: file.name })))
            }
          />
        </label>
        {patterns.length > 0 &&
          uploads.map((upload, index) => (
            <label key={index}>
              <span>
                The key of {escapeControls(upload.file.name)}, which must match <code>{patterns.join(" or ")}</code>
              </span>
              <input
                required
                value={upload.key}
                onInput={({ currentTarget }) =>
                  setUploads(uploads.with(index, { ...upload, key: currentTarget.value }))
                }
              />
            </label>
          ))}
        <button type="submit" class="primary" aria-busy={isBusy}>
          Try it
        </button>
      </form>
      {results.map((checked) => (
        <CheckResult key={checked.result.source} {...checked} />
      ))}
    </>
  );
}

function CheckResult({ result, findings }: CheckedSource): VNode {
  return (
    <Card
      title={
        <>
          <StatusBadge status={result.status} /> {escapeControls(result.source)}
        </>
      }
      actions={<span class="muted">{result.status === "valid" ? "It would load" : "It would not load"}</span>}
    >
      {"reason" in result && <p class="callout warn">It would be skipped because {escapeControls(result.reason)}.</p>}
      {"error" in result && (
        <div class="callout bad">
          <p>{escapeControls(result.error.message)}</p>
          {findings?.excerpt && <SourceLine excerpt={findings.excerpt} />}
          <Choices remedy={findings?.remedy ?? null} />
        </div>
      )}
      {findings?.counts && <RecordCounts counts={findings.counts} goodLabel="Good" />}
      {findings?.unknownFields[0] && (
        <p class="advice">Not in the contract: {escapeControls(findings.unknownFields.join(", "))}.</p>
      )}
      <CauseList causes={findings?.causes ?? []} showExamples />
      {findings?.previews.map((preview) => preview.rows > 0 && <PreviewTable key={preview.table} {...preview} />)}
    </Card>
  );
}

function PreviewTable({ table, rows, columns }: Preview): VNode {
  const shown = columns[0]?.values ?? [];
  return (
    <>
      <h3>
        {table}{" "}
        <span class="muted">
          {shown.length < rows && `the first ${shown.length} of `}
          {plural(rows, "row")}
        </span>
      </h3>
      <Table
        headings={columns.map(({ name, type }) => (
          <>
            {name}
            <small>{type}</small>
          </>
        ))}
      >
        {shown.map((_, row) => (
          <tr key={row}>
            {columns.map(({ name, values: { [row]: value } }) => (
              <td key={name}>
                {typeof value === "string" ? <code>{escapeControls(value)}</code> : <i class="muted">null</i>}
              </td>
            ))}
          </tr>
        ))}
      </Table>
    </>
  );
}
