import type { FastifyInstance, FastifyRequest } from "fastify";
import * as z from "zod";
import { type Dismissed, dismiss, undoDismissal } from "#ops/dismiss";
import type { ConsoleContext } from "../context.ts";
import { validate } from "../errors.ts";
import { type DatasetRoute, freshQuery } from "./params.ts";

const names = z.array(z.string()).max(1000).optional();
const selection = z.strictObject({ days: names, files: names, fields: names });

export function expectationRoutes(api: FastifyInstance, context: ConsoleContext): void {
  api.get<DatasetRoute>("/datasets/:name/expectations", ({ params, query }) => {
    const { fresh } = validate(freshQuery, query);
    return context.listings.expectations({ dataset: context.dataset(params.name).name, fresh });
  });

  function afterChange(request: FastifyRequest, action: string, changed: Dismissed): Dismissed {
    const ids = [...changed.missing_period, ...changed.unusual_volume, ...changed.drift];
    if (ids.length > 0) context.logChange(request, { action, dataset: changed.dataset, ids });
    context.listings.invalidate();
    return changed;
  }

  api.post<DatasetRoute>("/datasets/:name/dismiss", async (request) => {
    const dataset = context.dataset(request.params.name);
    const { reason, ...chosen } = validate(selection.extend({ reason: z.string() }), request.body);
    return afterChange(request, "dismiss", await dismiss(dataset, chosen, reason));
  });

  api.post<DatasetRoute>("/datasets/:name/undo-dismissal", async (request) => {
    const dataset = context.dataset(request.params.name);
    return afterChange(request, "undo-dismissal", await undoDismissal(dataset, validate(selection, request.body)));
  });
}
