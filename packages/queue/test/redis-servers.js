// Redis servers with a configuration of their own, and a proxy to put before them. Each ends with its test.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { launchRedisWith } from "../../../infra/servers/launch.js";

export async function redisWith(lines = [], options = {}) {
  const server = await launchRedisWith(lines, options);
  onTestFinished(server.stop);
  return { ...server, url: `redis://127.0.0.1:${server.port}` };
}

/**
 * Plays a managed service's address: new connections go to the port in `target`, and those that are open stay where
 * they are. `editReply` may change what the server sends. `connections` counts those that were opened.
 */
export async function startRedisProxy(target, editReply = (text) => text) {
  const proxy = { target, connections: 0 };
  const server = createServer((client) => {
    proxy.connections++;
    const upstream = connect(proxy.target, "127.0.0.1").setEncoding("latin1");
    client.on("error", () => upstream.destroy()).pipe(upstream);
    upstream.on("data", (text) => client.write(editReply(text), "latin1"));
    upstream.on("error", () => {}).on("close", () => client.end());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return Object.assign(proxy, { url: `redis://127.0.0.1:${server.address().port}` });
}
