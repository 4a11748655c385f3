import { execFileSync } from "node:child_process";
import fs from "node:fs";
import tls from "node:tls";
import { expect, onTestFinished, test, vi } from "vitest";
import { checkRedis } from "#queue";
import { workspace } from "../../../test/support/headrace.js";
import { connectRedis, describeWithServers, freePort } from "../../../test/support/servers.js";
import { redisWith, startRedisProxy } from "./redis-servers.js";
import { enqueue, jobData, LOADED, openQueues, settingsFor, startWorker } from "./support.js";

const POLLING = { timeout: 100_000 };

const outages = (events) => events.map(({ event }) => event).filter((event) => event.startsWith("redis_"));
const portOf = async ({ redis }) => Number(/tcp_port:(\d+)/.exec(await redis.info("server"))[1]);

/** Gives a script's error the form that it has before Redis 7. */
const asRedis6 = (reply) =>
  reply.replaceAll(
    /-(READONLY [^\r]*?) script: (\w+)[^\r]*/g,
    "-ERR Error running script (call to f_$2): @user_script:1: @user_script: 1: -$1",
  );

/** The periodic check of the server's role runs only when the test advances the clock. */
async function setUpManagedRedis() {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const [first, second] = await Promise.all([redisWith(), redisWith()]);
  const proxy = await startRedisProxy(first.port, asRedis6);
  const demote = () => connectRedis(first.url).replicaof("127.0.0.1", second.port);
  return { settings: settingsFor({ url: proxy.url }), proxy, second, demote };
}

describeWithServers("after a failover behind one address", () => {
  test("a script that Redis 6 refuses is sent again to the new primary", async () => {
    const { settings, proxy, second, demote } = await setUpManagedRedis();
    const [producer, publisher] = await Promise.all([openQueues(settings), openQueues(settings)]);
    await Promise.all([producer.depth(), publisher.publishRequests.queue.count()]);
    proxy.target = second.port;
    await demote();

    await producer.addJobs([{ data: jobData("a"), turn: 1 }]);
    await publisher.publishRequests.add("tickets");
    expect(await Promise.all([producer, publisher].map(portOf))).toEqual([second.port, second.port]);
    expect([await producer.depth(), await publisher.publishRequests.queue.count()]).toEqual([1, 1]);
  });

  test("a worker and a reader stay disconnected until the address leads to a primary", async () => {
    const { settings, proxy, second, demote } = await setUpManagedRedis();
    const handled = Promise.withResolvers();
    const worker = await startWorker(settings, async ({ job }) => (handled.resolve(job.id), LOADED));
    const readerEvents = [];
    const reader = await openQueues(settings, (event) => readerEvents.push(event));
    await reader.depth();
    const allOutages = () => [worker.events, readerEvents].map(outages);

    await demote();
    vi.advanceTimersByTime(5000);
    await expect.poll(allOutages, POLLING).toEqual([["redis_lost"], ["redis_lost"]]);
    const connectionsAfterRetries = proxy.connections + 9;
    await vi.waitUntil(() => proxy.connections >= connectionsAfterRetries, { ...POLLING, interval: 20 });
    expect(allOutages()).toEqual([["redis_lost"], ["redis_lost"]]);

    proxy.target = second.port;
    await enqueue(reader, ["a"]);
    expect(await handled.promise).toBe("a");
    expect(allOutages()).toEqual(Array(2).fill(["redis_lost", "redis_restored"]));
  });
});

/** Makes a certificate that this process trusts. Gives a function that starts a server which also listens with TLS. */
function setUpTls() {
  const { folder } = workspace();
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -keyout key -out cert";
  const names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
  execFileSync("openssl", [...request.split(" "), ...names], { cwd: folder, stdio: "ignore" });
  const trusted = tls.getCACertificates();
  tls.setDefaultCACertificates([fs.readFileSync(`${folder}/cert`, "utf8")]);
  onTestFinished(() => tls.setDefaultCACertificates(trusted));

  const files = [`tls-key-file ${folder}/key`, `tls-cert-file ${folder}/cert`, `tls-ca-cert-file ${folder}/cert`];
  return async (lines, options) => {
    const tlsPort = await freePort();
    const tlsLines = [...files, `tls-port ${tlsPort}`, "tls-replication yes", "tls-auth-clients no"];
    return { ...(await redisWith([...tlsLines, ...lines], options)), tlsPort };
  };
}

