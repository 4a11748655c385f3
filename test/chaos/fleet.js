// The fleet of a chaos run: three workers, a producer and two publishers on a private Redis. Each reaches S3 through its
// own proxy.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { Redis } from "ioredis";
import { startRedis } from "../../infra/servers/index.js";
import { freePort } from "../../infra/servers/launch.js";
import { faults as proxyFaults, startFaultyProxy } from "../support/faulty-proxy.js";
import { isStep, slowDown } from "./faults.js";
import { BIN, SupervisedProcess } from "./supervised-process.js";
import { CONTRACT } from "./vendor.js";

const LOCK_MS = 1000;
const WORKER = ["work", "--concurrency", "2", "--grace", "20ms"];
const PRODUCER = ["produce", "--every", "1s", "--log-level", "debug"];
const PUBLISHER = ["publish", "--every", "2s", "--log-level", "debug"];

export class Fleet {
  /** How often each event was logged. `source_settled` is counted under its status, or its code if it failed. */
  events = {};
  /** Messages about anything that went wrong and that the injected faults do not explain. */
  unexpectedErrors = [];
  /** The tables have everything that was loaded before this time, if the publishers are to be believed. */
  publishedUpTo = 0;
  #processes = [];
  #proxies = [];
  #armedFaults = new Set();
  #options;

  async start({ folder, Bucket, s3Env }) {
    this.redisServer = await startRedis();
    this.redis = new Redis(this.redisServer.url, { maxRetriesPerRequest: null, retryStrategy: () => 50 });
    this.redis.on("error", () => {});
    const s3Url = (prefix) => `s3://${Bucket}/${prefix}`;
    const config = {
      output: s3Url("lake"),
      queue: { url: this.redisServer.url, lock: `${LOCK_MS}ms`, backoff: "100ms" },
      datasets: [{ contract: "orders.yaml", input: s3Url("raw"), archive: { to: s3Url("archive") } }],
    };
    writeFileSync(`${folder}/orders.yaml`, JSON.stringify(CONTRACT));
    writeFileSync(`${folder}/headrace.yaml`, JSON.stringify(config));
    mkdirSync((this.scratch = `${folder}/scratch`));
    this.#options = { cwd: folder, env: { ...s3Env, TMPDIR: this.scratch } };

    const port = await freePort();
    this.webhook = { url: `http://127.0.0.1:${port}/events`, token: randomUUID() };
    for (const args of [WORKER, WORKER, WORKER, PUBLISHER, PUBLISHER, [...PRODUCER, "--listen", `${port}`]]) {
      const proxy = await startFaultyProxy(s3Env.AWS_ENDPOINT_URL_S3);
      const env = { ...this.#options.env, AWS_ENDPOINT_URL_S3: proxy.url, HEADRACE_EVENTS_TOKEN: this.webhook.token };
      const hooks = {
        onLog: (log) => this.#countLogLine(log),
        onCrash: (message) => this.unexpectedErrors.push(message),
      };
      const supervised = new SupervisedProcess(args, { cwd: folder, env, stdio: ["ignore", "ignore", "pipe"] }, hooks);
      proxy.inject((exchange) => this.#relay(supervised, exchange), { times: Infinity });
      this.#proxies.push(proxy);
      this.#processes.push(supervised);
    }
  }

  /** Waits until a matching request triggers the fault. Resolves to `{ finished }`, a promise of the fault's end. */
  arm(fault) {
    return new Promise((onTriggered) => this.#armedFaults.add({ ...fault, onTriggered }));
  }

  /** Runs a command with direct access to MinIO, and resolves to its JSON lines. */
  async headrace(...args) {
    const { stdout } = await promisify(execFile)(process.execPath, [BIN, ...args, "--json"], this.#options);
    return stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  }

  async stopProcesses(options) {
    await Promise.all(this.#processes.splice(0).map((supervised) => supervised.stop(options)));
  }

  async close() {
    await this.stopProcesses({ gracefully: false });
    this.redis?.disconnect();
    await Promise.all([this.redisServer?.stop(), ...this.#proxies.map((proxy) => proxy.close())]);
  }

  #relay(supervised, exchange) {
    if (performance.now() < supervised.throttledUntil) return slowDown(exchange);
    const fault =
      supervised.isReady &&
      this.#armedFaults.values().find(({ step }) => isStep(step, supervised.role, exchange.request));
    if (!fault) return proxyFaults.none(exchange);
    this.#armedFaults.delete(fault);
    const finished = fault.inject(exchange, {
      sender: supervised,
      random: fault.random,
      lockMs: LOCK_MS,
      redis: this.redis,
      redisServer: this.redisServer,
    });
    // MinIO may reset the connection when it refuses a write. That is just one more fault, so it is not reported.
    fault.onTriggered({ finished: finished.catch(() => {}) });
    return finished;
  }

  #countLogLine({ event, status, kind, code, message, time, ms }) {
    const name = event !== "source_settled" ? event : status === "failed" ? code : status;
    this.events[name] = (this.events[name] ?? 0) + 1;
    if (event === "dataset_published") this.publishedUpTo = Math.max(this.publishedUpTo, Date.parse(time) - ms);
    if (["publish_failed", "compaction_failed"].includes(event) && code !== "store_transient")
      this.unexpectedErrors.push(`${event} with ${code}: ${message}`);
    const isExpected = kind === "infrastructure" && ["store_transient", "archive_failed"].includes(code);
    if (status === "failed" && !isExpected) this.unexpectedErrors.push(`A job failed with ${code}: ${message}`);
  }
}
