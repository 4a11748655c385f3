import { expect, test } from "vitest";
import { deliveriesSuite, writersSuite } from "./deliveries-suite.js";
import { faults } from "./support/faulty-proxy.js";
import { csv, folderDriver, openFeeds, resultOf } from "./support/feeds.js";
import { bucketFleetDriver, folderFleetDriver } from "./support/fleet-driver.js";
import { start } from "./support/headrace.js";
import { describeWithServers, freshBucket, s3, startS3Proxy } from "./support/servers.js";
import { sampleOf } from "./support/thorough.js";

describeWithServers("with two workers on a versioned bucket", () => {
  // The chaos test sends such a fleet its files in every run.
  sampleOf(() => deliveriesSuite(bucketFleetDriver), []);
});

describeWithServers("with two workers on folders", () => {
  writersSuite(folderFleetDriver);

  test("a job is judged by the newest revision when it starts", async () => {
    const withFormat = (format) => ({ columns: { day: { type: "date", format } } });
    const feeds = await openFeeds(folderFleetDriver, { sales: withFormat("MM/dd/yyyy") });
    await feeds.deliver({ "sales/a.csv": "id,amount,day\na,1,03/04/2026\n" });
    await feeds.json("produce");
    feeds.revise({ sales: withFormat("dd/MM/yyyy") });
    await feeds.json("produce");
    await feeds.load();
    expect(await feeds.json("sql", "SELECT day FROM sales")).toEqual([{ day: "2026-04-03" }]);
  });
});

describeWithServers("with two processes that each hold one version of a file", () => {
  test("a changed file is a dead letter though it has loaded, and a grown file replaces its earlier load", async () => {
    // Without versions, the second process cannot see what the first one is loading.
    const [Bucket, proxy] = await Promise.all([freshBucket(), startS3Proxy()]);
    const put = (Key, Body) => s3.putObject({ Bucket, Key, Body });
    const driver = (project) => ({ ...folderDriver(project), root: `s3://${Bucket}`, put });
    const feeds = await openFeeds(driver, { sales: {} });
    const run = () => start(["run", "--json"], { cwd: feeds.folder, env: proxy.env }).ended;

    // No load is claimed until all four have been compared with what had loaded before, which is nothing.
    const barrier = faults.barrier(4);
    let held = 0;
    const when = ({ method, path }) => method === "PUT" && path.includes("/claims/");
    proxy.inject((exchange) => (held++, barrier(exchange)), { when, times: 4 });
    await feeds.deliver({ "sales/changed.csv": csv("a10 b20"), "sales/grown.csv": csv("c1") });
    const first = run();
    await expect.poll(() => held, { timeout: 60_000 }).toBe(2);
    await feeds.deliver({ "sales/changed.csv": csv("a10 b25"), "sales/grown.csv": csv("c1 d2") });
    await Promise.all([first, run()]);
    expect(held).toBe(4);
    await feeds.expectRows({ sales: expect.stringMatching(/^a10 b20 c1( d2)?$/) });

    expect(resultOf(await feeds.load(), "sales/changed.csv")).toMatchObject({ error: { code: "changed_file" } });
    await feeds.expectRows({ sales: "a10 b20 c1 d2" });
    expect(await feeds.deadLetters()).toEqual(["sales/changed.csv changed_file"]);
    feeds.revise({ sales: { delivery: "replace" } });
    await feeds.load();
    await feeds.expectRows({ sales: "a10 b25 c1 d2" });
    expect(await feeds.deadLetters()).toEqual([]);
  });
});
