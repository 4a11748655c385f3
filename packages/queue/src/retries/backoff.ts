const MAX_STEP_MS = 5 * 60_000;

/**
 * The exponential backoff after a job's nth failure. It doubles from `base` up to five minutes. Jitter adds up to half as
 * much again, so that a fleet does not retry all at once. Jitter never subtracts, so the shortest total wait is a plain
 * sum: under the defaults, 5 + 10 + 20 + 40 + 80 + 160 + 300 = 615 seconds.
 */
export function backoff(base: number, failures: number, random = Math.random()): number {
  const step = Math.min(base * 2 ** Math.min(failures - 1, 32), Math.max(base, MAX_STEP_MS));
  return Math.round(step * (1 + random / 2));
}
