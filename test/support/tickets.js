// A small dataset for tests that check what happens to files, and depend little on what the files contain.
import { query } from "./duckdb.js";

export function ticketsContract({ statuses = ["open", "closed"], ...topLevelKeys } = {}) {
  const columns = { id: "int64", status: { type: "string", enum: statuses } };
  return { dataset: "tickets", version: 1, ...topLevelKeys, tables: { tickets: { columns } } };
}

export function range(first, count) {
  return Array.from({ length: count }, (_, index) => first + index);
}

export function ticketsCsv(ids, statusOf = () => "open") {
  return `id,status\n${ids.map((id) => `${id},${statusOf(id)}\n`).join("")}`;
}

/** Every record has the status `held`, which the default contract does not allow. */
export function heldTicketsCsv(ids) {
  return ticketsCsv(ids, () => "held");
}

/** Returns workspace files: `in/<id>.csv` for each id, with that one ticket in it. */
export function oneFilePerTicket(ids) {
  return Object.fromEntries(ids.map((id) => [`in/${id}.csv`, ticketsCsv([id])]));
}

/** Returns the contract and the config of a workspace that loads `in/` into `out/`. */
export function ticketsProject({ input = "in", ...config } = {}) {
  return {
    "tickets.yaml": ticketsContract(),
    "headrace.yaml": { output: "out", datasets: [{ contract: "tickets.yaml", input }], ...config },
  };
}

/** Reads the ids in all Parquet files below a folder, sorted. An id that was loaded twice appears twice. */
export async function loadedIds(folder) {
  const rows = await query(`SELECT id::INT AS id FROM '${folder}/**/tickets.parquet' ORDER BY id`);
  return rows.map(({ id }) => id);
}
