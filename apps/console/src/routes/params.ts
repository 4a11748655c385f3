import * as z from "zod";

export const booleanParam = z.stringbool().optional();
export const stringParam = z.string().max(2048).optional();

export const freshQuery = z.strictObject({ fresh: booleanParam });

export const pagingParams = {
  offset: z.coerce.number().int().min(0).default(0),
  limit: z.coerce.number().int().min(0).max(1000).default(25),
};

/** The parameters of every route that answers from a cached listing. */
export const listingParams = { ...pagingParams, dataset: stringParam, fresh: booleanParam };

export interface DatasetRoute {
  Params: { name: string };
}
