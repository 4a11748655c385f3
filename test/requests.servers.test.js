// Counts the S3 requests of each command, on a history that would cost hundreds without the index.
import { expect, test } from "vitest";
import { Ledger } from "#ledger";
import { openStore } from "#store";
import { headrace, workspace } from "./support/headrace.js";
import { describeWithServers, freshBucket, freshQueueName, redisUrl, s3, startS3Proxy } from "./support/servers.js";
import { heldTicketsCsv, range, ticketsContract, ticketsCsv } from "./support/tickets.js";

describeWithServers("requests", () => {
  test("do not grow with the loads, the dead letters or the decisions", async () => {
    const [Bucket, proxy] = await Promise.all([freshBucket({ versioned: true }), startS3Proxy()]);
    const deliver = (ids, csv) =>
      Promise.all(ids.map((id) => s3.putObject({ Bucket, Key: `in/${id}.csv`, Body: csv([id]) })));
    const datasets = [{ contract: "tickets.yaml", input: `s3://${Bucket}/in` }];
    const config = { output: `s3://${Bucket}/out`, queue: { url: redisUrl, name: freshQueueName() }, datasets };
    const { folder, write } = workspace({ "tickets.yaml": ticketsContract(), "headrace.yaml": config });
    async function count(...args) {
      proxy.requests.length = 0;
      const { lines } = await headrace([...args, "--json"], { cwd: folder, env: proxy.env });
      return { requests: proxy.requests.length, lines };
    }
    await Promise.all([deliver(range(1, 12), ticketsCsv), deliver(range(101, 12), heldTicketsCsv)]);
    const { decisions } = new Ledger(await openStore(config.output), "tickets");
    for (const id of range(1, 12)) await decisions.add({ kind: "ignore", sources: [`${id}`] });
    const first = await count("run");

    const idle = await count("run");
    const bySource = (lines) => lines.toSorted((a, b) => a.source.localeCompare(b.source));
    const unchanged = first.lines.map((line) => (line.status === "loaded" ? { ...line, status: "unchanged" } : line));
    expect(bySource(idle.lines)).toEqual(bySource(unchanged));
    // One listing of the output shows that no `_SUCCESS` has gone, and four requests test a multipart upload.
    expect(idle.requests).toBeLessThanOrEqual(30 + 1 + 4);
    const load = first.lines.find(({ status }) => status === "loaded").load;
    for (const [args, lines, limit] of [
      [["produce"], 1, 30],
      [["status"], 1, 30],
      [["files", "tickets"], 12, 30],
      [["dlq", "list"], 12, 30],
      [["show", load.slice(0, 8)], 1, 30],
      [["publish"], 2, 15],
    ]) {
      const counted = await count(...args);
      expect(counted.lines, args[0]).toHaveLength(lines);
      expect(counted.requests, args[0]).toBeLessThanOrEqual(limit);
    }

    await deliver([13], ticketsCsv);
    write({ "quiet.yaml": { ...config, datasets: [{ ...datasets[0], publish: false }] } });
    await count("run", "--config", "quiet.yaml");
    const pass = await count("publish");
    expect(pass.lines).toMatchObject([{ rows: 13, changed: true }, { table: "loads" }]);
    expect(pass.requests).toBeLessThanOrEqual(30 + 10 + 4);
  });
});
