import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { inspect } from "node:util";
import { afterAll, expect, test } from "vitest";
import { objectConfigReader, readConfig } from "#contract/parse";

const folder = mkdtempSync(path.join(tmpdir(), "headrace-receivers-"));
afterAll(() => rmSync(folder, { recursive: true }));

const datasets = ["a", "b"].map((name) => {
  const contract = path.join(folder, `${name}.yaml`);
  writeFileSync(contract, `dataset: ${name}\nversion: 1\ntables: { t: { columns: { id: string } } }`);
  return { contract, input: path.join(folder, name), publish: name === "a" };
});
const configWith = (notify) => ({ output: path.join(folder, "out"), datasets, notify });

function readFile(notify, env = {}) {
  writeFileSync(path.join(folder, "headrace.yaml"), JSON.stringify(configWith(notify)));
  return readConfig(path.join(folder, "headrace.yaml"), env);
}
const readObject = (notify, env = {}) => objectConfigReader(configWith(notify), env)();
const URL = "https://example.com/s3cret";

test.each([readFile, readObject])("a receiver's variables are needed only to send, and stay hidden", async (read) => {
  const notify = [
    { slack: "${SLACK_URL}" },
    { webhook: "${HOOK}/a", secret: "${KEY}", on: ["published"], datasets: ["a"] },
    { webhook: "${HOOK}/b" },
    { webhook: URL },
    { webhook: URL, name: "audit" },
  ];
  const config = await read(notify, { HOOK: URL, KEY: "whsec_AQID\n" });
  expect(config.datasets.map((dataset) => dataset.notify.map(({ name }) => name).join())).toEqual([
    "SLACK_URL,HOOK,HOOK-2,webhook,audit",
    "SLACK_URL,HOOK-2,webhook,audit",
  ]);
  const [slack, hook] = config.datasets[0].notify;
  expect(slack.on).toEqual(["dead_letter", "unhealthy", "recovered", "drift"]);
  expect(slack.resolve).toThrow(/notify.0.slack: the variable SLACK_URL is not set/);
  expect(hook.resolve()).toMatchObject({ url: { href: `${URL}/a` }, key: Buffer.from([1, 2, 3]) });
  expect(inspect(config, { depth: null })).not.toMatch(/s3cret|AQID/);
});

test.each([
  [{ on: ["drift"] }, "give either slack: URL or webhook: URL"],
  [{ slack: URL, webhook: URL }, "give either"],
  [{ slack: "example.com/s3cret" }, "must be an http:// or https:// URL"],
  [{ slack: URL, secret: "s3cret" }, "only a webhook is signed"],
  [{ webhook: URL, secret: "my s3cret!" }, "must be whsec_ and then Base64"],
  [{ webhook: URL, on: ["dead_letters"] }, "dead_letter"],
  [{ webhook: URL, datasets: ["c"] }, 'there is no dataset "c"'],
  [{ webhook: URL, datasets: ["b"], on: ["published"] }, "publish: false"],
  [{ webhook: URL, name: "../up" }, "can hold up to 64"],
])("%j is refused without being quoted", async (receiver, message) => {
  const error = await readFile([receiver]).catch((thrown) => thrown);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain("s3cret");
});
