import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RejectsFile } from "#ops/rejects";
import { download, getJson } from "../api.ts";
import { escapeControls } from "../format.ts";
import { buildUrl } from "../router.ts";
import { ActionButton } from "./buttons.tsx";

interface RejectsButtonsProps {
  dataset: string;
  /** A delivery's id, which names its version too. */
  of: string;
  source: string;
  /** The tables of a batch, each of which has its own file of rejects. */
  tables: readonly string[];
}

export function RejectsButtons({ tables, ...props }: RejectsButtonsProps): VNode {
  const isBatch = tables.length > 1 && !/\.zip$/i.test(props.source);
  return (
    <>
      {(isBatch ? tables : [undefined]).map((table) => (
        <RejectsButton key={`${props.of} ${table}`} table={table} {...props} />
      ))}
    </>
  );
}

/**
 * A download needs its format's suffix, or Headrace would skip it when it is delivered again. If the source's name does
 * not show the format, as for a zip, the server is asked. Where it lists several files, each gets its own button.
 */
function RejectsButton({
  dataset,
  of,
  source,
  table,
}: Omit<RejectsButtonsProps, "tables"> & { table?: string }): VNode {
  const [files, setFiles] = useState<readonly RejectsFile[]>([]);
  const path = `/datasets/${dataset}/rejects`;
  function save({ format, ...part }: RejectsFile, number = ""): Promise<void> {
    const [sourceId, version] = of.split("-");
    const name = `${table ?? dataset}-${sourceId!.slice(0, 12)}-${version}-rejects${number}`;
    return download(buildUrl(path, { of, ...part }), `${name}.${format === "fixed" ? "txt" : format}`);
  }
  async function start(): Promise<void> {
    const suffix = /\.(csv|tsv|json|ndjson|jsonl)(?:\.(?!zip)\w+)?$/i.exec(source)?.[1];
    if (suffix) return save({ table, format: suffix });
    const found = await getJson<RejectsFile[]>(buildUrl(`${path}/files`, { of, table }));
    if (found.length === 1) await save(found[0]!);
    else setFiles(found);
  }
  if (files.length === 0) return <ActionButton run={start}>Download rejects{table && ` of ${table}`}</ActionButton>;
  return (
    <>
      {files.map((file, index) => (
        <ActionButton key={index} run={() => save(file, `-${index + 1}`)}>
          Download rejects like {escapeControls(file.member ?? file.table!)}
        </ActionButton>
      ))}
    </>
  );
}
