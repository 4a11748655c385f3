import fs from "node:fs";
import { SQS } from "@aws-sdk/client-sqs";
import { buildApp } from "fauxqs";
import { expect, onTestFinished, test } from "vitest";
import YAML from "yaml";
import { awsVariables, createBucket, s3Client } from "../infra/servers/index.js";
import { launchMinioWith } from "../infra/servers/launch.js";
import { postEvents, s3Message } from "./support/events.js";
import { faults } from "./support/faulty-proxy.js";
import { headrace, start, workspace } from "./support/headrace.js";
import { readSamples } from "./support/metrics.js";
import {
  connectRedis,
  describeWithServers,
  freePort,
  freshBucket,
  privateRedis,
  s3,
  startS3Proxy,
} from "./support/servers.js";
import { loadedIds, ticketsContract, ticketsCsv } from "./support/tickets.js";

const TOKEN = "a-token-for-events";
const POLLING = { timeout: 60_000, interval: 50 };
const listsTheInput = ({ query }) => query.has("versions") && query.get("prefix") === "in/";

/** Two datasets that divide one input. The output is a folder, so that every request to S3 is about the input. */
async function project(Bucket, env) {
  const redis = await privateRedis();
  const input = `s3://${Bucket}/in`;
  const { folder, write } = workspace({
    "tickets.yaml": ticketsContract(),
    "marked.yaml": ticketsContract({ dataset: "marked" }),
    "headrace.yaml": {
      output: "out",
      queue: { url: redis.url },
      datasets: [
        { contract: "tickets.yaml", input, include: ["*.csv"] },
        { contract: "marked.yaml", input, include: ["marked/*.csv"], ready_marker: "ready/{key}" },
      ],
    },
  });
  const options = { cwd: folder, env: { ...env, HEADRACE_EVENTS_TOKEN: TOKEN } };
  const client = connectRedis(redis.url);
  return {
    redis,
    write,
    start: (...args) => start([...args, "--log-level", "debug"], options),
    headrace: (...args) => headrace(args, options),
    queued: () => client.zcard("{headrace}:headrace:prioritized"),
    loadedIds: () => loadedIds(`${folder}/out`),
  };
}

async function firstPassOf(producer) {
  for (const name of ["tickets", "marked"]) {
    await producer.logged(({ event, dataset }) => event === "dataset_produced" && dataset === name);
  }
}

async function stop({ child, ended }) {
  child.kill("SIGTERM");
  expect((await ended).code).toBe(0);
  return ended;
}

