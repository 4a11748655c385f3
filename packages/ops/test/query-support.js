import { query, readSnapshots } from "#ops/query";

/** Resolves to the last statement's rows, each as an array. */
export async function sqlRows(dataset, sql, options) {
  const rows = [];
  const collect = async ({ chunks }) => {
    for await (const chunk of chunks) rows.push(...chunk);
  };
  await query(await readSnapshots([dataset], options), sql, collect, options);
  return rows;
}
