import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Contract } from "#contract";
import type { CheckedUpload, Preview } from "#ops/check";
import { postForm } from "../api.ts";
import { useAction } from "../components/buttons.tsx";
import { StatusBadge } from "../components/labels.tsx";
import { Card, Table } from "../components/layout.tsx";
import { CauseList, Choices, RecordCounts, SourceLine } from "../components/problems.tsx";
import { Value } from "../components/values.tsx";
import { escapeControls, formatBytes, plural, sumBy } from "../format.ts";

/** The server's limit. It is checked here too, because a browser hides the reason when an upload is refused midway. */
const MAX_UPLOAD_BYTES = 100e6;

interface ChosenFile {
  readonly file: File;
  readonly key: string;
}

/** The results of one try, with what was tried. */
interface Trial {
  readonly uploads: readonly ChosenFile[];
  readonly contract: Contract;
  readonly checked: readonly CheckedUpload[];
}

export function UploadCheck({ contract }: { contract: Contract }): VNode {
  const picker = useRef<HTMLInputElement>(null);
  const [uploads, setUploads] = useState<readonly ChosenFile[]>([]);
  const [trial, setTrial] = useState<Trial>();
  const patterns = [contract.path, ...contract.tables.map(({ file }) => file)].filter((pattern) => pattern !== null);
  const [isBusy, start] = useAction(async () => {
    setTrial(undefined);
    if (sumBy(uploads, ({ file }) => file.size) > MAX_UPLOAD_BYTES) {
      throw new Error(`That is over ${formatBytes(MAX_UPLOAD_BYTES)}. Use headrace check for larger files.`);
    }
    const form = new FormData();
    for (const { file, key } of uploads) {
      // A browser refuses to send a file that has changed since it was chosen, and reports that as a network error.
      await file
        .slice(0, 1)
        .arrayBuffer()
        .catch(() => {
          picker.current!.value = "";
          setUploads([]);
          throw new Error(`${file.name} has changed since you chose it. Choose it again.`);
        });
      form.append("file", file, key);
    }
    const { checked } = await postForm<Pick<Trial, "checked">>(`/datasets/${contract.dataset}/check`, form);
    setTrial({ uploads, contract, checked });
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
            ref={picker}
            type="file"
            multiple
            required
            onChange={({ currentTarget }) =>
              setUploads(Array.from(currentTarget.files!, (file) => ({ file, key: file.name })))
            }
          />
        </label>
        {uploads.map((upload, index) => (
          <label key={index}>
            <span>
              The key of {escapeControls(upload.file.name)} below the input
              {patterns.length > 0 && (
                <span class="muted">
                  . The contract reads <code>{patterns.join(" or ")}</code>
                </span>
              )}
            </span>
            <input
              required
              value={upload.key}
              onInput={({ currentTarget }) => setUploads(uploads.with(index, { ...upload, key: currentTarget.value }))}
            />
          </label>
        ))}
        <button type="submit" class="primary" aria-busy={isBusy}>
          Try it
        </button>
      </form>
      {trial?.uploads === uploads && (
        <>
          {JSON.stringify(trial.contract) !== JSON.stringify(contract) && (
            <p class="callout warn">The contract has changed since this try. Try again to see what it says now.</p>
          )}
          {trial.checked.map((checked) => (
            <CheckResult key={checked.result.source} {...checked} />
          ))}
        </>
      )}
    </>
  );
}

function CheckResult({ result, findings, awaits }: CheckedUpload): VNode {
  const verdict = awaits.length > 0 ? "It would wait, and then load" : "It would load";
  return (
    <Card
      title={
        <>
          <StatusBadge status={result.status} /> {escapeControls(result.source)}
        </>
      }
      actions={<span class="muted">{result.status === "valid" ? verdict : "It would not load"}</span>}
    >
      {"reason" in result && <p class="callout warn">It would be skipped because {escapeControls(result.reason)}.</p>}
      {awaits.length > 0 && (
        <p class="callout warn">
          In the input it would wait for {escapeControls(awaits.join(" and "))}, which you did not choose.
        </p>
      )}
      {"error" in result && (
        <div class="callout bad">
          <p>{escapeControls(describeError(result.error))}</p>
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

/** The counts in the message of a file that is over its budget may cover only a part of it. The true ones follow. */
function describeError({ code, message, limit }: { code: string; message: string; limit?: number | string }): string {
  return code === "too_many_bad_records" ? `Too many records are bad: max_bad allows ${limit}.` : message;
}

function PreviewTable({ table, rows, columns, totals }: Preview): VNode {
  const shown = columns[0]?.values ?? [];
  return (
    <>
      <h3>
        {table}{" "}
        <span class="muted">
          {shown.length < rows && `the first ${shown.length} of `}
          {plural(rows, "row")}
          {Object.entries(totals).map(([name, total]) => `, ${name} totals ${total}`)}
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
              <td key={name}>{typeof value === "string" ? <Value text={value} /> : <i class="muted">null</i>}</td>
            ))}
          </tr>
        ))}
      </Table>
    </>
  );
}
