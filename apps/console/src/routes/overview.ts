import type { FastifyInstance } from "fastify";
import * as z from "zod";
import type { DatasetStatus } from "#ops/status";
import { type Dated, type ActivityRange, type PartialStatus, RANGES } from "#ops/console";
import type { ConsoleContext } from "../context.ts";
import { validate } from "../errors.ts";
import { booleanParam, freshQuery } from "./params.ts";

export interface Session {
  readonly read_only: boolean;
  /** Null when storage alone is used. */
  readonly queue: { readonly address: string; readonly reachable: boolean } | null;
  readonly datasets: readonly string[];
  /** Why the config on disk is invalid, or null if it is valid. */
  readonly config_error: string | null;
}

export type StatusJson =
  | DatasetStatus
  | PartialStatus
  | { readonly dataset: string; readonly healthy: false; readonly error: { message: string } };
export type StatusResponse = Dated<{ readonly datasets: readonly StatusJson[] }>;

export function overviewRoutes(api: FastifyInstance, context: ConsoleContext): void {
  api.get("/session", (): Session => {
    const { queues } = context.options.ops;
    const ops = context.opsForReading();
    return {
      read_only: context.options.readOnly ?? false,
      queue: queues && { address: queues.address, reachable: ops.queues !== null },
      datasets: ops.datasets.map(({ name }) => name),
      config_error: context.configError,
    };
  });

  const statusQuery = freshQuery.extend({ partial: booleanParam });
  api.get("/status", async ({ query }): Promise<StatusResponse> => {
    const { as_of, datasets } = await context.listings.statuses(validate(statusQuery, query));
    const toJson = (row: (typeof datasets)[number]): StatusJson =>
      "error" in row ? { ...row, healthy: false, error: { message: row.error.message } } : row;
    return { as_of, datasets: datasets.map(toJson) };
  });

  const activityQuery = freshQuery.extend({ range: z.enum(Object.keys(RANGES) as ActivityRange[]).default("24h") });
  api.get("/activity", ({ query }) => context.listings.activity(validate(activityQuery, query)));
}
