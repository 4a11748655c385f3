import { expect, test } from "vitest";
import { headrace, workspace } from "./support/headrace.js";
import { ticketsContract, ticketsCsv, ticketsProject } from "./support/tickets.js";

const HIDE_DUCKDB = `import { registerHooks } from "node:module";
registerHooks({ resolve: (name, context, next) => next(name.replace(/^@duckdb/, "@absent"), context) });`;

test("without DuckDB, a command does its own work, and leaves a table that must be rewritten to a publisher", async () => {
  const contract = ticketsContract();
  contract.tables.tickets.partition_by = ["status"];
  const files = { "tickets.yaml": contract, "in/a.csv": ticketsCsv([1]), "hide.mjs": HIDE_DUCKDB };
  const { folder } = workspace({ ...ticketsProject(), ...files });
  const env = { NODE_OPTIONS: `--import ${folder}/hide.mjs` };
  const run = (...args) => headrace([...args, "--json"], { cwd: folder, env });

  expect(await run("run")).toMatchObject({
    code: 0,
    lines: [{ status: "loaded" }],
    stderr: expect.stringMatching(/its tables are left to "headrace publish".*needs\s+DuckDB/s),
  });
  expect(await run("publish")).toMatchObject({ code: 1, stderr: expect.stringContaining("DuckDB") });
  expect((await run("status", "--no-queue")).lines).toMatchObject([
    { unpublished_since: expect.any(String), publish_error: { code: "duckdb_missing" } },
  ]);
});
