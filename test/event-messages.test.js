import { expect, test } from "vitest";
import { Bursts } from "../apps/producer/src/events/bursts.ts";
import { parseMessage } from "../apps/producer/src/events/messages.ts";
import { s3Message } from "./support/events.js";

const viaSns = (Message) => JSON.stringify({ Type: "Notification", Message });
const viaEventBridge = (key, type = "Object Created") =>
  JSON.stringify({ source: "aws.s3", "detail-type": type, detail: { bucket: { name: "b" }, object: { key } } });
const PUT = s3Message("b", ["in/a b+é%.csv"]);

test.each([
  ["S3's event", PUT, [["s3://b/in/a b+é%.csv"]]],
  ["MinIO's delete", s3Message("b", ["a"], "s3:ObjectRemoved:Delete"), [["s3://b/a"]]],
  ["SNS's wrapper", viaSns(PUT), [["s3://b/in/a b+é%.csv"]]],
  ["EventBridge's key in both spellings", viaEventBridge("a+b"), [["s3://b/a+b", "s3://b/a b"]]],
  ["EventBridge through SNS", viaSns(viaEventBridge("100%", "Object Deleted")), [["s3://b/100%"]]],
  ["S3's test", '{"Service":"Amazon S3","Event":"s3:TestEvent"}', [[]]],
  ["a read", s3Message("b", ["a"], "s3:ObjectAccessed:Get"), [[]]],
  ["a new tag", viaEventBridge("a", "Object Tags Added"), [[]]],
  ["a bad record beside a good one", s3Message("b", ["a"]).replace("[", "[7,"), ["malformed", ["s3://b/a"]]],
  ["keys that cannot exist", s3Message("b", ["", "é".repeat(513)]), ["malformed", "malformed"]],
  ["a broken escape", PUT.replace("%C3", "%FF"), ["malformed"]],
  ["half a character", viaEventBridge("\ud800"), ["malformed"]],
  ["a bucket that hides a prefix", s3Message("b/in", ["a"]), ["malformed"]],
])("%s is read", (_, text, events) => {
  expect(parseMessage(text)).toEqual(events);
});

test.each(["", "{", "null", "[]", '{"Records":1}', viaSns("hello"), viaSns(viaSns(PUT))])("%j is no event", (text) => {
  expect(parseMessage(text)).toBeUndefined();
});

test("keys that come during a burst form the next one, up to a limit", async () => {
  const [started, finished] = [Promise.withResolvers(), Promise.withResolvers()];
  const produced = [];
  function produce(keys) {
    produced.push([...keys]);
    started.resolve();
    return finished.promise;
  }
  const bursts = new Bursts({ produce, signal: new AbortController().signal });
  const results = [bursts.add("a"), bursts.add("b")];
  await started.promise;
  results.push(bursts.add("a"), bursts.add("c"), bursts.add("c"));
  while (bursts.isAccepting) results.push(bursts.add(`${results.length}`));
  expect(results.length).toBeGreaterThan(99_000);

  finished.resolve();
  expect(new Set(await Promise.all(new Set(results)))).toEqual(new Set([true]));
  expect([produced[0], produced[1].slice(0, 2), produced.length]).toEqual([["a", "b"], ["a", "c"], 101]);
  expect(bursts.isAccepting).toBe(true);
});
