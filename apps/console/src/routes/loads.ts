import { Readable } from "node:stream";
import type { FastifyInstance } from "fastify";
import * as z from "zod";
import { show } from "#ops/show";
import { readAuditPage } from "#ops/console";
import { withRejects } from "#ops/rejects";
import type { ConsoleContext } from "../context.ts";
import { HttpError, validate } from "../errors.ts";
import { booleanParam, type DatasetRoute, listingParams, pagingParams, stringParam } from "./params.ts";

function noRejects(table: string | undefined): HttpError {
  return new HttpError(404, `It has no bad records${table ? ` in ${table}` : ""}.`);
}

export function loadRoutes(api: FastifyInstance, context: ConsoleContext): void {
  const listQuery = z.strictObject({ ...listingParams, q: stringParam });
  api.get("/loads", ({ query }) => {
    const filter = validate(listQuery, query);
    if (filter.dataset) context.dataset(filter.dataset);
    return context.listings.loads(filter);
  });

  const historyQuery = z.strictObject({
    name: z.string().min(1).max(2048),
    dataset: stringParam,
    deep: booleanParam,
    limit: z.coerce.number().int().min(1).max(1000).default(10),
  });
  api.get("/history", ({ query }, reply) => {
    const { name, dataset, ...options } = validate(historyQuery, query);
    return show(context.opsForReading(dataset), name, { ...options, signal: context.requestSignal(reply) });
  });

  const auditQuery = z.strictObject({
    load: z.string().regex(/^[0-9a-f]{64}$/),
    version: z.coerce.number().int().min(0),
    ...pagingParams,
  });
  api.get<DatasetRoute>("/datasets/:name/audit", ({ params, query }) => {
    const { load, version, ...page } = validate(auditQuery, query);
    return readAuditPage(context.dataset(params.name), { load, version }, page);
  });

  const rejectsQuery = z.strictObject({ of: z.string(), table: stringParam, member: stringParam });
  api.get<DatasetRoute>("/datasets/:name/rejects", async ({ params, query }, reply) => {
    const { of, table, member } = validate(rejectsQuery, query);
    const options = { table, member, signal: context.requestSignal(reply) };
    const sent = withRejects([context.dataset(params.name)], of, options, async (rejects) => {
      if (!rejects) throw noRejects(table);
      const file = Readable.from(rejects.file());
      // The records can be read only until this callback returns, so it waits until the whole response is sent.
      await reply.header("content-disposition", "attachment").type("application/octet-stream").send(file);
    });
    await context.trackUntilDone(sent);
    return reply;
  });

  api.get<DatasetRoute>("/datasets/:name/rejects/files", ({ params, query }, reply) => {
    const { of, table } = validate(rejectsQuery.omit({ member: true }), query);
    const options = { table, signal: context.requestSignal(reply) };
    const files = withRejects([context.dataset(params.name)], of, options, async (rejects) => {
      if (!rejects) throw noRejects(table);
      return rejects.files;
    });
    return context.trackUntilDone(files);
  });
}
