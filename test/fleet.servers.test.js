import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { faults } from "./support/faulty-proxy.js";
import { headrace, start, workspace } from "./support/headrace.js";
import {
  connectRedis,
  describeWithServers,
  freshBucket,
  freshQueueName,
  privateRedis,
  redisUrl,
  s3,
  startS3Proxy,
} from "./support/servers.js";
import { loadedIds, oneFilePerTicket, range, ticketsContract, ticketsCsv, ticketsProject } from "./support/tickets.js";

const SPECIAL_KEYS = [
  "a b",
  "a+b",
  "100%",
  "%41",
  "q?x=1&y#z",
  "naïve/日本語 🙂",
  'it\'s "so"',
  "a:b",
  "<x>",
  "deep/er/0",
];

const queueOnSharedRedis = (settings) => ({ url: redisUrl, name: freshQueueName(), ...settings });
const isEvent = (name) => (line) => line.event === name;
const isSourceRead = ({ method, path }) => method === "GET" && /\/raw\/./.test(path);

async function downloadParquet(Bucket, Prefix, write) {
  for (const { Key } of (await s3.listObjectsV2({ Bucket, Prefix })).Contents) {
    if (!Key.endsWith(".parquet")) continue;
    write({ [Key]: await (await s3.getObject({ Bucket, Key })).Body.transformToByteArray() });
  }
}

/** Uploads one file and enqueues it. Workers from `startWorker` reach the bucket through `proxy`. */
async function enqueueOneFile(queueSettings) {
  const [Bucket, proxy] = await Promise.all([freshBucket(), startS3Proxy()]);
  await s3.putObject({ Bucket, Key: "raw/a.csv", Body: ticketsCsv(range(1, 50)) });
  const config = { input: `s3://${Bucket}/raw`, queue: queueOnSharedRedis(queueSettings) };
  const project = workspace(ticketsProject(config));
  await project.headrace("produce");

  async function setLockDuration(lock) {
    project.write(ticketsProject({ ...config, queue: { ...config.queue, lock } }));
    // While this BullMQ key exists, no worker looks for stalled jobs, and it lasts as long as the previous lock.
    await connectRedis(redisUrl).del(`{${config.queue.name}}:${config.queue.name}:stalled-check`);
  }
  return {
    ...project,
    proxy,
    setLockDuration,
    injectIntoReads: (fault) => proxy.inject(fault, { when: isSourceRead, times: Infinity }),
    startWorker: (...args) => start(["work", ...args], { cwd: project.folder, env: proxy.env }),
  };
}

