import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RejectsFile } from "#ops/rejects";
import { download, getJson } from "../api.ts";
import { escapeControls } from "../format.ts";
import { buildUrl } from "../router.ts";
import { ActionButton } from "./buttons.tsx";

interface RejectsButtonsProps {
  dataset: string;
  /** A load's hash or a dead letter's id. */
  of: string;
  source: string;
  /** The tables of a batch, each of which has its own file of rejects. */
  tables: readonly string[];
}

export function RejectsButtons({ dataset, of, source, tables }: RejectsButtonsProps): VNode {
  const extension = /\.(csv|tsv|json|ndjson|jsonl)(?:\.\w+)?$/i.exec(source)?.[1] ?? "txt";
  const button = (table?: string): VNode => {
    const name = `${table ?? dataset}-${of.slice(0, 12)}-rejects.${extension}`;
    const run = (): Promise<void> => download(buildUrl(`/datasets/${dataset}/rejects`, { of, table }), name);
    return (
      <ActionButton key={table} run={run}>
        Download rejects{table && ` of ${table}`}
      </ActionButton>
    );
  };
  if (/\.zip$/i.test(source)) return <ZipRejectsButtons key={of} dataset={dataset} of={of} />;
  return <>{tables.length > 1 ? tables.map(button) : button()}</>;
}

/** Only its audit says which files a zip's rejects make. If there are several, the button gives way to one for each. */
function ZipRejectsButtons({ dataset, of }: Pick<RejectsButtonsProps, "dataset" | "of">): VNode {
  const [files, setFiles] = useState<readonly RejectsFile[]>([]);
  const save = ({ table, member, format }: RejectsFile, index: number): Promise<void> => {
    const name = `${dataset}-${of.slice(0, 12)}-rejects-${index + 1}.${format === "fixed" ? "txt" : format}`;
    return download(buildUrl(`/datasets/${dataset}/rejects`, { of, table, member }), name);
  };
  async function start(): Promise<void> {
    const found = await getJson<RejectsFile[]>(buildUrl(`/datasets/${dataset}/rejects/files`, { of }));
    if (found.length === 1) await save(found[0]!, 0);
    else setFiles(found);
  }
  if (files.length === 0) return <ActionButton run={start}>Download rejects</ActionButton>;
  return (
    <>
      {files.map((file, index) => (
        <ActionButton key={index} run={() => save(file, index)}>
          Download rejects like {escapeControls(file.member ?? file.table!)}
        </ActionButton>
      ))}
    </>
  );
}
