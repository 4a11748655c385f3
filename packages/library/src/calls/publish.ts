import type { Config } from "#contract";
import { type FailedDataset, openDatasets } from "#dataset";
import { publishTables } from "#ops/publish";
import type { PublishedTable } from "#publish";
import type { CallOptions } from "../call.ts";

/** Makes one pass over the tables. `remarks` say why a dataset has none. */
export async function publish(
  config: Config,
  options: CallOptions,
): Promise<{ tables: PublishedTable[]; remarks: string[] }> {
  const datasets = await openDatasets(config, options.datasets);
  let hasFailed = false;
  function onFailure(failed: FailedDataset): void {
    hasFailed = true;
    options.onFailure(failed);
  }
  const tables = await publishTables(datasets, { ...options, onFailure, isRequired: true });
  const remarks = datasets.flatMap(({ name, settings }) => {
    if (!settings.publish) return `${name} has \`publish: false\`.`;
    const hasTables = tables.some(({ dataset }) => dataset === name);
    return hasTables || hasFailed ? [] : `${name} has never run, so it has no tables yet.`;
  });
  return { tables, remarks };
}
