import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { open } from "#library";
import { workspace } from "../../../test/support/headrace.js";
import {
  describeWithServers,
  freshBucket,
  freshQueueName,
  redisUrl,
  startS3Proxy,
} from "../../../test/support/servers.js";
import { heldTicketsCsv, ticketsProject } from "../../../test/support/tickets.js";

const PATIENCE = { timeout: 20_000 };

/** Returns a function that lists the sockets which this thread has opened since, and has not closed. */
function watchSockets() {
  const sockets = [];
  const add = ({ socket }) => sockets.push(socket);
  subscribe("net.client.socket", add);
  onTestFinished(() => unsubscribe("net.client.socket", add));
  return () => sockets.filter(({ destroyed }) => !destroyed);
}

function configWith(keys) {
  const { folder } = workspace({ ...ticketsProject(), "in/a.csv": heldTicketsCsv([1]) });
  const datasets = [{ contract: `${folder}/tickets.yaml`, input: `${folder}/in`, publish: false }];
  return { output: `${folder}/out`, datasets, ...keys };
}

describeWithServers("the library", () => {
  test("replays onto the queue, and has no socket left once it is closed", async () => {
    const output = `s3://${await freshBucket()}/lake`;
    const openSockets = watchSockets();
    const library = await open(configWith({ output, queue: { url: redisUrl, name: freshQueueName() } }));
    await expect(library.run()).rejects.toMatchObject({ code: "incomplete" });
    expect(await library.replay({ all: true })).toMatchObject({ queued: true, replayed: { length: 1 }, files: [] });
    expect(await library.status()).toMatchObject([{ queued: 1 }]);
    expect(openSockets()).not.toEqual([]);
    await library.close();
    await expect.poll(openSockets, PATIENCE).toEqual([]);
  });

  test("stops waiting for S3 when it is aborted", async () => {
    const proxy = await startS3Proxy();
    const output = { url: `s3://${await freshBucket()}/lake`, endpoint: proxy.url };
    const library = await open(configWith({ output }), { queue: false });
    for (const method of ["run", "status", "deadLetters", "replay"]) {
      const stop = new AbortController();
      // The start-up checks pass, and the first request for the index is never answered.
      proxy.inject(() => stop.abort(method), { when: ({ path, query }) => /index/.test(path + query) });
      const calling = library[method]({ signal: stop.signal, ...(method === "replay" && { all: true }) });
      await expect(calling).rejects.toBe(method);
      await expect.poll(proxy.openReplies, PATIENCE).toBe(0);
    }
  });

  test("drops a Redis that does not answer when it is closed", async () => {
    const server = createServer((socket) => onTestFinished(() => socket.destroy())).listen(0, "127.0.0.1");
    onTestFinished(() => server.close());
    await once(server, "listening");
    const openSockets = watchSockets();
    const library = await open(configWith({ queue: { url: `redis://127.0.0.1:${server.address().port}` } }));
    const calling = library.status().catch(({ code }) => code);
    await once(server, "connection");
    await library.close();
    expect(await calling).toBe("closed");
    await expect.poll(openSockets, PATIENCE).toEqual([]);
  });
});
