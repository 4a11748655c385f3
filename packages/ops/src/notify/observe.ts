/** Turns a dataset's status into what its receivers may hear. A message that could quote a file is left behind here. */
import { UsageError } from "#contract";
import type { OpenDeadLetter } from "#ledger";
import type { Observation, ObservedLetter } from "#notify";
import type { DeadLetter } from "#queue";
import { type Failure, failureOf } from "#runner";
import type { StatusReading } from "../status/index.ts";

type Trouble = Observation["troubles"][number];

/** What went wrong in a command, which the status may not show. */
export interface CommandOutcome {
  readonly isRun: boolean;
  readonly runError?: Error | undefined;
  readonly publishFailure?: Failure | undefined;
}

/** Without `command`, it is a watcher's. */
export function observe({ report, deadLetters, queued, at }: StatusReading, command?: CommandOutcome): Observation {
  const common = { at, isWatching: !command };
  const own = command ? troublesOf(command) : [];
  if ("error" in report) {
    const message = `Its status cannot be read. ${describe(report.error)}`;
    return { ...common, has: [], troubles: [{ code: "unreadable", message }, ...own] };
  }

  const letters = deadLetters.map(observeLetter);
  const troubles = report.troubles.flatMap(({ code, subject, message }): Trouble[] => {
    if (code === "publish_lag" && report.publish_error) return [publishTrouble(report.publish_error)];
    // A command is about to try again, so one earlier failure is no news yet.
    const waiting = code === "undelivered" && report.undelivered.find(({ receiver }) => receiver === subject);
    if (command && waiting && !(Date.parse(waiting.failure?.at ?? "") - Date.parse(waiting.since) > 60_000)) return [];
    const needsQueue =
      code === "dead_letters"
        ? letters.some(({ needs }) => needs)
        : code === "archive_failed" || code === "source_gone";
    return [{ code, subject, message, needs: needsQueue ? "queue" : undefined }];
  });
  const evidence = { queue: report.queued !== null, run: command?.isRun, tables: report.unpublished_since === null };
  return {
    ...common,
    has: (["queue", "run", "tables"] as const).filter((kind) => evidence[kind]),
    troubles: [...troubles, ...own.filter(({ message }) => !troubles.some((other) => message.endsWith(other.message)))],
    status: { deadLetters: letters, queued, drift: report.drift },
  };
}

function observeLetter({ id, code, failedAt, letter, refusals, conflict }: OpenDeadLetter<DeadLetter>): ObservedLetter {
  const source = letter?.job.source ?? conflict?.receipt.source ?? refusals.at(-1)?.details?.source;
  const needs = letter && letter.kind !== "content" ? "queue" : undefined;
  return { id, key: source?.key ?? null, code, failedAt, needs };
}

function troublesOf({ runError, publishFailure }: CommandOutcome): Trouble[] {
  const troubles: Trouble[] = publishFailure ? [publishTrouble(publishFailure)] : [];
  if (runError) troubles.push({ code: "run_failed", message: `A run failed. ${describe(runError)}`, needs: "run" });
  return troubles;
}

function publishTrouble(failure: Pick<Failure, "code" | "message">): Trouble {
  return { code: "publish_lag", message: `Its tables cannot be published. ${safeMessage(failure)}`, needs: "tables" };
}

function describe(error: Error): string {
  return error instanceof UsageError ? error.message : safeMessage(failureOf(error));
}

/** Headrace words its own failures without values, but an unexpected error may quote anything. */
function safeMessage({ code, message }: Pick<Failure, "code" | "message">): string {
  return code === "internal_error" ? "The log has the error." : message;
}
