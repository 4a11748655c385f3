import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { RefreshingCache } from "../src/console/refreshing-cache.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Each listing takes `ms`, and gives its own number. */
function counting(ms, failing = []) {
  let listings = 0;
  const cache = new RefreshingCache(async () => {
    const number = ++listings;
    await new Promise((resolve) => setTimeout(resolve, ms));
    if (failing.includes(number)) throw new Error("The store is away.");
    return number;
  });
  async function get(fresh) {
    const [{ value }] = await Promise.all([cache.get(fresh), vi.runAllTimersAsync()]);
    return value;
  }
  return { cache, get };
}

test("a quick listing is made for each caller, and once for callers that overlap", async () => {
  const { get } = counting(10);
  expect([await get(), await get(), ...(await Promise.all([get(), get()]))]).toEqual([1, 2, 3, 3]);
});

test("a slow one is kept, and made again behind the caller's back after its rest or a change", async () => {
  const { cache, get } = counting(10_000);
  expect([await get(), await get()]).toEqual([1, 1]);
  await vi.advanceTimersByTimeAsync(51_000);
  expect([await get(), await get()]).toEqual([1, 2]);
  cache.invalidate();
  expect([await get(), await get(), await get(true)]).toEqual([2, 3, 4]);
});

test("a listing that began before a change does not answer for it", async () => {
  const { cache, get } = counting(10);
  void cache.get();
  await vi.advanceTimersByTimeAsync(5);
  cache.invalidate();
  expect(await get()).toBe(2);
});

test("an old listing does not hide a store that fails", async () => {
  const { cache, get } = counting(10_000, [2, 3]);
  await get();
  cache.invalidate();
  await get();
  await expect(get()).rejects.toThrow("away");
  expect(await get()).toBe(4);
});
