// A loopback server that plays Slack or a webhook.
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** The last part of every receiver's URL, which must appear nowhere else. */
export const URL_TOKEN = "t0ken-in-the-url";

/**
 * `requests` has every request, and `accepted` the parsed bodies of those that got a 200. Set `answer` to a status, to
 * `[status, headers]`, or to null for no answer. `received(count)` waits for that many requests in all.
 */
export async function startReceiver(answer = 200) {
  const events = new EventEmitter();
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const [status, headers] = [receiver.answer].flat();
      receiver.requests.push({ url: request.url, headers: request.headers, body });
      if (status === 200) receiver.accepted.push(JSON.parse(body));
      if (status) response.writeHead(status, headers).end(request.url);
      events.emit("request");
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const receiver = {
    url: `http://127.0.0.1:${server.address().port}/${URL_TOKEN}`,
    answer,
    requests: [],
    accepted: [],
    async received(count) {
      while (receiver.requests.length < count) await once(events, "request");
    },
  };
  return receiver;
}
