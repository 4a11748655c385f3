import { query, readSnapshots } from "#ops/query";

/** Queries one dataset or several. Resolves to the last statement's rows, each as an array. */
export async function sqlRows(datasets, sql, options) {
  const rows = [];
  const collect = async ({ chunks }) => {
    for await (const chunk of chunks) rows.push(...chunk);
  };
  await query(await readSnapshots([datasets].flat(), options), sql, collect, options);
  return rows;
}
