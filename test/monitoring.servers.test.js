import fs from "node:fs";
import { expect, test } from "vitest";
import { workspace } from "./support/headrace.js";
import { readSamples } from "./support/metrics.js";
import { describeWithServers, freePort, privateRedis } from "./support/servers.js";
import { ticketsContract, ticketsCsv } from "./support/tickets.js";

const series = (name, labels = "") => `headrace_${name}{dataset="tickets"${labels}}`;

describeWithServers("metrics", () => {
  test("report a backlog, a failing archive and a Redis outage", async () => {
    const redis = await privateRedis();
    const { start, headrace, folder } = workspace({
      "tickets.yaml": ticketsContract(),
      "headrace.yaml": {
        output: "out",
        queue: { url: redis.url },
        datasets: [{ contract: "tickets.yaml", input: "in", archive: { to: "old" } }],
      },
      "in/a.csv": ticketsCsv([1]),
      // Archiving fails, because this file is where the archive needs a folder.
      "old/tickets": "",
    });
    async function startWithMetrics(...args) {
      const port = String(await freePort());
      start(...args, "--metrics-port", port);
      const scrape = () => readSamples(fetch(`http://127.0.0.1:${port}/metrics`));
      const waitForSamples = (samples) =>
        expect.poll(scrape, { timeout: 60_000, interval: 200 }).toMatchObject(samples);
      return { port, scrape, waitForSamples };
    }

    const producer = await startWithMetrics("produce", "--every", "250ms");
    await producer.waitForSamples({
      [series("files_discovered_total")]: 1,
      [series("queue_depth")]: 1,
      [series("unprocessed_files", ',state="pending"')]: 1,
      [series("last_load_age_seconds")]: Infinity,
    });
    // The age is computed during the scrape, so it lies between the file's ages just before and just after.
    const modifiedAt = Number(fs.statSync(`${folder}/in/a.csv`, { bigint: true }).mtimeMs);
    const scrapeStartedAt = Date.now();
    const age = (await producer.scrape())[series("oldest_file_age_seconds", ',state="pending"')];
    expect(age).toBeGreaterThanOrEqual((scrapeStartedAt - modifiedAt) / 1000);
    expect(age).toBeLessThanOrEqual((Date.now() - modifiedAt) / 1000);

    const portInUse = await headrace("work", "--metrics-port", producer.port);
    expect([portInUse.code, portInUse.stderr]).toEqual([2, expect.stringContaining("EADDRINUSE")]);

    const worker = await startWithMetrics("work");
    await producer.waitForSamples({ [series("dead_letters")]: 1, [series("queue_depth")]: 0 });
    await worker.waitForSamples({ [series("archive_failures_total")]: 1, [series("sources_gone_total")]: 0 });
    const { code, lines } = await headrace("status", "--json");
    expect([code, lines]).toMatchObject([
      1,
      [{ backlog: 0, troubles: [{ code: "dead_letters" }, { code: "archive_failed" }] }],
    ]);
    expect((await headrace("show", "a.csv", "--json")).lines).toMatchObject([
      { status: "loaded", error: { code: "archive_failed" }, originals: [] },
    ]);

    // Without Redis, storage still gives the time of the last load, and shows the unarchived source as pending.
    await redis.kill();
    await producer.waitForSamples({ headrace_redis_up: 0, [series("unprocessed_files", ',state="pending"')]: 1 });
    const withoutRedis = await producer.scrape();
    expect(withoutRedis[series("last_load_age_seconds")]).toBeLessThan(300);
    expect(withoutRedis[series("last_produced_age_seconds")]).toBeUndefined();
  });
});
