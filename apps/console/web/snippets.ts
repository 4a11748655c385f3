// Code that reads a published table in each engine, as docs/reading.md gives it.

export interface TableLocation {
  /** The names of a dataset and a table have only letters, digits and `_`, but may be reserved words. */
  readonly dataset: string;
  readonly table: string;
  /** A folder or an `s3://` URL, with any characters. */
  readonly path: string;
}

const sqlString = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** Python reads each escape that JSON writes in the same way. */
const pythonString = (text: string): string => JSON.stringify(text);

/** By the name of each engine that can reach the table. */
export function snippetsFor({ dataset, table, path }: TableLocation): Record<string, string> {
  const isOnS3 = path.startsWith("s3://");
  const secret = isOnS3 ? "CREATE SECRET (TYPE s3, PROVIDER credential_chain);\n" : "";
  return {
    "headrace sql": `headrace sql 'SELECT * FROM "${dataset}"."${table}" LIMIT 10'`,
    DuckDB: `${secret}SELECT * FROM delta_scan(${sqlString(path)}) LIMIT 10;`,
    Polars: `import polars\n\nrows = polars.scan_delta(${pythonString(path)})`,
    "delta-rs": `from deltalake import DeltaTable\n\ntable = DeltaTable(${pythonString(path)})`,
    Spark: `rows = spark.read.format("delta").load(${pythonString(path.replace(/^s3:/, "s3a:"))})`,
    ...(isOnS3 && {
      Athena: [
        `CREATE EXTERNAL TABLE \`${dataset}\`.\`${table}\``,
        // Athena's DDL is Hive's, which escapes with a backslash.
        `LOCATION '${path.replaceAll(/['\\]/g, "\\$&")}/'`,
        "TBLPROPERTIES ('table_type' = 'DELTA');",
      ].join("\n"),
      Trino: [
        "CALL delta.system.register_table(",
        `  schema_name => '${dataset}', table_name => '${table}', table_location => ${sqlString(path)});`,
      ].join("\n"),
    }),
  };
}
