import type { Abortable } from "#store";

/** ioredis takes no signal, so this stops waiting for `work` instead. It is only for work that changes nothing. */
export async function untilAborted<T>(work: Promise<T>, { signal }: Abortable): Promise<T> {
  const aborted = Promise.withResolvers<never>();
  const abort = (): void => aborted.reject(signal?.reason);
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  try {
    return await Promise.race([aborted.promise, work]);
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}
