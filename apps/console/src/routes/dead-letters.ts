import type { FastifyInstance, FastifyRequest } from "fastify";
import * as z from "zod";
import { parseBudget, UsageError } from "#contract";
import type { Dataset } from "#dataset";
import type { OpsContext } from "#ops";
import { diagnose, readQuarantineRecord } from "#ops/console";
import {
  addResult,
  ignoreDeadLetters,
  type ListedDeadLetter,
  readReplayOutcome,
  readReplayPlan,
  replay,
  type ReplayOutcome,
  unignore,
} from "#ops/dlq";
import { publishTables } from "#ops/publish";
import type { ConsoleContext } from "../context.ts";
import { HttpError, validate } from "../errors.ts";
import { listingParams, stringParam } from "./params.ts";

export interface ReplayResponse extends Pick<ReplayOutcome, "failures"> {
  readonly replayed: readonly string[];
  /** The ids that were skipped, because a later version of each file has loaded. */
  readonly corrected: readonly string[];
  /** How many files ended with each status, or null if the files were enqueued for the workers. */
  readonly outcomes: ReplayOutcome["outcomes"] | null;
  /** Why a table may lack rows that have loaded. */
  readonly warnings: readonly string[];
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

/** The ids that an earlier response gave. There may be one for every dead letter, so the body may be large. */
const idsSchema = z.strictObject({ ids: z.array(z.string()).min(1), dataset: z.string().min(1).optional() });
const IDS_ROUTE = { bodyLimit: 50e6 };

export type DeadLetterSelection = z.input<typeof selectionSchema>;

interface DeadLetterRoute {
  Params: { id: string };
}

const jobsOf = (letters: readonly ListedDeadLetter[]): ListedDeadLetter["job"][] => letters.map(({ job }) => job);
const jobIds = (letters: readonly ListedDeadLetter[]): string[] => letters.map(({ job }) => job.id);

export function deadLetterRoutes(api: FastifyInstance, context: ConsoleContext): void {
  const { listings } = context;
  const { signal, emit } = context.options;

  async function findDeadLetter(id: string): Promise<ListedDeadLetter> {
    const letter = await listings.deadLetter(id).catch((error: unknown) => {
      throw error instanceof UsageError ? new HttpError(404, error.message) : error;
    });
    // A cached listing may be older than the config's revision.
    const dataset = context.dataset(letter.job.dataset);
    return dataset.contract.version === letter.job.version ? { ...letter, dataset } : letter;
  }

  function logChanges(
    request: FastifyRequest,
    jobs: readonly { readonly id: string; readonly dataset: string }[],
    action: string,
    max_bad?: string,
  ): void {
    for (const [dataset, group] of Map.groupBy(jobs, (job) => job.dataset)) {
      context.logChange(request, { action, ...(max_bad && { max_bad }), dataset, ids: group.map(({ id }) => id) });
    }
  }

  /** With a queue, a publisher updates the tables. Resolves to why any table is not up to date. */
  async function publishUnlessQueued(
    { queues }: OpsContext,
    letters: readonly { dataset: Dataset }[],
  ): Promise<string[]> {
    const warnings: string[] = [];
    const datasets = queues ? [] : letters.map(({ dataset }) => dataset);
    const publishing = publishTables(datasets, {
      signal,
      emit,
      onWarning: (message) => void warnings.push(message),
      onFailure: ({ dataset, error }) => void warnings.push(`${dataset}: ${error.message}`),
    });
    await context.trackUntilDone(publishing);
    return warnings;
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

  api.get<DeadLetterRoute>("/dead-letters/:id/replay", async ({ params }, reply) =>
    readReplayPlan(await findDeadLetter(params.id), { signal: context.requestSignal(reply) }),
  );

  const replayBody = selectionSchema.safeExtend({ max_bad: z.string().optional() });
  api.post("/dead-letters/replay", async (request): Promise<ReplayResponse> => {
    const { dataset, max_bad, ...selection } = validate(replayBody, request.body);
    const maxBad = max_bad === undefined ? undefined : parseBudget(max_bad);
    const ops = context.opsForWriting(dataset);
    const outcome: ReplayOutcome = { outcomes: {}, failures: [] };
    // The replay continues if the client disconnects, because closing a tab does not mean "cancel".
    const replaying = replay(ops, selection, {
      maxBad,
      signal,
      emit,
      onResult: (result) => addResult(outcome, result),
    });
    const { replayed, corrected } = await context.trackUntilDone(replaying);
    logChanges(request, jobsOf(replayed), "replay", max_bad);
    const warnings = await publishUnlessQueued(ops, replayed);
    // A file that has failed again must not be hidden from the list.
    listings.invalidate(outcome.failures.length === 0 ? replayed : []);
    return {
      replayed: jobIds(replayed),
      corrected: jobIds(corrected),
      outcomes: ops.queues ? null : outcome.outcomes,
      failures: outcome.failures,
      warnings,
    };
  });

  api.post("/dead-letters/replay/outcome", IDS_ROUTE, async (request, reply) => {
    const { ids, dataset } = validate(idsSchema, request.body);
    // This must fail while Redis is down, since storage alone makes a queued job look like one that has failed again.
    const ops = context.opsForWriting(dataset);
    const outcome = await readReplayOutcome(ops, ids, { signal: context.requestSignal(reply) });
    if (!outcome.outcomes.queued) listings.invalidate();
    return outcome;
  });

  api.post("/dead-letters/ignore", async (request) => {
    const { dataset, ...selection } = validate(selectionSchema, request.body);
    const ops = context.opsForWriting(dataset);
    const ignored = await ignoreDeadLetters(ops, selection);
    logChanges(request, jobsOf(ignored), "ignore");
    // Ignoring a conflict can make a later delivery of its key current, which changes the tables.
    const conflicts = ignored.filter(({ isConflict }) => isConflict);
    const warnings = await publishUnlessQueued(ops, conflicts);
    listings.invalidate(ignored);
    return { ignored: jobIds(ignored), warnings };
  });

  api.post("/dead-letters/unignore", IDS_ROUTE, async (request) => {
    const { ids, dataset } = validate(idsSchema, request.body);
    const ops = context.opsForWriting(dataset);
    const changed: { dataset: Dataset }[] = [];
    const restored = await unignore(ops, { ids }, { onLoadFreed: (dataset) => changed.push({ dataset }) });
    logChanges(request, restored, "unignore");
    const warnings = await publishUnlessQueued(ops, changed);
    listings.invalidate();
    return { unignored: [...new Set(restored.map(({ id }) => id))], warnings };
  });
}
