// What a location's settings and the proxy variables do to the requests that a store sends.
import { get } from "node:http";
import { inspect } from "node:util";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { createAgents } from "#store";
import { behindTls, startHttpProxy, startMock, startSts } from "../../../test/support/aws-mocks.js";
import { workspace } from "../../../test/support/headrace.js";
import { DEFAULT_RETRY_POLICY } from "../src/s3/bucket.ts";
import { openS3Store } from "../src/s3/s3-store.ts";

const roleArn = "arn:aws:iam::111122223333:role/vendor";
const POLICY = { ...DEFAULT_RETRY_POLICY, backoffMs: 0, connectMs: 600_000, idleMs: 600_000 };
const RESULT = "<Result><UploadId>1</UploadId><ETag>e</ETag><IsTruncated>false</IsTruncated></Result>";

const open = (settings, bucket = "drop") => openS3Store(bucket, "in", POLICY, settings);
const list = (store) => Array.fromAsync(store.list(""));
const setEnv = (variables) => Object.entries(variables).forEach(([name, value]) => vi.stubEnv(name, value));

/** Agrees to every request. Each object has one byte. */
function agree({ method }) {
  const headers = { etag: "e", "last-modified": new Date(0).toUTCString() };
  return method === "HEAD" ? { headers: { ...headers, "content-length": 1 } } : { headers, body: RESULT };
}

function awsFiles(config) {
  const { folder } = workspace({ config, credentials: "", token: "web-token" });
  setEnv({ AWS_CONFIG_FILE: `${folder}/config`, AWS_SHARED_CREDENTIALS_FILE: `${folder}/credentials` });
  return folder;
}

