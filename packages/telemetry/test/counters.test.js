import { Registry } from "prom-client";
import { expect, test } from "vitest";
import { registerWorkerCounters } from "../src/metrics/counters.ts";

test("records are counted once, under outcomes that add up to those read", async () => {
  const registry = new Registry();
  const emit = registerWorkerCounters(registry, ["orders"]);
  const counts = { read: 31, loaded: 16, repaired: 3, quarantined: 8, duplicates: 4, filtered: 2, skipped: 1 };
  emit({ event: "job_retried", dataset: "orders" });
  for (const status of ["loaded", "duplicate", "unchanged"]) {
    emit({ event: "source_settled", dataset: "orders", status, counts, bytes: 100, ms: 5 });
  }

  const valuesOf = async (name) => (await registry.getSingleMetric(`headrace_${name}_total`).get()).values;
  const records = Object.fromEntries((await valuesOf("records")).map(({ labels, value }) => [labels.outcome, value]));
  expect(records).toEqual({ loaded: 16, quarantined: 8, duplicate: 4, filtered: 2, skipped: 1 });
  for (const [name, value] of Object.entries({ repaired_records: 3, bytes: 100, retries: 1, sources_gone: 0 })) {
    expect(await valuesOf(name)).toMatchObject([{ value }]);
  }
});
