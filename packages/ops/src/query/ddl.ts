/** The DDL that defines an external table over a published list of files, quoted as each engine requires. */
import type { Contract, Table } from "#contract";
import { sqlColumns } from "./snapshot.ts";

const HIVE_TYPES = { int32: "int", int64: "bigint", json: "string" };

const backticked = (name: string): string => `\`${name.replaceAll("`", "``")}\``;
const literal = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;

/** Hive's dialect. Trino reads the table once this has put it in the catalog. */
export function athenaDdl(contract: Contract, table: Table, manifest: string): string {
  const columns = sqlColumns(contract, table, HIVE_TYPES).map(([name, type]) => `  ${backticked(name)} ${type}`);
  return [
    `CREATE EXTERNAL TABLE \`${contract.dataset}\`.\`${table.name}\` (`,
    columns.join(",\n"),
    ")",
    "ROW FORMAT SERDE 'org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe'",
    "STORED AS INPUTFORMAT 'org.apache.hadoop.hive.ql.io.SymlinkTextInputFormat'",
    "OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat'",
    `LOCATION ${literal(manifest.replace(/[^/]+$/, ""))};`,
  ].join("\n");
}

/** BigQuery takes the columns from one file, so `schemaFile` must be from the newest revision that has loaded. */
export function bigQueryDdl(
  contract: Contract,
  table: Table,
  manifest: string,
  schemaFile: string | undefined,
): string {
  const options = [
    "format = 'PARQUET'",
    `uris = [${literal(manifest)}]`,
    "file_set_spec_type = 'NEW_LINE_DELIMITED_MANIFEST'",
    "decimal_target_types = ['NUMERIC', 'BIGNUMERIC']",
    ...(schemaFile ? [`reference_file_schema_uri = ${literal(schemaFile)}`] : []),
  ];
  return [
    `CREATE OR REPLACE EXTERNAL TABLE \`${contract.dataset}.${table.name}\``,
    "WITH CONNECTION `REGION.CONNECTION`",
    `OPTIONS (\n  ${options.join(",\n  ")}\n);`,
  ].join("\n");
}
