import { FileError } from "../../errors.ts";
import { limitsWithin } from "../../input/payload.ts";
import { withSpooled } from "../../input/spool.ts";
import type { ReadContext } from "../format.ts";
import { Binding, topLevelNames } from "./binding.ts";
import { ParquetFile } from "./file.ts";
import { JsonRows } from "./rows.ts";

const NAMES_SHOWN = 10;

/** A record's `line` is its row, from 1, and its text is that row as JSON. */
export function readParquet(context: ReadContext): Promise<void> {
  const { contract, recorder, scratch, bounds } = context;
  const table = recorder.tables[0]!.spec;
  return withSpooled(context.payload, scratch, async (spooled) => {
    if (spooled.size === 0) {
      if (contract.allowEmpty) return;
      const facts = { detail: "If it may be, set allow_empty.", option: "allow_empty" } as const;
      throw new FileError("empty_file", "The file is empty.", facts);
    }
    const file = new ParquetFile(spooled, limitsWithin(context.file, contract.limits));
    const binding = new Binding(file.root, contract, table);
    const { layout } = binding;
    checkNames(layout.names, topLevelNames(contract, table));
    context.setLayout(layout);
    const rows = new JsonRows(context, layout.spellings);
    for (const lines of file.lines(binding.root, binding, scratch, bounds)) rows.read(lines);
  });
}

function checkNames(names: readonly string[], wanted: readonly string[]): void {
  if (wanted.length === 0 || wanted.some((name) => names.includes(name))) return;
  const shown = names.slice(0, NAMES_SHOWN).join(", ") || "none";
  const detail = `It has ${shown}${names.length > NAMES_SHOWN ? ", …" : ""}.`;
  throw new FileError("bad_header", "The Parquet file has none of the contract's columns.", { detail });
}
