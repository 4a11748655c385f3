import type { FastifyInstance, FastifyRequest } from "fastify";
import * as z from "zod";
import { parseBudget, UsageError } from "#contract";
import type { LoadResult } from "#load";
import { diagnose, readQuarantineRecord } from "#ops/console";
import { type ListedDeadLetter, ignoreDeadLetters, replay } from "#ops/dlq";
import type { ConsoleContext } from "../context.ts";
import { HttpError, validate } from "../errors.ts";
import { listingParams, stringParam } from "./params.ts";

export interface ReplayResponse {
  readonly replayed: readonly string[];
  /** The ids that were skipped, because a later version of each file has loaded. */
  readonly corrected: readonly string[];
  /** How many files ended with each status, or null if the files were enqueued for the workers. */
  readonly outcomes: Partial<Record<LoadResult["status"], number>> | null;
}

const selectionSchema = z
  .strictObject({
    ids: z.array(z.string()).min(1).max(1000).optional(),
    code: z.string().min(1).optional(),
    all: z.literal(true).optional(),
    dataset: z.string().min(1).optional(),
    until: z.iso.datetime().transform(Date.parse).optional(),
  })
  .refine(({ ids, code, all }) => ids ?? code ?? all, "Choose dead letters by ids, code or all.");

export type DeadLetterSelection = z.input<typeof selectionSchema>;

interface DeadLetterRoute {
  Params: { id: string };
}

const jobIds = (letters: readonly ListedDeadLetter[]): string[] => letters.map(({ job }) => job.id);

export function deadLetterRoutes(api: FastifyInstance, context: ConsoleContext): void {
  const { listings } = context;
  const { signal, emit } = context.options;

  function findDeadLetter(id: string): Promise<ListedDeadLetter> {
    return listings.deadLetter(id).catch((error: unknown) => {
      throw error instanceof UsageError ? new HttpError(404, error.message) : error;
    });
  }

  function logChanges(
    request: FastifyRequest,
    letters: readonly ListedDeadLetter[],
    action: string,
    max_bad?: string,
  ): void {
    for (const [dataset, group] of Map.groupBy(letters, ({ job }) => job.dataset)) {
      context.logChange(request, { action, ...(max_bad && { max_bad }), dataset, ids: jobIds(group) });
    }
  }

  const listQuery = z.strictObject({ ...listingParams, code: stringParam });
  api.get("/dead-letters", ({ query }) => {
    const filter = validate(listQuery, query);
    if (filter.dataset) context.dataset(filter.dataset);
    return listings.deadLetters(filter);
  });

  api.get<DeadLetterRoute>("/dead-letters/:id", async ({ params }, reply) =>
    diagnose(await findDeadLetter(params.id), context.requestSignal(reply)),
  );

  api.get<DeadLetterRoute>("/dead-letters/:id/record", async ({ params }, reply) => {
    const record = await readQuarantineRecord(await findDeadLetter(params.id));
    return reply
      .header("content-disposition", "attachment")
      .type("application/json")
      .send(`${JSON.stringify(record, null, 2)}\n`);
  });

  const replayBody = selectionSchema.safeExtend({ max_bad: z.string().optional() });
  api.post("/dead-letters/replay", async (request): Promise<ReplayResponse> => {
    const { dataset, max_bad, ...selection } = validate(replayBody, request.body);
    const maxBad = max_bad === undefined ? undefined : parseBudget(max_bad);
    const ops = context.opsForWriting(dataset);
    const outcomes: NonNullable<ReplayResponse["outcomes"]> = {};
    const onResult = ({ status }: LoadResult): void => void (outcomes[status] = (outcomes[status] ?? 0) + 1);
    // The replay continues if the client disconnects, because closing a tab does not mean "cancel".
    const replaying = replay(ops, selection, { maxBad, signal, emit, onResult });
    const { replayed, corrected } = await context.trackUntilDone(replaying);
    logChanges(request, replayed, "replay", max_bad);
    listings.invalidate(replayed);
    return { replayed: jobIds(replayed), corrected: jobIds(corrected), outcomes: ops.queues ? null : outcomes };
  });

  api.post("/dead-letters/ignore", async (request) => {
    const { dataset, ...selection } = validate(selectionSchema, request.body);
    const ignored = await ignoreDeadLetters(context.opsForWriting(dataset), selection);
    logChanges(request, ignored, "ignore");
    listings.invalidate(ignored);
    return { ignored: jobIds(ignored) };
  });
}
