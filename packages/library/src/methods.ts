// The handle's methods. Each makes the call that its command makes, and returns what the command would print as JSON.
import type { ZodType } from "zod";
import { type Config, locationsOf, parseBudget, UsageError } from "#contract";
import type { DeadLetterFilter } from "#ops/dlq";
import type { DeadLetterOptions, Headrace, Options } from "./api/headrace.ts";
import type { CallOptions } from "./call.ts";
import type { Collector } from "./collector.ts";
import { parse, schemas } from "./options.ts";
import { ResultListener } from "./result-listener.ts";

interface Invocation<Given> {
  readonly config: Config;
  readonly options: Given;
  readonly collector: Collector;
  readonly stop: AbortController;
  readonly queue: boolean;
}

/** Checks a method's options, and runs its work until that ends or is stopped. */
export type Invoke = <Given extends Options, Result>(
  schema: ZodType<Given>,
  given: unknown,
  work: (invocation: Invocation<Given>) => Promise<Result>,
) => Promise<Result>;

export function createMethods(invoke: Invoke): Omit<Headrace, "close" | typeof Symbol.asyncDispose> {
  return {
    run: (given = {}) =>
      invoke(schemas.run, given, async (call) => {
        const { config, options, collector, stop } = call;
        const listener = new ResultListener(options.onResult, stop);
        const { run } = await import("./calls/run.ts");
        const { tables } = await run(config, {
          ...options,
          ...callOptions(call),
          onResult(result) {
            collector.onResult(result);
            listener.tell(result);
          },
        }).finally(() => listener.finish());
        return collector.conclude({ files: collector.files, tables, warnings: collector.warnings });
      }),

    async check(files, given = {}) {
      const paths = parse(schemas.files, files, "files");
      return invoke(schemas.check, given, async (call) => {
        const { config, options, collector } = call;
        const { check, selectOne } = await import("./calls/check.ts");
        const settings = selectOne(config, options.dataset === undefined ? [] : [options.dataset], "`dataset`");
        const contractFault = await check(paths, settings.contractFile, {
          ...callOptions(call),
          settings,
          locations: locationsOf(config),
          onChecked: ({ result }) => collector.onResult(result, { isAnswer: result.status === "quarantined" }),
        });
        if (contractFault) collector.onFailure({ dataset: settings.name, error: new UsageError(contractFault) });
        return collector.conclude({ files: collector.files, warnings: collector.warnings });
      });
    },

    status: (given = {}) =>
      invoke(schemas.common, given, async (call) => {
        const { status } = await import("./calls/status.ts");
        const reports = await status(call.config, callOptions(call));
        for (const report of reports) if ("error" in report) call.collector.onFailure(report);
        return call.collector.conclude({ statuses: reports.filter((report) => "healthy" in report) }).statuses;
      }),

    publish: (given = {}) =>
      invoke(schemas.common, given, async (call) => {
        const { publish } = await import("./calls/publish.ts");
        const { tables, remarks } = await publish(call.config, callOptions(call));
        return call.collector.conclude({ tables, warnings: [...call.collector.warnings, ...remarks] });
      }),

    deadLetters: (given = {}) =>
      invoke(schemas.deadLetters, given, async (call) => {
        const { listDeadLetters, summarise } = await import("./calls/dead-letters.ts");
        return (await listDeadLetters(call.config, filterOf(call.options), callOptions(call))).map(summarise);
      }),

    replay: (given) =>
      invoke(schemas.replay, given, async (call) => {
        const { config, options, collector } = call;
        const { replay, summarise } = await import("./calls/dead-letters.ts");
        const { replayed, corrected, queue, tables } = await replay(config, filterOf(options), {
          ...callOptions(call),
          dryRun: options.dryRun,
          maxBad: options.maxBad === undefined ? undefined : parseBudget(String(options.maxBad)),
          onResult: collector.onResult,
        });
        return collector.conclude({
          replayed: replayed.map(summarise),
          skipped: corrected.map(summarise),
          queued: queue !== null,
          files: collector.files,
          tables,
          warnings: collector.warnings,
        });
      }),
  };
}

function callOptions({ options, collector, stop, queue }: Invocation<Options>): CallOptions & { queue: boolean } {
  const { emit, onWarning, onFailure } = collector;
  return { datasets: options.datasets, signal: stop.signal, emit, onWarning, onFailure, queue };
}

function filterOf({ ids, code, since }: DeadLetterOptions): DeadLetterFilter {
  return { ids, code, since: since?.getTime() };
}
