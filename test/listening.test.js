import { once } from "node:events";
import { createServer } from "node:net";
import { constants, networkInterfaces } from "node:os";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { serveMetrics } from "#telemetry/metrics";
import { serveConsole } from "../apps/console/src/index.ts";
import { serveWebhook } from "../apps/producer/src/events/webhook.ts";
import { freePort } from "../infra/servers/launch.js";

const emit = () => {};
const HAS_IPV6 = Object.values(networkInterfaces())
  .flat()
  .some(({ address }) => address === "::1");

/** Each starts a server, and gives the status with which it answers `/healthz`. */
const SERVERS = {
  async "the metrics server"(address) {
    await serveMetrics({ ...address, role: "monitor", datasets: [] }, emit);
    return 200;
  },
  async "the console"(address) {
    const { signal } = new AbortController();
    const { close } = await serveConsole({ ...address, ops: { datasets: [], queues: null }, signal, emit });
    onTestFinished(close);
    return 200;
  },
  async "the events webhook"(address) {
    onTestFinished(await serveWebhook({ ...address, token: crypto.randomUUID() }, undefined, { emit }));
    return 401;
  },
};

/** Makes Node's sockets fail as they do on a kernel that has no IPv6. */
async function disableIPv6() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const socketMethods = Object.getPrototypeOf(server._handle);
  const bind = vi.spyOn(socketMethods, "bind6").mockReturnValue(-constants.errno.EAFNOSUPPORT);
  onTestFinished(() => bind.mockRestore());
  server.close();
}

const probe = async (host, port) => (await fetch(`http://${host}:${port}/healthz`)).status;

describe.each(Object.entries(SERVERS))("%s, given the address ::", (_, serve) => {
  test.runIf(HAS_IPV6)("answers over IPv4 and IPv6", async () => {
    const port = await freePort();
    const status = await serve({ host: "::", port });
    expect([await probe("127.0.0.1", port), await probe("[::1]", port)]).toEqual([status, status]);
  });

  test("answers over IPv4 on a kernel without IPv6", async () => {
    await disableIPv6();
    const port = await freePort();
    const status = await serve({ host: "::", port });
    expect(await probe("127.0.0.1", port)).toBe(status);
    await expect(probe("[::1]", port)).rejects.toThrow("fetch failed");
  });
});
