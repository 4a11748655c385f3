import type { FastifyInstance } from "fastify";
import * as z from "zod";
import type { Dataset } from "#dataset";
import { type Dismissed, dismiss, undoDismissal } from "#ops/dismiss";
import type { ConsoleContext } from "../context.ts";
import { validate } from "../errors.ts";
import { booleanParam, type DatasetRoute } from "./params.ts";

const names = z.array(z.string()).max(1000).optional();
const selection = z.strictObject({ days: names, files: names, fields: names });

const ACTIONS: Record<string, (dataset: Dataset, body: unknown) => Promise<Dismissed>> = {
  dismiss(dataset, body) {
    const { reason, ...chosen } = validate(selection.extend({ reason: z.string() }), body);
    return dismiss(dataset, chosen, reason);
  },
  "undo-dismissal": (dataset, body) => undoDismissal(dataset, validate(selection, body)),
};

export function expectationRoutes(api: FastifyInstance, context: ConsoleContext): void {
  api.get<DatasetRoute>("/datasets/:name/expectations", ({ params, query }) => {
    const { fresh } = validate(z.strictObject({ fresh: booleanParam }), query);
    return context.listings.expectations({ dataset: context.dataset(params.name).name, fresh });
  });

  for (const [action, apply] of Object.entries(ACTIONS)) {
    api.post<DatasetRoute>(`/datasets/:name/${action}`, async (request) => {
      const changed = await apply(context.dataset(request.params.name), request.body);
      const ids = [...changed.missing_period, ...changed.unusual_volume, ...changed.drift];
      if (ids.length > 0) context.logChange(request, { action, dataset: changed.dataset, ids });
      context.listings.invalidate();
      return changed;
    });
  }
}
