// Drivers for `openFeeds` that load with `produce` and two workers.
import path from "node:path";
import { createInterface } from "node:readline";
import { PutObjectCommand } from "@aws-sdk/client-s3";
import { expect, onTestFinished } from "vitest";
import { Queues } from "#queue";
import { folderDriver } from "./feeds.js";
import { freshBucket, freshQueueName, redisUrl, s3 } from "./servers.js";

/** The workers start with the first load and last as long as the test, so they outlive any change of a contract. */
async function fleet({ start, headrace }) {
  const queue = { url: redisUrl, name: freshQueueName() };
  const queues = await Queues.open(queue, () => {});
  onTestFinished(() => queues.close());
  const results = [];
  let started;

  function startWorker() {
    const { child, logged } = start("work", "--json");
    createInterface(child.stdout).on("line", (line) => results.push(JSON.parse(line)));
    return logged(({ event }) => event === "worker_started");
  }

  async function waitUntilEmpty() {
    await expect.poll(() => queues.depth(), { interval: 20, timeout: 60_000 }).toBe(0);
    // A worker prints a result before its job leaves the queue, so one more turn of the event loop reads the last one.
    await new Promise(setImmediate);
    return results.splice(0);
  }

  async function load() {
    await (started ??= Promise.all([startWorker(), startWorker()]));
    const { code, stderr } = await headrace("produce");
    expect(code, stderr).toBe(0);
    return waitUntilEmpty();
  }
  return { queue, load, finishReplay: waitUntilEmpty };
}

export async function folderFleetDriver(project) {
  return { ...folderDriver(project), ...(await fleet(project)) };
}

/** The input, the output and the archive are in one versioned bucket. */
export async function bucketFleetDriver(project) {
  const Bucket = await freshBucket({ versioned: true });
  const read = async (Key) => Buffer.from(await (await s3.getObject({ Bucket, Key })).Body.transformToByteArray());

  /** MinIO takes an object's modification time from a header, which it has for mirroring. */
  function put(Key, Body, modifiedAt) {
    const command = new PutObjectCommand({ Bucket, Key, Body });
    const addTime = (next) => (args) => {
      args.request.headers["x-minio-source-mtime"] = modifiedAt.toISOString();
      return next(args);
    };
    if (modifiedAt) command.middlewareStack.add(addTime, { step: "build" });
    return s3.send(command);
  }
  return {
    ...(await fleet(project)),
    root: `s3://${Bucket}`,
    put,
    putAgain: async (key) => put(key, await read(key)),
    async localPath(url) {
      const key = url.slice(`s3://${Bucket}/`.length);
      project.write({ [`fetched/${key}`]: await read(key) });
      return path.join(project.folder, "fetched", key);
    },
  };
}
