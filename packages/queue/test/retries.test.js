import { describe, expect, test } from "vitest";
import { range } from "../../../test/support/tickets.js";
import { backoff } from "../src/retries/backoff.ts";
import { addressOf } from "../src/connection.ts";
import { Isolation } from "../src/retries/isolation.ts";

describe("backoff", () => {
  const waits = (random) => range(1, 7).map((failures) => backoff(5000, failures, random) / 1000);

  test("eight attempts outlast an outage of ten minutes, however the jitter falls", () => {
    expect(waits(0)).toEqual([5, 10, 20, 40, 80, 160, 300]);
    expect(waits(0).reduce((sum, wait) => sum + wait)).toBeGreaterThan(600);
    expect(waits(1)).toEqual([7.5, 15, 30, 60, 120, 240, 450]);
  });

  test("is capped, but never below its base", () => {
    expect(backoff(5000, 5000, 1)).toBe(450_000);
    expect(backoff(3_600_000, 3, 0)).toBe(3_600_000);
  });
});

test("an address holds no secret", () => {
  expect(addressOf("rediss://me:hunter2@cache.example:6380/2?password=hunter2")).toBe("rediss://cache.example:6380/2");
});

test("a job that must be alone waits for those before it, and holds up those after", async () => {
  const isolation = new Isolation();
  const running = new Set();
  const runningWith = {};
  const job = (name, alone) =>
    isolation.run(alone, async () => {
      running.add(name);
      await new Promise(setImmediate);
      runningWith[name] = [...running].join("");
      await new Promise(setImmediate);
      running.delete(name);
      if (name === "X") throw new Error("A failure lets the others in too.");
    });
  await Promise.allSettled([job("a"), job("b"), job("X", true), job("Y", true), job("c"), job("d")]);
  expect(runningWith).toEqual({ a: "ab", b: "ab", X: "X", Y: "Y", c: "cd", d: "cd" });
  expect(isolation.isExclusive).toBe(false);
});
