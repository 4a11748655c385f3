import { describe, expect, test } from "vitest";
import { fixedRejectsSuite, ownershipSuite } from "./fixed-rejects-suite.js";
import { csv, folderDriver, openFeeds, resultOf } from "./support/feeds.js";

describe("with `run` on folders", () => {
  fixedRejectsSuite(folderDriver);
  ownershipSuite(folderDriver);
});

test("in a merge, a fixed record may share its key with its load, and with what that load grows to", async () => {
  const merge = { delivery: "merge", order_by: "amount", table: { key: ["id"] }, max_bad: 1 };
  const feeds = await openFeeds(folderDriver, { sales: merge });
  const [{ load }] = await feeds.load({ "sales/a.csv": csv("a1 a200") });
  const { stdout: rejects } = await feeds.headrace("rejects", load);
  const fixed = await feeds.load({ "sales/fixed.csv": rejects.replace(",a,200", ",a,2") });
  expect(resultOf(fixed, "sales/fixed.csv")).toMatchObject({ status: "loaded", counts: { loaded: 1 } });
  const grown = await feeds.load({ "sales/a.csv": csv("a1 a200 a3") });
  expect(resultOf(grown, "sales/a.csv")).toMatchObject({ status: "loaded", counts: { loaded: 2 } });
});
