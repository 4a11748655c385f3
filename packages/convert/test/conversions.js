import { stringify } from "yaml";
import { matchPath } from "#contract";
import { parseContract } from "#contract/parse";
import { convert } from "#convert";
import { query } from "../../../test/support/duckdb.js";
import { scratchFolder } from "../../../test/support/scratch.js";

/** These bounds are so small that every record crosses a window, ends a row group and spills its key. */
export const tinyBounds = (scanBytes) => ({ scanBytes, rowGroupBytes: 1, keyBytes: 1 });

/** Parses a contract from its keys. `columns` is shorthand for one table, `t`, with the options in `table`. */
export function makeContract({ columns, table, ...keys }) {
  const document = { dataset: "d", version: 1, tables: { t: { columns, ...table } }, ...keys };
  return parseContract(stringify(document, { aliasDuplicateObjects: false }), "contract.yaml").contract;
}

/** Yields the bytes through one buffer that is reused for each chunk, as a real caller may. */
function* inChunks(bytes, size) {
  const chunk = Buffer.alloc(Math.min(size, bytes.length));
  for (let at = 0; at < bytes.length; at += size) yield chunk.subarray(0, bytes.copy(chunk, 0, at));
}

/** `files` maps each name to its text or bytes, or to a function that yields its chunks. */
export function makeRequest(contract, files, { bounds, chunkBytes = bounds?.scanBytes ?? Infinity } = {}) {
  return {
    contract,
    files: Object.entries(files).map(([name, content]) => ({
      name,
      table: contract.tables.find(({ file }) => file && matchPath(file, name))?.name,
      open: async () => ({
        bytes: typeof content === "function" ? content() : inChunks(Buffer.from(content), chunkBytes),
      }),
      async openRanges() {
        const bytes = Buffer.from(content);
        return { size: bytes.length, read: async (start, end) => bytes.subarray(start, end) };
      },
    })),
    captures: contract.path ? matchPath(contract.path, Object.keys(files)[0]) : {},
    scratch: scratchFolder(),
    compression: "zstd",
    writer: "headrace version 0.0.0",
    bounds,
  };
}

export const convertFiles = (contract, files, options) => convert(makeRequest(contract, files, options));

/** Runs SQL in DuckDB, where each table and `audit` can be named, and returns rows as arrays. */
export async function select(result, sql) {
  const files = Object.entries({ ...result.tables, ...(result.audit && { audit: result.audit }) });
  const views = files.map(([name, { path }]) => `CREATE TEMP VIEW "${name}" AS FROM '${path}';`);
  return (await query(`${views.join("")} ${sql}`)).map(Object.values);
}

/** Reads a table without its lineage columns, with each value as DuckDB prints it. */
export const readRows = (result, table = "t") =>
  select(result, `SELECT COLUMNS(* EXCLUDE (source_file_sha256, source_record_number))::VARCHAR FROM "${table}"`);

/** Reads every problem, from the audit of an accepted source or from the result of a refused one. */
export async function readProblems(result) {
  if (result.status === "refused") return result.problems;
  if (!result.audit) return [];
  const rows = await select(
    result,
    `SELECT line::INT, "column", code, message FROM audit WHERE outcome = 'quarantined'`,
  );
  return rows.map(([line, column, code, message]) => ({ line, column, code, message }));
}

export function countsAddUp({ read, loaded, repaired, quarantined, duplicates, filtered, skipped }) {
  return read === loaded + quarantined + duplicates + filtered + skipped && repaired <= loaded;
}
