import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout } from "node:timers/promises";
import { containerServer, hasDockerEngine } from "./compose.js";
import { REDIS_PACKAGE } from "./install.js";
import { processServer } from "./programs.js";

const READY_WITHIN_MS = 120_000;

const HEALTH_CHECKS = {
  async redis(port, signal) {
    const socket = connect({ host: "127.0.0.1", port });
    try {
      socket.write("PING\r\n");
      return /^(\+PONG|-NOAUTH)/.test(String(await once(socket, "data", { signal })));
    } finally {
      socket.destroy();
    }
  },
  minio: async (port, signal) => (await fetch(`http://127.0.0.1:${port}/minio/health/cluster`, { signal })).ok,
};

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/**
 * Starts "redis" or "minio" on a free loopback port, in a container if Docker is running and otherwise as a child
 * process. `kill` simulates a crash, `start` restarts the server on the same port, and `stop` removes it with its data.
 */
export async function launchServer(name) {
  if (!REDIS_PACKAGE && (await hasDockerEngine())) {
    try {
      return await launchWith(containerServer, name);
    } catch (error) {
      console.error(`Compose could not start ${name}, so it runs as a child process. ${error.message}`);
    }
  }
  return launchWith(processServer, name);
}

/** Starts a MinIO with more variables. It is always a child process, so that its webhooks can reach this machine. */
export function launchMinioWith(env) {
  return launchWith(processServer, "minio", { env });
}

/** Starts a Redis or a Sentinel with these lines of configuration. It is a child process, so that it can reach others. */
export function launchRedisWith(lines, { isSentinel = false, port } = {}) {
  return launchWith(processServer, "redis", { lines, isSentinel, ...(port && { port }) });
}

async function launchWith(createController, name, options) {
  const settings = { port: await freePort(), user: "headrace-test", password: randomUUID(), ...options };
  const server = createController(name, settings);

  async function start() {
    let failure;
    await server.start((error) => (failure ??= error));
    const deadline = Date.now() + READY_WITHIN_MS;
    while (!(await HEALTH_CHECKS[name](settings.port, AbortSignal.timeout(2000)).catch(() => false))) {
      if (failure) throw failure;
      if (Date.now() > deadline) throw new Error(`${name} did not answer within ${READY_WITHIN_MS / 1000} seconds.`);
      await setTimeout(50);
    }
  }

  try {
    await start();
  } catch (error) {
    await server.remove();
    throw error;
  }
  return { ...settings, start, kill: () => server.kill(), stop: () => server.remove() };
}
