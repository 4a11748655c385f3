import { type Contract, hasDeletes, type Table } from "#contract";
import { emptyFile, FileError, listFirst } from "../../errors.ts";
import { limitsWithin } from "../../input/payload.ts";
import { withSpooled } from "../../input/spool.ts";
import type { ReadContext } from "../format.ts";
import { Binding, topLevelNames } from "./binding.ts";
import { ParquetFile } from "./file.ts";
import { JsonRows } from "./rows.ts";

/** A record's `line` is its row, from 1, and its text is that row as JSON. */
export function readParquet(context: ReadContext): Promise<void> {
  const { contract, recorder, scratch, bounds } = context;
  const table = recorder.tables[0]!.spec;
  return withSpooled(context.payload, scratch, async (spooled) => {
    if (spooled.size === 0) {
      if (contract.allowEmpty) return;
      throw emptyFile();
    }
    const file = new ParquetFile(spooled, limitsWithin(context.file, contract.limits));
    const binding = new Binding(file.root, contract, table);
    const { layout } = binding;
    checkNames(layout.names, contract, table);
    context.setLayout(layout);
    const rows = new JsonRows(context, layout);
    for (const lines of file.lines(binding.root, binding, scratch, bounds)) rows.read(lines);
  });
}

/** The schema is the file's header. In a merge, a file of nothing but deletes may lack required columns. */
function checkNames(names: readonly string[], contract: Contract, table: Table): void {
  const wanted = topLevelNames(contract, table);
  const absent = [...wanted.keys()].filter((field) => !wanted.get(field)!.some((name) => names.includes(name)));
  const required = hasDeletes(contract) ? [] : absent.filter(({ optional }) => !optional);
  const hasNone = absent.length > 0 && absent.length === wanted.size;
  if (!hasNone && required.length === 0) return;
  const lacked = required.map((field) => wanted.get(field)![0]!);
  const problem = hasNone ? "has none of the contract's columns" : `has no column ${listFirst([...new Set(lacked)])}`;
  const detail = `It has ${listFirst(names) || "none"}. If a column has another name there, add that to its aliases.`;
  throw new FileError("bad_header", `The Parquet file ${problem}.`, { detail });
}