describeWithServers("the fleet", () => {
  test("two workers load every object version once, and nothing is enqueued again, even after a wipe of Redis", async () => {
    const [Bucket, { url }, proxy] = await Promise.all([
      freshBucket({ versioned: true }),
      privateRedis(),
      startS3Proxy(),
    ]);
    const put = (key, Body) => s3.putObject({ Bucket, Key: `raw/${key}`, Body });
    const rows = (file) => ticketsCsv(range(file * 100, 100));
    for (const [index, name] of SPECIAL_KEYS.entries()) await put(`${name}.csv`, rows(index));
    await put("a b.csv", rows(10));
    await put("packed.csv.gz", gzipSync(rows(11)));
    await put("copy.csv", rows(11));
    await put("upload.csv.part", rows(90));
    await put("withdrawn.csv", rows(91));
    await s3.deleteObject({ Bucket, Key: "raw/withdrawn.csv" });
    await s3.putObject({ Bucket, Key: "raw_old/a.csv", Body: rows(92) });

    const config = { input: `s3://${Bucket}/raw`, output: `s3://${Bucket}/lake`, queue: { url } };
    const contract = ticketsContract({ delivery: "append" });
    const { headrace, write, folder } = workspace({ ...ticketsProject(config), "tickets.yaml": contract });
    const produce = async () => (await headrace("produce", "--json")).lines;
    // Each worker takes one job at a time, so two simultaneous reads mean that both workers have got a job.
    proxy.inject(faults.barrier(2), { when: isSourceRead, times: 2 });
    const workers = [1, 2].map(() => start(["work", "--concurrency", "1", "--json"], { cwd: folder, env: proxy.env }));
    await Promise.all(workers.map(({ logged }) => logged(isEvent("worker_started"))));
    const counts = { dataset: "tickets", listed: 14, quarantined: 0, waiting: 0, unmatched: 1 };
    expect(await produce()).toEqual([{ ...counts, enqueued: 13, finished: 0 }]);

    const redis = connectRedis(url);
    await expect.poll(() => redis.keys("{headrace}:headrace:j*"), { timeout: 100_000 }).toEqual([]);
    for (const { child } of workers) child.kill("SIGTERM");
    const results = await Promise.all(workers.map(({ ended }) => ended));
    for (const { code, lines } of results) expect([code, lines.length > 0]).toEqual([0, true]);
    const statuses = results.flatMap(({ lines }) => lines.map(({ status }) => status));
    expect(Object.groupBy(statuses, String)).toEqual({ duplicate: ["duplicate"], loaded: Array(12).fill("loaded") });
    await downloadParquet(Bucket, "lake/tickets/", write);
    expect(await loadedIds(`${folder}/lake`)).toEqual(range(0, 1200));

    expect(await produce()).toEqual([{ ...counts, enqueued: 0, finished: 13 }]);
    await redis.flushall();
    expect(await produce()).toEqual([{ ...counts, enqueued: 0, finished: 13 }]);
  });

  test("a worker returns its job to the queue on SIGTERM, and another worker recovers the job after SIGKILL", async () => {
    const { startWorker, injectIntoReads, proxy, setLockDuration, headrace, folder } = await enqueueOneFile({
      attempts: 1,
    });
    const results = [];
    for (const signal of ["SIGTERM", "SIGKILL"]) {
      const { child, ended } = startWorker("--grace", "1ms");
      proxy.heal();
      // The proxy never answers the read, so the signal always arrives in the middle of the job.
      injectIntoReads(() => child.kill(signal));
      results.push(await ended);
      await setLockDuration("1s");
    }
    expect(results.map(({ code }) => code)).toEqual([0, "SIGKILL"]);
    expect(results[0].logs.map(({ event }) => event)).toContain("job_handed_back");
    const { logs } = await headrace("work", "--until-empty");
    expect(logs.map(({ event }) => event)).toContain("job_isolated");
    expect(await loadedIds(`${folder}/out`)).toEqual(range(1, 50));
  });

  test("a job is retried until an S3 outage ends", async () => {
    const { startWorker, injectIntoReads, proxy, folder } = await enqueueOneFile({ backoff: "50ms" });
    injectIntoReads(faults.error(503, "SlowDown"));
    const worker = startWorker("--until-empty");
    expect(await worker.logged(isEvent("job_retried"))).toMatchObject({ attempt: 1, attempts: 8 });
    proxy.heal();
    expect((await worker.ended).code).toBe(0);
    expect(await loadedIds(`${folder}/out`)).toEqual(range(1, 50));
  });

  test("an S3 outage exits 1 in the middle of a command, and 2 at start-up", async () => {
    const proxy = await startS3Proxy();
    const { folder } = workspace(ticketsProject({ output: `s3://${await freshBucket()}/lake` }));
    const list = () => headrace(["dlq", "list", "--no-queue"], { cwd: folder, env: proxy.env });
    const outage = faults.error(503, "SlowDown");
    proxy.inject(outage, { when: ({ query }) => query.get("prefix")?.includes("_headrace"), times: Infinity });
    expect(await list()).toMatchObject({ code: 1, stderr: expect.stringMatching(/^headrace: .*503.*\n$/) });
    proxy.inject(outage, { times: Infinity });
    expect((await list()).code).toBe(2);
  });

  test("connects to Redis over TLS with a password, and never prints the password", async () => {
    const plainUrl = new URL((await privateRedis()).url);
    await connectRedis(plainUrl.href).config("SET", "requirepass", "hunter2");
    const { folder, write } = workspace(oneFilePerTicket([1]));
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -keyout key.pem -out cert.pem -subj /CN=test";
    const altNames = ["-addext", "subjectAltName=IP:127.0.0.1"];
    execFileSync("openssl", [...request.split(" "), ...altNames], { cwd: folder, stdio: "ignore" });
    const [key, cert] = ["key", "cert"].map((name) => fs.readFileSync(`${folder}/${name}.pem`));
    const tlsServer = createServer({ key, cert }, (socket) =>
      pipeline(socket, connect(Number(plainUrl.port), plainUrl.hostname), socket, () => {}),
    );
    await once(tlsServer.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void tlsServer.close());
    write(ticketsProject({ queue: { url: `rediss://:hunter2@127.0.0.1:${tlsServer.address().port}` } }));

    const withTrustedCertificate = { cwd: folder, env: { NODE_EXTRA_CA_CERTS: `${folder}/cert.pem` } };
    const results = [
      await headrace(["produce"], { cwd: folder }),
      await headrace(["produce"], withTrustedCertificate),
      await headrace(["work", "--until-empty", "--log-level", "debug"], withTrustedCertificate),
    ];
    expect(results).toMatchObject([
      { code: 2, stderr: expect.stringContaining("is not trusted") },
      { code: 0 },
      { code: 0 },
    ]);
    expect(JSON.stringify(results)).not.toContain("hunter2");
    expect(await loadedIds(`${folder}/out`)).toEqual([1]);
  });
});

