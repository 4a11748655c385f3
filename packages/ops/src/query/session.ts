import type * as DuckDB from "@duckdb/node-api";
import { UsageError } from "#contract";
import { importDuckDb } from "#publish";
import type { Abortable } from "#store";

/** The connection in which a user's statements run. Whatever DuckDB refuses is thrown as a `UsageError`. */
export class Session {
  readonly #connection: DuckDB.DuckDBConnection;
  readonly #signal: Abortable["signal"];

  constructor(connection: DuckDB.DuckDBConnection, { signal }: Abortable) {
    this.#connection = connection;
    this.#signal = signal;
  }

  /** Runs SQL to completion, so that a query that fails late has printed nothing. */
  run(sql: string, values?: string[]): Promise<DuckDB.DuckDBMaterializedResult> {
    return this.#call(() => this.#connection.run(sql, values));
  }

  async rows<Row>(sql: string, values?: string[]): Promise<Row[]> {
    return (await (await this.run(sql, values)).getRows()) as Row[];
  }

  /** The text of each statement, as DuckDB's tokenizer divides them. Throws if any has a syntax error. */
  async split(sql: string): Promise<string[]> {
    await this.countSteps(sql);
    const bytes = Buffer.from(sql);
    const statements: string[] = [];
    let first: number | undefined;
    for (const [offset, type] of await this.rows<[number | bigint, string]>("FROM sql_tokenize($1)", [sql])) {
      if (type === "TERMINATOR") {
        if (first !== undefined) statements.push(bytes.toString("utf8", first, Number(offset)));
        first = undefined;
      } else if (type !== "COMMENT") first ??= Number(offset);
    }
    if (first !== undefined) statements.push(bytes.toString("utf8", first));
    return statements.filter((statement) => statement.trim() !== "");
  }

  /** DuckDB expands some statements into several steps. */
  async countSteps(sql: string): Promise<number> {
    return (await this.#call(() => this.#connection.extractStatements(sql))).count;
  }

  /** Gives the type of a statement's first step, such as SELECT. Throws if it names something that does not exist. */
  async bind(statement: string): Promise<string> {
    const { StatementType } = (await importDuckDb())!;
    return this.#call(async () => {
      const prepared = await (await this.#connection.extractStatements(statement)).prepare(0);
      const type = StatementType[prepared.statementType];
      prepared.destroySync();
      return type;
    });
  }

  async isInTransaction(): Promise<boolean> {
    const readId = async (): Promise<bigint> => (await this.rows<[bigint]>("SELECT txid_current()"))[0]![0];
    return (await readId()) === (await readId());
  }

  async #call<T>(work: () => Promise<T>): Promise<T> {
    const interrupt = (): void => this.#connection.interrupt();
    this.#signal?.throwIfAborted();
    this.#signal?.addEventListener("abort", interrupt);
    try {
      return await work();
    } catch (error) {
      throw new UsageError((error as Error).message.replace(/^Failed to extract statements: /, ""));
    } finally {
      this.#signal?.removeEventListener("abort", interrupt);
    }
  }
}
