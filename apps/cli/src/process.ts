// Signals, error messages and exit codes.
import { constants } from "node:os";
import { UsageError } from "#contract";
import { escapeLines } from "./terminal/text.ts";

export const EXIT = { failure: 1, usage: 2 } as const;

/** npm and npx forward a Ctrl-C, so one key press can arrive twice. Signals this close together count as one. */
const SIGNAL_DEBOUNCE_MS = 500;

const stopController = new AbortController();
let stopsGracefully = false;
let stopExitCode: number | undefined;

function requestStop(exitCode: number): void {
  stopExitCode ??= exitCode;
  stopController.abort();
}

/** Opts the command in to a graceful stop: after this call, Ctrl-C, SIGTERM and a closed stdout abort the signal. */
export function stopSignal(): AbortSignal {
  stopsGracefully = true;
  return stopController.signal;
}

/** Undefined unless the command was stopped before it finished. */
export function interruptedExitCode(): number | undefined {
  return stopExitCode;
}

/**
 * A second signal ends the process at once, and so does the first if the command has not called `stopSignal`. That is
 * safe, because the commit protocol survives a crash at any point.
 */
export function installSignalHandlers(): void {
  let firstSignalAt = Infinity;
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    process.on(signal, () => {
      const exitCode = 128 + constants.signals[signal];
      if (!stopsGracefully || performance.now() - firstSignalAt > SIGNAL_DEBOUNCE_MS) process.exit(exitCode);
      firstSignalAt = Math.min(firstSignalAt, performance.now());
      requestStop(exitCode);
    });
  }
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (stopController.signal.aborted) return;
    if (error.code === "EPIPE") return requestStop(128 + constants.signals.SIGPIPE);
    printError(`Cannot write to stdout: ${error.message}`);
    requestStop((process.exitCode = EXIT.failure));
  });
  process.stderr.on("error", () => {});
}

export function printError(message: string): void {
  process.stderr.write(`headrace: ${escapeLines(message)}\n`);
}

/**
 * The exit code for an error whose message is written for users, or undefined for any other error, which is a bug.
 * Each package is imported only if the ones before it did not match. The queue is last, as it loads the Redis client.
 */
export async function exitCodeFor(error: unknown): Promise<number | undefined> {
  if (error instanceof UsageError) return EXIT.usage;
  if (error instanceof (await import("#store")).StoreError) {
    // An outage in the middle of a command is not bad usage: the same command may work a minute later.
    const isSetupError = error.atStartUp || ["misconfigured", "denied", "permanent"].includes(error.kind);
    return isSetupError ? EXIT.usage : EXIT.failure;
  }
  const isExpected =
    error instanceof (await import("#ledger")).LedgerError ||
    error instanceof (await import("#runner")).LoadError ||
    error instanceof (await import("#draft")).DraftError ||
    error instanceof (await import("#queue")).QueueError;
  return isExpected ? EXIT.failure : undefined;
}

/** Reports a dataset that failed while the command continues with the others, and sets the exit code. */
export function reportDatasetError(dataset: string, error: Error): void {
  printError(`${dataset}: ${error.message}`);
  process.exitCode = error instanceof UsageError ? EXIT.usage : process.exitCode || EXIT.failure;
}

/** Ends the process once its output is flushed, even if a client is still reconnecting to a dead server. */
export async function exit(): Promise<never> {
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
  process.exit();
}
