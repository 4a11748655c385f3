import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { describeWithServers, privateRedis } from "../../../test/support/servers.js";
import { enqueue, jobData, openQueues, settingsFor } from "./support.js";

const open = (url) => openQueues(settingsFor({ url, name: "feeds" }));

describeWithServers("connecting", () => {
  test("to a closed port fails at once, and names the address without its password", async () => {
    await expect(open("redis://:hunter2@127.0.0.1:1")).rejects.toThrow(
      "Cannot reach Redis at redis://127.0.0.1:1 (ECONNREFUSED).",
    );
  });

  test("to a server that never answers has a deadline", async () => {
    const silent = createServer((socket) => socket.resume());
    await once(silent.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void silent.close());
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    silent.once("connection", () => vi.advanceTimersByTime(5000));
    await expect(open(`redis://127.0.0.1:${silent.address().port}`)).rejects.toThrow("no answer in 5 s");
  });

  test("takes a password from the URL, and says when it is missing or wrong", async () => {
    const { url } = await privateRedis();
    await (await open(url)).redis.config("SET", "requirepass", "p@ss/word");
    const withPassword = (password) => url.replace("//", `//:${encodeURIComponent(password)}@`);
    await expect(open(url)).rejects.toThrow("refused the login");
    await expect(open(withPassword("hunter2"))).rejects.toThrow(/^(?!.*hunter2).*refused the login/);
    expect(await (await open(withPassword("p@ss/word"))).depth()).toBe(0);
  });

  test("to a database that is not there is refused, and never falls back to the first", async () => {
    const { url } = await privateRedis();
    await expect(open(`${url}/99`)).rejects.toThrow("DB index is out of range");
  });

  test("to a Redis that evicts keys is refused", async () => {
    const { url } = await privateRedis();
    await (await open(url)).redis.config("SET", "maxmemory-policy", "allkeys-lru");
    await expect(open(url)).rejects.toThrow("its maxmemory-policy is allkeys-lru. Set it to noeviction.");
  });

  test("is refused if the autoscaler watches another database or queue", async () => {
    const { url } = await privateRedis();
    const autoscaler = { database: 2, key: "{feeds}:feeds:prioritized" };
    const openScaled = (path, name) => openQueues(settingsFor({ url: url + path, name, autoscaler }));
    await expect(openScaled("", "feeds")).rejects.toThrow(/in database 2, but .* in database 0/);
    await expect(openScaled("?db=3", "feeds")).rejects.toThrow(/in database 2, but .* in database 3/);
    await expect(openScaled("/2", "other")).rejects.toThrow("the jobs are under {other}:other:");
    expect(await (await openScaled("/2", "feeds")).depth()).toBe(0);
  });

  test("gives every key of both queues one hash tag", async () => {
    const queues = await open((await privateRedis()).url);
    await enqueue(queues, ["a"]);
    await queues.addDeadLetter({ ...jobData("b"), code: "bad_header" });
    const keys = await queues.redis.keys("*");
    expect(keys).toEqual(expect.arrayContaining(["{feeds}:feeds:prioritized", "{feeds}:feeds-dead:wait"]));
    expect(keys.filter((key) => !key.startsWith("{feeds}:"))).toEqual([]);
  });
});