describeWithServers("events", () => {
  test("from a MinIO that is set up as in docker-compose.yml drive a load", async () => {
    const port = await freePort();
    const { services } = YAML.parse(fs.readFileSync(new URL("../docker-compose.yml", import.meta.url), "utf8"));
    const settings = Object.entries(services.minio.environment).filter(([name]) => name.startsWith("MINIO_NOTIFY"));
    const localValues = { ENDPOINT: `http://127.0.0.1:${port}/events`, TOKEN, DIR: workspace().folder };
    const minio = await launchMinioWith(
      Object.fromEntries(settings.map(([name, value]) => [name, localValues[name.split("_").at(-2)] ?? value])),
    );
    onTestFinished(minio.stop);
    const env = awsVariables({ ...minio, endpoint: `http://127.0.0.1:${minio.port}` });
    const client = await s3Client(env);
    const Bucket = await createBucket(client, { versioned: true });
    const [QueueArn] = /arn:minio:\S+/.exec(services.bucket.command[0]);
    const QueueConfigurations = [{ QueueArn, Events: ["s3:ObjectCreated:*"] }];
    await client.putBucketNotificationConfiguration({ Bucket, NotificationConfiguration: { QueueConfigurations } });

    const fleet = await project(Bucket, env);
    const [producer, worker] = [fleet.start("produce", "--listen", `${port}`), fleet.start("work")];
    await firstPassOf(producer);
    await client.putObject({ Bucket, Key: "in/a b+é%.csv", Body: ticketsCsv([1]) });
    await client.putObject({ Bucket, Key: "in/marked/b.csv", Body: ticketsCsv([2]) });
    await client.putObject({ Bucket, Key: "in/ready/marked/b.csv", Body: "ready" });
    for (const name of ["tickets", "marked"]) {
      await worker.logged(({ status, dataset }) => status === "loaded" && dataset === name);
    }
    expect(await fleet.loadedIds()).toEqual([1, 2]);
    const { logs } = await stop(producer);
    expect(logs.filter(({ event }) => event === "dataset_produced")).toMatchObject([{ listed: 0 }, { listed: 0 }]);
  });

  test("at the webhook are guarded, are served during a pass, and outlast outages", async () => {
    const [Bucket, proxy, port, metricsPort] = await Promise.all([
      freshBucket(),
      startS3Proxy(),
      freePort(),
      freePort(),
    ]);
    const fleet = await project(Bucket, proxy.env);
    const webhook = { url: `http://127.0.0.1:${port}/events`, token: TOKEN };
    const tell = (...keys) => postEvents(webhook, s3Message(Bucket, keys));
    const put = (Key) => s3.putObject({ Bucket, Key, Body: ticketsCsv([1]) });
    for (const name of ["a.csv", "a.csv-2.csv", "b.csv", "c.csv", "d.csv"]) await put(`in/${name}`);

    // No pass ever gets its listing, so whatever is queued comes from an event.
    proxy.inject(faults.hang, {
      when: (request) => listsTheInput(request) && !request.query.has("max-keys"),
      times: Infinity,
    });
    const producer = fleet.start("produce", "--listen", `${port}`, "--metrics-port", `${metricsPort}`);
    await producer.logged(({ event }) => event === "events_started");
    expect((await fetch(`http://127.0.0.1:${metricsPort}/readyz`)).status).toBe(200);

    expect(await postEvents({ ...webhook, token: "another" }, s3Message(Bucket, ["in/b.csv"]))).toBe(401);
    expect(await postEvents(webhook, " ".repeat(1024 * 1024 + 1)).catch(() => 413)).toBe(413);
    expect(await postEvents(webhook, "{")).toBe(400);
    expect(await postEvents(webhook, s3Message("another", ["in/b.csv"]))).toBe(202);
    expect(await tell("inner/b.csv", "in/b.txt", "in/none.csv", "in/ready/../b.csv", "in/a.csv", "in/a.csv")).toBe(202);
    expect(await producer.logged(({ event, enqueued }) => event === "events_produced" && enqueued > 0)).toMatchObject({
      keys: 2,
      enqueued: 1,
    });
    await producer.logged(({ event, dataset }) => event === "events_produced" && dataset === "marked");
    expect(await readSamples(fetch(`http://127.0.0.1:${metricsPort}/metrics`))).toMatchObject({
      'headrace_events_total{outcome="accepted"}': 4,
      'headrace_events_total{outcome="ignored"}': 3,
      'headrace_events_total{outcome="malformed"}': 1,
      'headrace_events_total{outcome="refused"}': 2,
      'headrace_files_discovered_total{dataset="tickets"}': 1,
    });

    // The event that meets an outage of S3 is kept, and later ones are left with their sender.
    let isDown = true;
    proxy.inject(faults.error(503, "SlowDown"), { when: () => isDown, times: Infinity });
    expect(await tell("in/b.csv")).toBe(202);
    await producer.logged(({ event }) => event === "events_error");
    expect(await tell("in/c.csv")).toBe(503);
    isDown = false;
    await expect.poll(fleet.queued, POLLING).toBe(2);

    await fleet.redis.kill();
    await producer.logged(({ event }) => event === "redis_lost");
    expect(await tell("in/c.csv")).toBe(503);
    await fleet.redis.start();
    await expect.poll(() => tell("in/c.csv"), POLLING).toBe(202);
    await expect.poll(fleet.queued, POLLING).toBe(1);
    expect((await stop(producer)).stderr).not.toContain(TOKEN);
  });

  test("in SQS drive a load, and a message is deleted only once its job is queued", async () => {
    const server = buildApp({ logger: false });
    const endpoint = await server.listen({ host: "127.0.0.1", port: 0 });
    onTestFinished(() => {
      server.server.closeAllConnections();
      return server.close();
    });
    const sqs = new SQS({ endpoint, useQueueUrlAsEndpoint: false });
    const created = await sqs.createQueue({ QueueName: "events", Attributes: { VisibilityTimeout: "1" } });
    const QueueUrl = endpoint + new URL(created.QueueUrl).pathname;
    const send = (MessageBody) => sqs.sendMessage({ QueueUrl, MessageBody });
    async function countMessages() {
      const { Attributes } = await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ["All"] });
      return Number(Attributes.ApproximateNumberOfMessages) + Number(Attributes.ApproximateNumberOfMessagesNotVisible);
    }

    const [Bucket, proxy] = await Promise.all([freshBucket(), startS3Proxy()]);
    const fleet = await project(Bucket, { ...proxy.env, AWS_ENDPOINT_URL_SQS: endpoint });
    const missing = await fleet.headrace("produce", "--sqs", `${QueueUrl}-none`);
    expect(missing).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^headrace: Cannot read the SQS queue.*\n$/),
    });
    const producer = fleet.start("produce", "--sqs", QueueUrl, "--depth", "2");
    await firstPassOf(producer);
    proxy.requests.length = 0;
    for (const id of [1, 2, 3]) await s3.putObject({ Bucket, Key: `in/${id}.csv`, Body: ticketsCsv([id]) });

    await send("not an event");
    await send('{"Event":"s3:TestEvent"}');
    await send(JSON.stringify({ Type: "Notification", Message: s3Message(Bucket, ["in/1.csv"]) }));
    await expect.poll(countMessages, POLLING).toBe(0);
    expect(await fleet.queued()).toBe(1);
    await producer.logged(({ outcome }) => outcome === "malformed");

    // The dataset has room for one job, so the next message stays until a worker has taken the first.
    const detail = { bucket: { name: Bucket }, object: { key: "in/2.csv" } };
    await send(JSON.stringify({ source: "aws.s3", "detail-type": "Object Created", detail }));
    await producer.logged(({ event }) => event === "queue_full");
    expect(await countMessages()).toBe(1);
    const worker = fleet.start("work");
    await worker.logged(({ status, source }) => status === "loaded" && source.endsWith("2.csv"));
    await expect.poll(countMessages, POLLING).toBe(0);
    expect(await fleet.loadedIds()).toEqual([1, 2]);
    expect(proxy.requests.filter((request) => listsTheInput(request) && request.query.get("max-keys") !== "1")).toEqual(
      [],
    );
    await stop(worker);

    // A paused dataset needs no job. A producer whose revision has become old leaves its messages for a newer one.
    await fleet.headrace("pause", "tickets");
    await send(s3Message(Bucket, ["in/3.csv"]));
    await expect.poll(countMessages, POLLING).toBe(0);
    fleet.write({ "tickets.yaml": ticketsContract({ revision: 1, statuses: ["open", "closed", "held"] }) });
    await fleet.headrace("produce");
    await send(s3Message(Bucket, ["in/3.csv"]));
    await producer.logged(({ event, message }) => event === "dataset_failed" && message.includes("revision 1"));
    await stop(producer);
    expect([await countMessages(), await fleet.queued()]).toEqual([1, 0]);
  });
});
