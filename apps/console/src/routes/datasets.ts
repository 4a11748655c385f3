import type { FastifyInstance } from "fastify";
import { type Contract, type OutputColumn, publishedColumns } from "#contract";
import type { Dataset } from "#dataset";
import { pause, resume } from "#ops/pause";
import { type Revision, readRevisions } from "#ops/console";
import type { ConsoleContext } from "../context.ts";
import { validate } from "../errors.ts";
import { type DatasetRoute, freshQuery } from "./params.ts";

export interface DatasetSummary {
  readonly name: string;
  readonly input: string;
  readonly contract: Contract;
  readonly paused_at: string | null;
}

export interface DatasetDetails extends DatasetSummary {
  /** The columns of each of the contract's tables, in order, as they are published. */
  readonly columns: readonly (readonly OutputColumn[])[];
  readonly revisions: readonly Revision[];
}

async function readSummary({ name, input, contract, ledger }: Dataset): Promise<DatasetSummary> {
  return { name, input: input.location, contract, paused_at: (await ledger.readDecisions()).pausedAt };
}

export function datasetRoutes(api: FastifyInstance, context: ConsoleContext): void {
  api.get("/datasets", async () => ({
    datasets: await Promise.all(context.opsForReading().datasets.map(readSummary)),
  }));

  api.get<DatasetRoute>("/datasets/:name", async ({ params }): Promise<DatasetDetails> => {
    const dataset = context.dataset(params.name);
    const { contract } = dataset;
    const [summary, revisions] = await Promise.all([readSummary(dataset), readRevisions(dataset)]);
    return { ...summary, columns: contract.tables.map((table) => publishedColumns(contract, table)), revisions };
  });

  api.get<DatasetRoute>("/datasets/:name/tables", ({ params, query }) =>
    context.listings.tables(context.dataset(params.name), validate(freshQuery, query)),
  );

  // Pausing and resuming need neither Redis nor a valid config, so they work when one of those is what is broken.
  for (const [action, apply] of Object.entries({ pause, resume })) {
    api.post<DatasetRoute>(`/datasets/:name/${action}`, async (request) => {
      const dataset = context.dataset(request.params.name);
      const changed = await apply(dataset);
      if (changed) context.logChange(request, { action, dataset: dataset.name });
      return { dataset: dataset.name, paused: action === "pause", changed };
    });
  }
}
