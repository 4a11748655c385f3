// Checks a file, takes a piece of advice as a person would, and reads back what then loads.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll } from "vitest";
import { parse, stringify } from "yaml";
import { parseContract } from "#contract/parse";
import { Runner } from "#runner";
import { query } from "../../../test/support/duckdb.js";
import { freshFolder } from "../../load/test/lake.js";
import { Allowance } from "../src/check/advice/trials.ts";
import { checkSource } from "../src/check/check-source.ts";
import { findSources } from "../src/check/sources.ts";
import { findNamedFiles } from "../src/named-files.ts";

export const signal = new AbortController().signal;
export const runner = new Runner(1);
afterAll(() => runner.close());

export const readYaml = (text) => parse(text, { schema: "failsafe", merge: true });
export const contractFrom = (document) =>
  parseContract(
    typeof document === "string" ? document : stringify(document, { defaultStringType: "QUOTE_DOUBLE" }),
    "t.yaml",
  );

/** `files` maps names to their content. They must make one source. */
export async function subjectOf(contractFile, files) {
  const folder = freshFolder();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  const paths = Object.keys(files).map((name) => join(folder, name));
  const [source] = await findSources(await findNamedFiles(paths, [], signal), contractFile.contract, signal);
  return { runner, signal, allowance: new Allowance(), spec: { ...source, contractFile, compression: "zstd" } };
}

export const findingsOf = async (subject) => (await checkSource(subject, 0)).findings;
export const choicesOf = ({ remedy, causes }) =>
  [remedy, ...causes.map((cause) => cause.remedy)].flatMap((one) => one?.choices ?? []);

/** Pastes the lines that a choice shows, each in place of any entry of the same name. */
export function paste({ text }, { edits, set }) {
  const document = structuredClone(readYaml(text));
  for (const { on, table, yaml } of edits) {
    const map = on === "contract" ? document : on === "table" ? document.tables[table] : document.tables[table].columns;
    Object.assign(map, readYaml(yaml));
  }
  return contractFrom({ ...document, ...readYaml(set) });
}

/** The last table's rows as DuckDB writes them, and the count of bad records. */
export function load({ spec }, contractFile) {
  return runner.convert({ ...spec, contractFile, maxBad: "unlimited" }, { signal }, async (conversion) => {
    if (conversion.status === "refused") throw new Error(conversion.error.message);
    const { path } = conversion.tables[contractFile.contract.tables.at(-1).name];
    const rows = await query(
      `SELECT COLUMNS(* EXCLUDE (source_file_sha256, source_record_number))::VARCHAR FROM '${path}'`,
    );
    return {
      rows: rows.map((row) => Object.values(row).map((value) => value ?? "~")),
      bad: conversion.counts.quarantined,
    };
  });
}