beforeEach(() => {
  for (const name of Object.keys(process.env)) if (/^AWS_|_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  setEnv({ AWS_ACCESS_KEY_ID: "own", AWS_SECRET_ACCESS_KEY: "secret", AWS_REGION: "us-east-1" });
  setEnv({ AWS_ENDPOINT_URL: "http://127.0.0.1:9", AWS_EC2_METADATA_DISABLED: "true" });
});
afterEach(() => vi.unstubAllEnvs());

test("buckets of one name on two servers each get their own region and credentials", async () => {
  awsFiles("[profile vendor]\naws_access_key_id = theirs\naws_secret_access_key = secret\n");
  const [ours, theirs] = [await startMock(agree), await startMock(agree)];
  await list(await open({ endpoint: ours.url }));
  await list(await open({ endpoint: theirs.url, region: "eu-west-1", profile: "vendor" }));
  expect(ours.requests).toMatchObject([{ keyId: "own", region: "us-east-1" }]);
  expect(theirs.requests).toMatchObject([{ keyId: "theirs", region: "eu-west-1" }]);
});

test("a missing profile is an error, and no other identity takes its place", async () => {
  const [s3, sts] = [await startMock(agree), await startSts(() => ({ keyId: "pod" }))];
  setEnv({
    AWS_WEB_IDENTITY_TOKEN_FILE: `${awsFiles("")}/token`,
    AWS_ROLE_ARN: roleArn,
    AWS_ENDPOINT_URL_STS: sts.url,
  });
  await expect(list(await open({ endpoint: s3.url, profile: "vendor" }))).rejects.toMatchObject({
    kind: "denied",
    message: expect.stringMatching(/profile.*vendor/),
  });
  expect([s3.requests, sts.requests]).toEqual([[], []]);
});

test("every request accepts the charges, and every kind of write names the key", async () => {
  const { url, requests } = await startMock(agree);
  const store = await open({ endpoint: url, requesterPays: true, kmsKeyId: "alias/lake" });
  await store.create("small", Buffer.from("a"));
  await store.replace("large", Buffer.alloc(8 * 1024 * 1024 + 1));
  await store.copy("small", "copy", { size: 1 });
  await store.copy("small", "copy-in-parts", { size: 6e9 });
  await list(store);
  await store.delete({ key: "small", id: "1", versionId: "1" });

  for (const { headers } of requests) {
    expect(headers["x-amz-request-payer"]).toBe("requester");
    expect(headers.authorization).toContain("x-amz-request-payer");
  }
  const encrypted = requests.filter(({ headers }) => headers["x-amz-server-side-encryption"] === "aws:kms");
  expect(encrypted.map(({ method, url }) => `${method} ${url.split("?")[0]}`)).toEqual([
    "PUT /drop/in/small",
    "POST /drop/in/large",
    "PUT /drop/in/copy",
    "POST /drop/in/copy-in-parts",
  ]);
  for (const { headers } of encrypted)
    expect(headers["x-amz-server-side-encryption-aws-kms-key-id"]).toBe("alias/lake");
});

describe("a bucket in another region", () => {
  const startS3 = (status) =>
    startMock((request) =>
      request.url.startsWith("/far/") && request.region !== "eu-west-2"
        ? { status, headers: { "x-amz-bucket-region": "eu-west-2" } }
        : agree(request),
    );

  test.for([301, 400])("is followed there after one %i, and no other bucket is", async (status) => {
    const { url: endpoint, requests } = await startS3(status);
    await (await open({ endpoint }, "far")).create("a", Buffer.from("a"));
    await (await open({ endpoint }, "far")).stat("a");
    await list(await open({ endpoint }, "near"));
    expect(requests.map(({ region }) => region)).toEqual(["us-east-1", "eu-west-2", "eu-west-2", "us-east-1"]);
  });

  test("is refused if its location names the wrong one", async () => {
    const store = await open({ endpoint: (await startS3(301)).url, region: "eu-west-1" }, "far");
    await expect(list(store)).rejects.toThrow("Set its location's region to eu-west-2");
  });
});

describe("a role", () => {
  async function assume(issue, settings) {
    const [s3, sts] = [await startMock(agree), await startSts(issue)];
    setEnv({ AWS_ENDPOINT_URL_STS: sts.url });
    return { s3, sts, use: async () => list(await open({ endpoint: s3.url, roleArn, ...settings })) };
  }

  test("is assumed once for many stores, and again before it expires", async () => {
    const issued = [{ keyId: "first" }, { keyId: "second" }];
    const { s3, sts, use } = await assume(() => issued.shift(), { externalId: "id-123" });
    await Promise.all([use(), use()]);
    await use();
    vi.setSystemTime(Date.now() + 59.5 * 60_000);
    onTestFinished(() => vi.useRealTimers());
    await use();
    await use();
    expect(s3.requests.map(({ keyId }) => keyId)).toEqual(["first", "first", "first", "second", "second"]);
    expect(sts.requests.map(({ keyId }) => keyId)).toEqual(["own", "own"]);
    const parameters = Object.fromEntries(new URLSearchParams(sts.requests[0].body));
    expect(parameters).toMatchObject({ RoleArn: roleArn, ExternalId: "id-123" });
  });

  test("is assumed with the profile's credentials", async () => {
    awsFiles("[profile vendor]\naws_access_key_id = theirs\naws_secret_access_key = secret\n");
    const { s3, sts, use } = await assume(() => ({ keyId: "role" }), { profile: "vendor" });
    await use();
    expect([sts.requests, s3.requests]).toMatchObject([[{ keyId: "theirs" }], [{ keyId: "role" }]]);
  });

  test("that is refused blames the trust policy, and is tried again later", async () => {
    const issued = [{ status: 403, code: "AccessDenied" }, { keyId: "role" }];
    const { use } = await assume(() => issued.shift(), { externalId: "id-123" });
    const { kind, message } = await use().catch((error) => error);
    expect([kind, message]).toEqual(["denied", expect.stringMatching(/STS.*AccessDenied.*trust policy/)]);
    expect(message).not.toContain("id-123");
    vi.setSystemTime(Date.now() + 60_000);
    onTestFinished(() => vi.useRealTimers());
    expect(await use()).toEqual([]);
  });

  test("fails as transient while STS is down", async () => {
    const store = await open({ endpoint: (await startMock(agree)).url, roleArn });
    await expect(list(store)).rejects.toMatchObject({ kind: "transient", message: expect.stringContaining("STS") });
  });
});

describe("a proxy", () => {
  const hostOf = (url) => new URL(url).host;

  test("carries plain requests, large ones too, with its password", async () => {
    const [s3, proxy] = [await startMock(agree), await startHttpProxy()];
    setEnv({ http_proxy: `me:p%40ss@${hostOf(proxy.url)}`, HTTP_PROXY: "http://127.0.0.1:9" });
    await (await open({ endpoint: s3.url })).create("a", Buffer.alloc(3e6));
    expect(proxy.requests).toEqual([
      { method: "PUT", host: hostOf(s3.url), authorization: `Basic ${btoa("me:p@ss")}` },
    ]);
    expect(s3.requests[0].body).toHaveLength(3e6);
  });

  test("tunnels to S3 and to STS, which AWS_CA_BUNDLE vouches for", async () => {
    const [s3, sts] = [await startMock(agree), await startSts(({ Action }) => ({ keyId: Action }))];
    const [proxy, { urls, bundle }] = [await startHttpProxy(), await behindTls(s3.url, sts.url)];
    setEnv({ HTTPS_PROXY: proxy.url, AWS_ENDPOINT_URL_S3: urls[0], AWS_ENDPOINT_URL_STS: urls[1] });
    await expect(list(await open())).rejects.toThrow(/SELF_SIGNED.*AWS_CA_BUNDLE/);

    setEnv({ AWS_CA_BUNDLE: bundle, AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined });
    setEnv({ AWS_WEB_IDENTITY_TOKEN_FILE: `${awsFiles("")}/token`, AWS_ROLE_ARN: roleArn });
    for (const settings of [undefined, { roleArn }]) await (await open(settings)).create("a", Buffer.alloc(3e6));
    expect(s3.requests.map(({ keyId }) => keyId)).toEqual(["AssumeRoleWithWebIdentity", "AssumeRole"]);
    const tunnels = proxy.requests.map(({ host }) => host);
    expect(tunnels.filter((host) => host === hostOf(urls[1])).length).toBeGreaterThanOrEqual(2);
    expect(tunnels.at(-1)).toBe(hostOf(urls[0]));
  });

  test.for([
    ["http", 407, /the proxy wants another login/],
    ["https", 407, /the proxy wants another login/],
    ["https", 403, /the proxy answered 403.*the proxy in HTTPS_PROXY/],
  ])("that refuses %s with %i is named, and its password is not", async ([scheme, refusal, message]) => {
    const url = `http://me:hunter2@${hostOf((await startHttpProxy({ refusal })).url)}`;
    setEnv({ HTTP_PROXY: url, HTTPS_PROXY: url });
    const error = await list(await open({ endpoint: `${scheme}://127.0.0.1:9` })).catch((thrown) => thrown);
    expect(error.message).toMatch(message);
    expect(inspect(error, { depth: 5 })).not.toContain("hunter2");
  });

  test("is not asked for a container's credentials", async () => {
    const credentials = { AccessKeyId: "pod", SecretAccessKey: "s", Token: "t", Expiration: "2999-01-01T00:00:00Z" };
    const agent = await startMock(() => ({ body: JSON.stringify(credentials) }));
    const [s3, proxy] = [await startMock(agree), await startHttpProxy()];
    awsFiles("");
    setEnv({ HTTP_PROXY: proxy.url, AWS_CONTAINER_CREDENTIALS_FULL_URI: agent.url, AWS_ACCESS_KEY_ID: undefined });
    await list(await open({ endpoint: s3.url }));
    expect([s3.requests, proxy.requests]).toMatchObject([[{ keyId: "pod" }], [{ host: hostOf(s3.url) }]]);
  });

  test.for([
    ["no_proxy", "other.test, example.test", 0],
    ["NO_PROXY", ".example.test", 0],
    ["NO_PROXY", "*", 0],
    ["NO_PROXY", "ample.test", 1],
  ])("with %s=%s gets %i requests for s3.example.test", async ([name, value, count]) => {
    const [server, proxy] = [await startMock(agree), await startHttpProxy()];
    setEnv({ HTTP_PROXY: proxy.url, [name]: value });
    const lookup = (_host, _options, done) => done(null, [{ address: "127.0.0.1", family: 4 }]);
    const { httpAgent: agent } = createAgents({ lookup });
    const url = server.url.replace("127.0.0.1", "s3.example.test");
    (await new Promise((resolve) => get(url, { agent }, resolve))).resume();
    expect([server.requests.length, proxy.requests.length]).toEqual([1, count]);
  });

  test.for([
    ["HTTPS_PROXY", "socks5://me:hunter2@127.0.0.1:9"],
    ["http_proxy", "http://me:hunter2%@127.0.0.1:9"],
    ["HTTPS_PROXY", "http://me:1/hunter2@127.0.0.1:9"],
    ["AWS_CA_BUNDLE", "/no/such.pem"],
    ["AWS_CA_BUNDLE", import.meta.filename],
  ])("or a bundle that cannot be used is refused by its name, %s (%#)", async ([name, value]) => {
    setEnv({ [name]: value });
    const { kind, message } = await open().catch((error) => error);
    expect([kind, message]).toEqual(["misconfigured", expect.stringContaining(name)]);
    expect(message).not.toContain("hunter2");
  });
});
