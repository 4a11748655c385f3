import type { FastifyInstance } from "fastify";
import type { Contract } from "#contract";
import { pause, resume } from "#ops/pause";
import { type Revision, readRevisions } from "#ops/console";
import type { ConsoleContext } from "../context.ts";
import type { DatasetRoute } from "./params.ts";

export interface DatasetSummary {
  readonly name: string;
  readonly input: string;
  readonly contract: Contract;
  readonly paused_at: string | null;
}

export interface DatasetDetails extends DatasetSummary {
  readonly revisions: readonly Revision[];
}

export function datasetRoutes(api: FastifyInstance, context: ConsoleContext): void {
  async function readSummary(name: string): Promise<DatasetSummary> {
    const dataset = context.dataset(name);
    return {
      name,
      input: dataset.input.location,
      contract: dataset.contract,
      paused_at: (await dataset.ledger.readDecisions()).pausedAt,
    };
  }

  api.get("/datasets", async () => ({
    datasets: await Promise.all(context.opsForReading().datasets.map(({ name }) => readSummary(name))),
  }));

  api.get<DatasetRoute>("/datasets/:name", async ({ params: { name } }): Promise<DatasetDetails> => {
    const [summary, revisions] = await Promise.all([readSummary(name), readRevisions(context.dataset(name))]);
    return { ...summary, revisions };
  });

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
