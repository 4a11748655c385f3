// Each write and each request meets one fault and one change of the feed, in turn. THOROUGH=1 tries every combination.
import { beforeAll, describe, expect, test } from "vitest";
import { isThorough } from "../../../test/support/thorough.js";
import { FAULTS, FEEDS, isWrite, prepareFeed } from "./fault-suite.js";

const options = { timeout: isThorough ? 3_600_000 : undefined };
const choose = (choices, index) => (isThorough ? choices : [choices[index % choices.length]]);

describe.for(Object.keys(FEEDS))("%s has the rows of some state in every version", (name) => {
  const changes = [...Object.keys(FEEDS[name].meanwhile), undefined];
  let feed;
  beforeAll(async () => {
    feed = await prepareFeed(FEEDS[name]);
  });

  test("whichever write fails", options, async () => {
    const writes = feed.requests.filter(isWrite);
    expect(writes.length).toBeGreaterThan(10);
    for (const index of writes.keys()) {
      for (const fault of choose(FAULTS, index)) {
        for (const meanwhile of choose(changes, index)) {
          const scenario = await feed.start(meanwhile);
          const write = await scenario.failWrite(index, fault);
          await scenario.verify(`${write}: ${fault}, and then ${meanwhile ?? "nothing"}`);
        }
      }
    }
  });

  test("wherever a publisher pauses while another finishes", options, async () => {
    for (const [index, request] of feed.requests.entries()) {
      // A merge costs four times as much, and its other requests are those of an append or read what never changes.
      if (name === "a merge" && !(request.key.includes("/_delta_log/") && isWrite(request)) && !isThorough) continue;
      for (const meanwhile of choose(changes, index)) {
        const scenario = await feed.start(meanwhile);
        await scenario.verify(`${await scenario.pauseAt(index)} is held during ${meanwhile ?? "nothing"}`);
      }
    }
  });
});

test("a merge recovers, whatever follows a crash that leaves one table ahead of another", async () => {
  const feed = await prepareFeed(FEEDS["a merge"]);
  const writes = feed.requests.filter(isWrite);
  for (const table of ["customers", "deletes"]) {
    const index = writes.findIndex(({ key }) => key.includes(`/${table}/_delta_log/`));
    for (const meanwhile of Object.keys(FEEDS["a merge"].meanwhile)) {
      const scenario = await feed.start(meanwhile);
      await scenario.verify(`a crash at ${await scenario.failWrite(index, "crash")}, and then ${meanwhile}`);
    }
  }
});
