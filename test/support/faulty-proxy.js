// An HTTP proxy on loopback between Headrace and MinIO, which records every request and injects faults into chosen
// ones. It does not depend on the test runner. It forwards headers unchanged, including `Host`, so signatures stay
// valid.
import { once } from "node:events";
import { Agent, createServer, request as send } from "node:http";
import { buffer } from "node:stream/consumers";

/**
 * A fault is a function that handles one request in the proxy's place. Its argument, the exchange, has:
 * - `request`, as it is recorded in the proxy's `requests`;
 * - `forward()`, which applies the request to the real server and resolves to that server's reply;
 * - `reply(reply)`, which sends a whole reply to the client;
 * - `start(reply, bytes)`, which sends the headers and the first bytes of a reply, and resolves to the socket;
 * - `reset()`, which resets the client's connection.
 */
export const faults = {
  none: async ({ forward, reply }) => reply(await forward()),

  /** Replies with an error in S3's XML format. The request is not applied. */
  error:
    (status, code, headers = {}) =>
    ({ reply }) =>
      reply({ status, headers, body: `<Error><Code>${code}</Code><Message>${code}</Message></Error>` }),

  /** Resets the connection. The request is not applied. */
  reset: ({ reset }) => reset(),

  /** Never replies. The request is not applied. */
  hang: () => {},

  /** Holds requests until `count` of them have arrived, and then forwards them all, so that they certainly overlap. */
  barrier(count) {
    const allArrived = Promise.withResolvers();
    let arrived = 0;
    return async (exchange) => {
      if (++arrived === count) allArrived.resolve();
      await allArrived.promise;
      await faults.none(exchange);
    };
  },

  /** Applies the request, and then resets the connection without replying. */
  loseReply: async ({ forward, reset }) => {
    await forward();
    reset();
  },

  /** Resets the connection at once, applies the request when `wait()` resolves, and then calls `onApplied`. */
  applyLate:
    (wait, onApplied) =>
    async ({ forward, reset }) => {
      reset();
      await wait();
      await forward();
      onApplied?.();
    },

  /** Closes the connection after this many bytes of the reply's body. */
  cutBody:
    (bytes) =>
    async ({ forward, start }) =>
      (await start(await forward(), bytes)).end(),

  /** Sends this many bytes of the reply's body, and then leaves the connection open and idle. */
  stallBody:
    (bytes) =>
    async ({ forward, start }) =>
      start(await forward(), bytes),
};

/**
 * Resolves to a proxy for the endpoint `target`:
 * - `url` is its own endpoint, and `requests` holds `{ method, path, query, headers }` for each request so far;
 * - `inject(fault, { when, times })` applies a fault to the next `times` requests that match `when(request)`;
 * - `heal()` removes all faults, `openReplies()` counts the unfinished replies, and `close()` stops the proxy.
 *
 * `answer(request, forward)` plays the server, behind any fault. It may give a reply of its own instead of forwarding.
 */
export async function startFaultyProxy(target, answer = (_, forward) => forward()) {
  const agent = new Agent({ keepAlive: false });
  const requests = [];
  const unfinished = new Set();
  let rules = [];

  async function handle(incoming, outgoing) {
    unfinished.add(outgoing.once("close", () => unfinished.delete(outgoing)));
    const { method, headers, url } = incoming;
    const [path, query] = url.split("?");
    const request = { method, path: decodeURIComponent(path), query: new URLSearchParams(query), headers };
    const body = await buffer(incoming);
    requests.push(request);

    const rule = rules.find(({ when, times }) => times > 0 && when(request));
    if (rule) rule.times--;
    const forward = () =>
      new Promise((resolve, reject) => {
        const onReply = (reply) =>
          void buffer(reply).then(
            (bytes) => resolve({ status: reply.statusCode, headers: endToEndHeaders(reply.headers), body: bytes }),
            reject,
          );
        send(target, { method, path: url, headers: endToEndHeaders(headers), agent }, onReply)
          .on("error", reject)
          .end(body);
      });
    await (rule?.fault ?? faults.none)({
      request,
      forward: () => answer(request, forward),
      reply: (reply) => outgoing.writeHead(reply.status, reply.headers).end(reply.body),
      start: (reply, bytes) =>
        new Promise((resolve) => {
          // If the client has gone, a write may never call back.
          if (incoming.socket.destroyed) resolve(incoming.socket);
          incoming.socket.once("close", () => resolve(incoming.socket));
          outgoing.writeHead(reply.status, reply.headers).flushHeaders();
          outgoing.write(reply.body.subarray(0, bytes), () => resolve(incoming.socket));
        }),
      reset: () => incoming.socket.resetAndDestroy(),
    });
  }

  const server = createServer((incoming, outgoing) => void handle(incoming, outgoing).catch(() => outgoing.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    inject: (fault, { when = () => true, times = 1 } = {}) => void rules.push({ fault, when, times }),
    heal: () => void (rules = []),
    openReplies: () => unfinished.size,
    async close() {
      server.close().closeAllConnections();
      agent.destroy();
      await once(server, "close");
    },
  };
}

function endToEndHeaders(headers) {
  const hopByHop = ["connection", "keep-alive", "transfer-encoding", "expect"];
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !hopByHop.includes(name)));
}
