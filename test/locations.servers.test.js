// Locations with their own servers and credentials. The AWS variables lead nowhere, so a store that is opened without its
// location's settings fails.
import { hash } from "node:crypto";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { readSqs } from "../apps/producer/src/events/sqs.ts";
import { behindTls, startHttpProxy, startMock, startSts } from "./support/aws-mocks.js";
import { headrace, start, workspace } from "./support/headrace.js";
import {
  describeWithServers,
  freshBucket,
  freshQueueName,
  redisUrl,
  s3,
  s3Env,
  startS3Proxy,
} from "./support/servers.js";
import { ticketsContract, ticketsCsv } from "./support/tickets.js";

const { AWS_ACCESS_KEY_ID: keyId, AWS_SECRET_ACCESS_KEY: secret, AWS_ENDPOINT_URL_S3: minio } = s3Env ?? {};
const role = { role_arn: "arn:aws:iam::111122223333:role/vendor", external_id: "hunter2" };
const NOWHERE = { AWS_ENDPOINT_URL_S3: "http://127.0.0.1:9", AWS_ACCESS_KEY_ID: "own", AWS_SECRET_ACCESS_KEY: "own" };

async function deliver(Bucket, id) {
  const Body = ticketsCsv([id]);
  await s3.putObject({ Bucket, Key: `in/${id}.csv`, Body });
  await s3.putObject({ Bucket, Key: `in/${id}.csv.sha256`, Body: hash("sha256", Body) });
}

describeWithServers("locations", () => {
  test("with their own settings are checked, loaded by a fleet and archived, through a proxy and TLS", async () => {
    const [drop, lake] = await Promise.all([freshBucket({ versioned: true }), freshBucket()]);
    const [sts, proxy] = [await startSts(() => ({ keyId, secret })), await startHttpProxy()];
    const { urls, bundle } = await behindTls(minio, sts.url);
    const cold = await startS3Proxy();
    const dataset = {
      contract: "tickets.yaml",
      input: { url: `s3://${drop}/in`, endpoint: urls[0], ...role },
      checksum: "{key}.sha256",
      archive: { to: { url: `s3://${lake}/archive`, endpoint: cold.url, profile: "lake" } },
      publish: false,
    };
    const output = { url: `s3://${lake}/out`, endpoint: minio, profile: "lake" };
    const { folder } = workspace({
      "tickets.yaml": ticketsContract(),
      "headrace.yaml": { output, queue: { url: redisUrl, name: freshQueueName() }, datasets: [dataset] },
      credentials: `[lake]\naws_access_key_id = ${keyId}\naws_secret_access_key = ${secret}\n`,
    });
    const network = { ...proxy.env, AWS_CA_BUNDLE: bundle, AWS_ENDPOINT_URL_STS: urls[1] };
    const options = {
      cwd: folder,
      env: { ...NOWHERE, ...network, AWS_SHARED_CREDENTIALS_FILE: `${folder}/credentials` },
    };
    for (const id of [1, 2]) await deliver(drop, id);

    const [checked, drafted, produced] = await Promise.all([
      headrace(["check", `s3://${drop}/in/1.csv`, "--json"], options),
      headrace(["init", `s3://${drop}/in/1.csv`, "--dataset", "more"], options),
      headrace(["produce"], options),
    ]);
    expect([checked, drafted, produced]).toMatchObject([{ code: 0 }, { code: 0 }, { code: 0 }]);
    expect(drafted.stdout).toContain(role.role_arn);

    sts.requests.length = 0;
    const worker = start(["work", "--concurrency", "1", "--log-level", "debug"], options);
    const keysOf = async (Bucket, Prefix) => (await s3.listObjectsV2({ Bucket, Prefix })).Contents ?? [];
    await expect.poll(() => keysOf(drop, "in/"), { timeout: 60_000, interval: 500 }).toEqual([]);
    worker.child.kill("SIGTERM");
    const { code, stderr } = await worker.ended;
    expect(code).toBe(0);
    // The main thread and the conversion thread each assume the role, whatever the number of files.
    expect(sts.requests).toHaveLength(2);
    expect(new Set(proxy.requests.map(({ host }) => `https://${host}`))).toEqual(new Set(urls));

    const bytesOf = async ({ Key }) => (await s3.getObject({ Bucket: lake, Key })).Body.transformToByteArray();
    const copies = (await keysOf(lake, "archive/")).filter(({ Key }) => Key.endsWith(".csv.gz"));
    const texts = await Promise.all(copies.map(async (copy) => String(gunzipSync(await bytesOf(copy)))));
    expect(texts.sort()).toEqual([1, 2].map((id) => ticketsCsv([id])));
    const records = await Promise.all(
      (await keysOf(lake, "out/")).filter(({ Key }) => Key.endsWith(".json")).map(bytesOf),
    );
    const everything = drafted.stdout + produced.stderr + stderr + Buffer.concat(records);
    for (const hidden of [role.external_id, secret]) expect(everything).not.toContain(hidden);
  });

  test("are not all that goes through the proxy: SQS does too", async () => {
    const sqs = await startMock(() => ({ status: 400, body: JSON.stringify({ __type: "QueueDoesNotExist" }) }));
    const [proxy, { urls, bundle }] = [await startHttpProxy(), await behindTls(sqs.url)];
    const env = { ...proxy.env, AWS_CA_BUNDLE: bundle, AWS_ENDPOINT_URL_SQS: urls[0] };
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    onTestFinished(() => vi.unstubAllEnvs());
    const { signal } = new AbortController();
    await expect(readSqs(`${urls[0]}/1/events`, null, { signal })).rejects.toThrow("QueueDoesNotExist");
    expect(proxy.requests).toMatchObject([{ method: "CONNECT", host: new URL(urls[0]).host }]);
  });
});
