import fs from "node:fs";
import { expect, test } from "vitest";
import { workspace } from "./support/headrace.js";
import { readSamples } from "./support/metrics.js";
import { describeWithServers, freePort, privateRedis } from "./support/servers.js";
import { ticketsContract, ticketsCsv } from "./support/tickets.js";

const series = (name, labels = "") => `headrace_${name}{dataset="tickets"${labels}}`;

describeWithServers("metrics", () => {
  test("follow a backlog, an archive that fails and an outage of Redis", async () => {
    const redis = await privateRedis();
    const { start, headrace, folder } = workspace({
      "tickets.yaml": ticketsContract(),
      "headrace.yaml": {
        output: "out",
        queue: { url: redis.url },
        datasets: [{ contract: "tickets.yaml", input: "in", archive: { to: "old" } }],
      },
      "in/a.csv": ticketsCsv([1]),
      // A file lies where the archive needs a folder.
      "old/tickets": "",
    });
    async function serve(...args) {
      const port = String(await freePort());
      start(...args, "--metrics-port", port);
      const scrape = () => readSamples(fetch(`http://127.0.0.1:${port}/metrics`));
      const shows = (samples) => expect.poll(scrape, { timeout: 60_000, interval: 200 }).toMatchObject(samples);
      return { port, scrape, shows };
    }

    const producer = await serve("produce", "--every", "1s");
    await producer.shows({
      [series("files_discovered_total")]: 1,
      [series("queue_depth")]: 1,
      [series("unprocessed_files", ',state="pending"')]: 1,
      [series("last_load_age_seconds")]: Infinity,
    });
    const waited = (Date.now() - fs.statSync(`${folder}/in/a.csv`).mtimeMs) / 1000;
    const age = (await producer.scrape())[series("oldest_file_age_seconds", ',state="pending"')];
    expect(age).toBeCloseTo(waited, -2);
    const second = await headrace("work", "--metrics-port", producer.port);
    expect([second.code, second.stderr]).toEqual([2, expect.stringContaining("EADDRINUSE")]);

    const worker = await serve("work");
    await producer.shows({ [series("dead_letters")]: 1, [series("queue_depth")]: 0 });
    await worker.shows({ [series("archive_failures_total")]: 1, [series("sources_gone_total")]: 0 });
    const { code, lines } = await headrace("status", "--json");
    expect([code, lines]).toMatchObject([
      1,
      [{ backlog: 0, troubles: [{ code: "dead_letters" }, { code: "archive_failed" }] }],
    ]);
    expect((await headrace("show", "a.csv", "--json")).lines).toMatchObject([
      { status: "loaded", error: { code: "archive_failed" }, originals: [] },
    ]);

    // Storage still tells the freshness, and the source that is left to archive.
    await redis.kill();
    await producer.shows({ headrace_redis_up: 0, [series("unprocessed_files", ',state="pending"')]: 1 });
    const blind = await producer.scrape();
    expect(blind[series("last_load_age_seconds")]).toBeLessThan(300);
    expect(blind[series("last_produced_age_seconds")]).toBeUndefined();
  });
});