describeWithServers("with Sentinel", () => {
  test("a worker and a producer follow a failover, over TLS and with two passwords", async () => {
    const startServer = setUpTls();
    const common = ["requirepass data-secret", "masterauth data-secret", "repl-diskless-sync-delay 0"];
    const primary = await startServer(common);
    const replica = await startServer([...common, `replicaof 127.0.0.1 ${primary.tlsPort}`]);
    const adminOf = ({ url }, password) => connectRedis(url.replace("//", `//:${encodeURIComponent(password)}@`));
    const replicaAdmin = adminOf(replica, "data-secret");
    await expect.poll(() => replicaAdmin.info("replication"), POLLING).toContain("master_link_status:up");
    const watch = [`sentinel monitor Feeds 127.0.0.1 ${primary.tlsPort} 1`, "sentinel auth-pass Feeds data-secret"];
    const sentinel = await startServer([...watch, "requirepass p@ss/word"], { isSentinel: true });

    // The first Sentinel is down.
    const sentinels = [1, sentinel.tlsPort].map((port) => `rediss://:p%40ss%2Fword@127.0.0.1:${port}`);
    const settings = settingsFor({ url: "rediss://:data-secret@Feeds/2", sentinels });
    const handled = [];
    const worker = await startWorker(settings, async ({ job }) => (handled.push(job.id), LOADED));
    const producer = await openQueues(settings);
    await enqueue(producer, ["before"]);
    await expect.poll(() => handled, POLLING).toEqual(["before"]);

    // The Sentinel refuses until it has heard from the replica.
    const sentinelAdmin = adminOf(sentinel, "p@ss/word");
    await expect.poll(() => sentinelAdmin.call("sentinel", "failover", "Feeds"), POLLING).toBe("OK");
    const peers = () =>
      [worker.queues, producer].map(({ redis }) => redis.status === "ready" && redis.stream.remotePort);
    await expect.poll(peers, POLLING).toEqual([replica.tlsPort, replica.tlsPort]);
    await primary.kill();
    await enqueue(producer, ["after"]);
    await expect.poll(() => handled, POLLING).toContain("after");
    expect(outages(worker.events)).toEqual(["redis_lost", "redis_restored"]);
    expect(await replicaAdmin.info("keyspace")).toMatch(/^# Keyspace\s+db2:\S+\s*$/);
  });

  test("a wrong name, password or address is named, and no password is shown", async () => {
    const primary = await redisWith();
    const lines = [`sentinel monitor feeds 127.0.0.1 ${primary.port} 1`, "requirepass hunter2"];
    const { port } = await redisWith(lines, { isSentinel: true });
    const check = (name, password, ...ports) => {
      const sentinels = ports.map((port) => `redis://:${password}@127.0.0.1:${port}`);
      return checkRedis(settingsFor({ url: `redis://${name}`, sentinels })).catch(({ message }) => message);
    };
    const messages = [
      await check("feeds", "hunter2", 1, port),
      await check("other", "hunter2", port, 1),
      await check("feeds", "hunter3", port, 1),
      await check("feeds", "hunter2", 1),
    ];
    expect(messages).toEqual([
      "redis://feeds",
      expect.stringContaining(`127.0.0.1:${port} knows no primary named other.`),
      expect.stringContaining(`127.0.0.1:${port} refused the login.`),
      expect.stringMatching(/127.0.0.1:1 \(ECONNREFUSED\).* queue.sentinels/),
    ]);
    expect(messages.join()).not.toContain("hunter");
  });
});
