import { expect, test } from "vitest";
import { runChaos } from "./chaos/chaos.js";
import { FAULT_KINDS } from "./chaos/faults.js";
import { describeWithServers, s3Env } from "./support/servers.js";

describeWithServers("chaos", () => {
  test("no row is lost or duplicated under one fault of each kind", { timeout: 300_000 }, async () => {
    const { unexpectedErrors, damage, faults, events, rows, table_versions } = await runChaos({
      s3Env,
      seed: 1,
      faults: FAULT_KINDS.length,
      seconds: 240,
    });
    expect(unexpectedErrors).toEqual([]);
    expect(Object.entries(damage).filter(([, count]) => count !== 0)).toEqual([]);
    expect(Object.keys(faults).sort()).toEqual(FAULT_KINDS.toSorted());
    expect(events.events_produced).toBeGreaterThan(0);
    expect(table_versions).toBeGreaterThan(2);
    expect(rows).toBeGreaterThan(10_000);
  });
});
