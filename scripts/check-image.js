// Builds both targets of the Dockerfile with Buildah, and runs a fleet from them against Redis and MinIO: each container
// with its image's entry point, user and variables. It needs Linux and root, but no engine and no container registry.
// The base image and the layers are kept in the cache folder, so a second run builds only what has changed.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import YAML from "yaml";
import { ensureBaseImage } from "../infra/base-image.js";
import { createBucket, removeProductionVariables, s3Client, startServers } from "../infra/servers/index.js";
import { CACHE_FOLDER } from "../infra/servers/install.js";
import { freePort } from "../infra/servers/launch.js";
import { runTool, tools } from "../infra/tools.js";
import { deltaQuery } from "../test/support/delta-rs.js";

const ROOT = join(import.meta.dirname, "..");
const STORAGE = join(CACHE_FOLDER, "images");
const WAIT_MS = 120_000;

const AMOUNT = { type: "decimal", precision: 9, scale: 2 };
// Only DuckDB can split a load into partitions, so this table needs the publisher's own image.
const CONTRACT = {
  dataset: "payments",
  version: 1,
  tables: {
    payments: { partition_by: ["region"], columns: { id: "int64", region: "string", amount: AMOUNT } },
  },
};
const ROWS = [
  { id: "1", region: "north", amount: "0.10" },
  { id: "2", region: "south", amount: "-1234567.89" },
  { id: "9007199254740993", region: "north", amount: "42.00" },
];

const [BUILDAH, ...BUILDAH_FLAGS] = [...tools.buildah(), "--root", `${STORAGE}/root`, "--runroot", `${STORAGE}/run`];
const buildah = async (...args) =>
  (await runTool([BUILDAH, ...BUILDAH_FLAGS], args, { maxBuffer: Infinity })).stdout.trim();

async function buildImage(name, baseImage, ...flags) {
  console.log(`Building ${name}`);
  const options = [
    "--isolation",
    "chroot",
    "--pull-never",
    "--layers",
    "--force-rm",
    "--build-arg",
    `NODE_IMAGE=${baseImage}`,
  ];
  await buildah("build", ...options, "--file", join(ROOT, "infra/Dockerfile"), "--tag", name, ...flags, ROOT);
  return JSON.parse(await buildah("inspect", "--type", "image", name)).OCIv1.config;
}

/** `buildah run` applies an image's user, variables and folder, and leaves its entry point to the caller. */
async function startContainer(image, args, { configFolder, env, cleanUp }) {
  const container = await buildah("from", "--pull-never", image);
  cleanUp.defer(() => buildah("rm", container));
  const variables = Object.entries(env).flatMap(([name, value]) => ["--env", `${name}=${value}`]);
  const options = ["--isolation", "chroot", "--volume", `${configFolder}:/etc/headrace:ro`, ...variables];
  // Buildah answers SIGTERM by killing its child, so the signal goes to the container's own process, as an engine's does.
  const command = ["sh", "-c", 'echo $$ && exec "$@" >&2', "sh", ...args];
  const child = spawn(BUILDAH, [...BUILDAH_FLAGS, "run", ...options, container, "--", ...command], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit").then(([code]) => code);
  const [pid] = await Promise.race([once(child.stdout, "data"), exited.then(() => [])]);
  function stop() {
    if (pid && child.exitCode === null) process.kill(Number(pid), "SIGTERM");
    return exited;
  }
  cleanUp.defer(stop);
  return { exited, stop };
}

async function eventually(check) {
  for (const deadline = Date.now() + WAIT_MS; ; await sleep(500)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** A pod's probes come to an address of either family. */
async function checkProbes(port) {
  const loopback = Object.values(networkInterfaces()).flat();
  const hosts = loopback.some(({ address }) => address === "::1") ? ["127.0.0.1", "[::1]"] : ["127.0.0.1"];
  for (const host of hosts) {
    await eventually(async () => assert.equal((await fetch(`http://${host}:${port}/readyz`)).status, 200));
  }
}

if (process.getuid?.() !== 0) throw new Error("debootstrap and Buildah's chroot need root on Linux.");
removeProductionVariables();
await using cleanUp = new AsyncDisposableStack();
const scratch = cleanUp.use(fs.mkdtempDisposableSync(join(tmpdir(), "headrace-image-"))).path;

const baseImage = await ensureBaseImage(buildah, scratch);
const images = {
  headrace: await buildImage("headrace", baseImage),
  "headrace-publisher": await buildImage("headrace-publisher", baseImage, "--target", "publisher"),
};

const { redisUrl, s3Env, stop } = await startServers();
cleanUp.defer(stop);
Object.assign(process.env, s3Env);
const s3 = await s3Client(s3Env);
const Bucket = await createBucket(s3, { versioned: true });
const csv = [Object.keys(ROWS[0]), ...ROWS.map(Object.values)].map((cells) => `${cells.join(",")}\n`).join("");
await s3.putObject({ Bucket, Key: "raw/payments.csv", Body: csv });

const configFolder = join(scratch, "config");
const datasets = [{ contract: "payments.yaml", input: `s3://${Bucket}/raw` }];
const config = { output: `s3://${Bucket}/processed`, queue: { name: Bucket }, datasets };
fs.mkdirSync(configFolder);
fs.writeFileSync(join(configFolder, "payments.yaml"), YAML.stringify(CONTRACT));
fs.writeFileSync(join(configFolder, "headrace.yaml"), YAML.stringify(config));

// A chroot has no PID namespace, so tini is not PID 1 here, and would warn of that.
const options = { configFolder, env: { ...s3Env, REDIS_URL: redisUrl, TINI_SUBREAPER: "1" }, cleanUp };
const headrace = (image, args) => startContainer(image, [...images[image].Entrypoint, ...args], options);

const services = [];
for (const [image, { Cmd }] of Object.entries(images)) {
  const isConfined = 'test "$(id -u):$(id -g)" = 1000:1000 && test -z "$(find /app -writable)"';
  const shell = await startContainer(image, ["sh", "-c", isConfined], options);
  assert.equal(await shell.exited, 0, `${image} must run as user 1000, who cannot change its code.`);
  const port = await freePort();
  services.push(await headrace(image, [...Cmd, "--metrics-port", String(port)]));
  await checkProbes(port);
}
for (const command of ["doctor", "produce"]) assert.equal(await (await headrace("headrace", [command])).exited, 0);

const tables = { payments: `${config.output}/payments/tables/payments` };
await eventually(async () =>
  assert.deepEqual(await deltaQuery(tables, "SELECT id, region, amount FROM payments ORDER BY id"), ROWS),
);
assert.deepEqual(await Promise.all(services.map(({ stop }) => stop())), [0, 0], "SIGTERM must stop each cleanly.");
console.log(`Both images work, and delta-rs reads the table's ${ROWS.length} rows.`);