describeWithServers("the producer", () => {
  test("adds each job once when two run at the same time, stops at --depth, and skips a broken dataset", async () => {
    const [Bucket, proxy] = await Promise.all([freshBucket(), startS3Proxy()]);
    const files = Object.entries(oneFilePerTicket(range(10, 10)));
    await Promise.all(files.map(([Key, Body]) => s3.putObject({ Bucket, Key, Body })));
    const datasets = [
      { contract: "other.yaml", input: "nowhere" },
      { contract: "tickets.yaml", input: `s3://${Bucket}/in` },
    ];
    const { headrace, folder } = workspace({
      ...ticketsProject({ datasets, queue: queueOnSharedRedis() }),
      "other.yaml": ticketsContract({ dataset: "other" }),
    });

    // A producer reads the queue before it lists the input. Holding both listings makes both see an empty queue, and
    // so add the same jobs. The listing of one key is only the start-up check.
    const isInputListing = ({ query }) => query.has("versions") && query.get("max-keys") !== "1";
    proxy.inject(faults.barrier(2), { when: isInputListing, times: 2 });
    const produce = () => start(["produce", "--depth", "8", "--json"], { cwd: folder, env: proxy.env }).ended;
    for (const { code, lines } of await Promise.all([produce(), produce()])) {
      expect(code).toBe(1);
      expect(lines).toMatchObject([
        { dataset: "tickets", listed: 10, enqueued: 6, deferred: 4 },
        { dataset: "other", error: { message: expect.stringContaining("nowhere") } },
      ]);
    }
    expect((await headrace("work", "--until-empty", "--json")).lines).toHaveLength(6);
    expect((await headrace("produce", "--dataset", "tickets", "--json")).lines).toMatchObject([{ enqueued: 4 }]);
  });

  test("with --all waits for room and enqueues deleted loads for a rebuild, and with --every finds new files", async () => {
    const files = { ...ticketsProject({ queue: queueOnSharedRedis() }), ...oneFilePerTicket([1, 2, 3]) };
    const { headrace, start, write, folder } = workspace(files);
    await headrace("run");
    fs.rmSync(`${folder}/out/tickets`, { recursive: true });

    const producer = start("produce", "--all", "--every", "100ms", "--depth", "2");
    await producer.logged(isEvent("queue_full"));
    const worker = start("work", "--concurrency", "1");
    await producer.logged(isEvent("dataset_produced"));
    write(oneFilePerTicket([4]));
    for (const id of [1, 2, 3, 4]) {
      await worker.logged(({ source, status }) => status === "loaded" && source.endsWith(`/${id}.csv`));
    }
    for (const { child, ended } of [producer, worker]) {
      child.kill("SIGTERM");
      expect((await ended).code).toBe(0);
    }
    expect(await loadedIds(`${folder}/out`)).toEqual([1, 2, 3, 4]);
  });
});
