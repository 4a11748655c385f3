import { expect, test } from "vitest";
import { findS3Settings } from "#contract";
import { readConfig } from "#contract/parse";
import { workspace } from "../../../test/support/headrace.js";
import { ticketsContract } from "../../../test/support/tickets.js";
import { usageErrorOf } from "./support.js";

const role_arn = "arn:aws:iam::111122223333:role/feeds/reader";

function read({ output = "out", ...dataset }, env = {}) {
  const config = { output, datasets: [{ contract: "tickets.yaml", input: "in", ...dataset }] };
  const { folder } = workspace({ "tickets.yaml": ticketsContract(), "headrace.yaml": config });
  return readConfig(`${folder}/headrace.yaml`, env);
}

test("each location has its own settings, beside the same URL that text gives", async () => {
  const config = await read({
    output: { url: "s3://lake/out/", kms_key_id: "alias/lake" },
    input: { url: "s3://drop/in", region: "eu-west-1", role_arn, external_id: "id-1", requester_pays: true },
    archive: { to: { url: "s3://cold", endpoint: "https://s3.example.com:9000", profile: "cold" } },
  });
  expect(config).toMatchObject({ output: "s3://lake/out", outputS3: { kmsKeyId: "alias/lake" } });
  expect(config.datasets[0]).toMatchObject({
    input: "s3://drop/in",
    inputS3: { region: "eu-west-1", roleArn: role_arn, externalId: "id-1", requesterPays: true },
    archive: { to: "s3://cold", s3: { endpoint: "https://s3.example.com:9000", profile: "cold" } },
  });
  expect((await read({ input: { url: "s3://drop" } })).datasets[0].inputS3).toBeUndefined();
});

test.for([
  [{ url: undefined, region: "eu-west-1" }, "input.url: this key is required"],
  [{ url: "https://hunter2@s3.example.com/drop" }, "endpoint: URL"],
  [{ url: "in", region: "eu-west-1" }, "input.region: only an s3:// location"],
  [{ regoin: "eu-west-1" }, "Did you mean region?"],
  [{ region: "EU (Ireland)" }, "such as eu-west-1"],
  [{ endpoint: "s3.example.com:9000" }, "must be the server's URL"],
  [{ endpoint: "https://key:hunter2@s3.example.com" }, "cannot hold keys"],
  [{ role_arn: "reader" }, "must be a role's ARN"],
  [{ external_id: "hunter2" }, "needs role_arn"],
  [{ role_arn, external_id: "hunter2 !" }, "letters, digits"],
  [{ requester_pays: "yes" }, "true or false"],
  [{ kms_key_id: "my key" }, "KMS key's ARN"],
])("refuses %j", async ([settings, part]) => {
  const message = await usageErrorOf(() => read({ input: { url: "s3://drop", ...settings } }));
  expect(message).toContain(part);
  expect(message).not.toContain("hunter2");
});

test.for([
  ["http://a.test", "http://b.test", {}, false],
  ["http://a.test", undefined, {}, false],
  ["http://a.test:9000", "http://a.test:9001", {}, false],
  ["https://A.test:443/", "https://a.test", {}, true],
  ["http://localhost:9000", "http://127.0.0.1:9000", {}, true],
  ["http://a.test", undefined, { AWS_ENDPOINT_URL: "http://a.test" }, true],
  ["https://s3.eu-west-1.amazonaws.com", undefined, {}, true],
  ["https://bucket.vpce-1a2b.s3.eu-west-1.vpce.amazonaws.com", undefined, {}, true],
])("one prefix at %s and at %s, with %j, overlaps: %s", async ([one, other, env, overlaps]) => {
  const [input, to] = [one, other].map((endpoint) => ({ url: "s3://data/a", endpoint }));
  for (const locations of [{ output: to }, { archive: { to } }]) {
    const outcome = await read({ input, ...locations }, env).then(() => "", String);
    expect(outcome).toMatch(overlaps ? /is inside the input/ : /^$/);
  }
});

test("a typed URL gets the settings of the deepest location around it, or else of its bucket", () => {
  const locations = [
    { url: "s3://drop/a", s3: { profile: "a" } },
    { url: "s3://drop/a/b", s3: { profile: "b" } },
    { url: "s3://drop/plain" },
    { url: "s3://twin/x", s3: { endpoint: "http://x.test", profile: "x" } },
    { url: "s3://twin/y" },
  ];
  const profileOf = (path) => findS3Settings(`s3://${path}`, locations, {})?.profile;
  const paths = ["drop/a/b/1.csv", "drop/a/b", "drop/a/b_old/", "drop/new/", "drop/plain/", "drop2/a", "twin/x/1.csv"];
  expect(paths.map(profileOf)).toEqual(["b", "b", "a", "a", undefined, undefined, "x"]);
  expect(() => profileOf("twin/z")).toThrow("could be on x.test or on AWS");
});
