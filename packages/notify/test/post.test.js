import { expect, test } from "vitest";
import { startReceiver } from "../../../test/support/receiver.js";
import { createNotification } from "../src/notification.ts";
import { post, sign } from "../src/post.ts";

const KEY = Buffer.from("MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "base64");
const TEST = createNotification(null, { type: "test", data: { receiver: "März" } });
const postTo = ({ url }, options = {}) => post({ kind: "webhook", url: new URL(url), key: KEY }, TEST, options);

test("a signature matches the example of Standard Webhooks", () => {
  expect(sign(KEY, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, '{"test": 2432232314}')).toBe(
    "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
  );
});

test("a webhook is signed as it was sent, and takes credentials from its URL", async () => {
  const receiver = await startReceiver(204);
  expect(await postTo({ url: receiver.url.replace("//", "//ann:p%40ss@") })).toBeUndefined();
  const [{ headers, body }] = receiver.requests;
  expect(JSON.parse(body)).toEqual(TEST);
  expect(headers).toMatchObject({
    authorization: `Basic ${btoa("ann:p@ss")}`,
    "content-length": String(Buffer.byteLength(body)),
    "webhook-id": TEST.id,
    "webhook-signature": sign(KEY, TEST.id, headers["webhook-timestamp"], body),
  });
});

test("a failure says what happened, without the URL or the answer's body", async () => {
  const [receiver, elsewhere] = [await startReceiver(), await startReceiver()];
  const failureOn = (answer, options) => postTo(Object.assign(receiver, { answer }), options);
  expect(await failureOn(404)).toEqual({ message: "It answered 404 Not Found." });
  expect(await failureOn([307, { location: elsewhere.url }])).toEqual({
    message: "It answered 307 Temporary Redirect, and redirects are not followed.",
  });
  expect(elsewhere.requests).toEqual([]);
  expect(await failureOn([429, { "retry-after": "7" }])).toMatchObject({ retryAfterMs: 7000 });
  expect(await failureOn([503, { "retry-after": "Fri, 31 Dec 9999 00:00:00 GMT" }])).toMatchObject({
    retryAfterMs: 3_600_000,
  });
  expect(await failureOn(null, { timeoutMs: 1 })).toEqual({ message: "It did not answer in time." });
  expect(await postTo({ url: receiver.url.replace("http:", "https:") })).toEqual({
    message: expect.stringMatching(/^It could not be reached \(\w+\)\.$/),
  });
});

test("in Slack a file's name is plain text, and no block is too long", async () => {
  const receiver = await startReceiver();
  const keys = ["<!channel> *a* <https://example.com|b> :x:\n@here.csv", ...Array(19).fill("&".repeat(1024))];
  const dead_letters = keys.map((key) => ({ id: "id", key, code: "bad_header" }));
  const data = { count: 1000, open: 1000, by_code: { bad_header: 1000 }, dead_letters };
  await post(
    { kind: "slack", url: new URL(receiver.url) },
    createNotification("shop", { type: "dead_letter", data }),
    {},
  );
  const [{ blocks, ...message }] = receiver.accepted;
  expect(message).toEqual({
    text: "shop has 1,000 new dead letters: 1,000 bad_header.",
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
  });
  const texts = blocks.flatMap(({ text, elements }) => text ?? elements);
  expect(texts.filter(({ type, emoji, text }) => type !== "plain_text" || emoji || text.length > 3000)).toEqual([]);
  expect(texts[1].text).toBe("&lt;!channel&gt; *a* &lt;https://example.com|b&gt; :x:\\n@here.csv: bad_header");
  expect(texts.at(-2).text).toBe("And 990 more.");
});
