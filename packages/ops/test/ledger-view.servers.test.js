import { beforeAll, expect, it } from "vitest";
import { describeWithServers, freshBucket } from "../../../test/support/servers.js";
import { sampleOf } from "../../../test/support/thorough.js";
import { csv, intercepted, Lake, loader } from "../../load/test/lake.js";
import { BAD, ledgerViewSuite, orderSeenFor } from "./ledger-view-suite.js";

/** Opens the dataset with every object of its input dated to one second, as S3 dates quick uploads. */
function withinOneSecond(lake) {
  return lake.open({}, (store) =>
    intercepted(store, async ({ method, send }) => {
      const answer = await send();
      return method === "listVersions" ? answer.map((version) => ({ ...version, modifiedAt: 1e12 })) : answer;
    }),
  );
}

const GOOD_THEN_BAD = [[csv("a"), BAD], { shown: ["loaded", "quarantined"], isCorrected: false }];
const BAD_THEN_GOOD = [[BAD, csv("a")], { shown: ["quarantined", "loaded"], isCorrected: true }];

describeWithServers("on MinIO", () => {
  let versioned;
  let unversioned;
  beforeAll(async () => {
    [versioned, unversioned] = await Promise.all([freshBucket({ versioned: true }), freshBucket()]);
  });

  sampleOf(() => ledgerViewSuite((settings) => Lake.at(`s3://${versioned}`, settings)), ["as they were delivered"]);

  const cases = [GOOD_THEN_BAD, BAD_THEN_GOOD].flatMap((deliveries) =>
    [{ reversed: true }, { archive: true }].map((options) => [options, ...deliveries]),
  );
  it.each(cases)("orders two versions of one second, however they load: %j", async (options, contents, expected) => {
    const lake = await Lake.at(`s3://${versioned}`, options.archive ? options : {});
    for (const content of contents) await lake.deliver({ "a.csv": content });
    const dataset = await withinOneSecond(lake);
    const found = await lake.discover(dataset);
    for (const source of options.reversed ? found.reverse() : found) await loader.settle(dataset, source);
    expect(await orderSeenFor(lake, "a.csv")).toEqual(expected);
  });

  it.each([GOOD_THEN_BAD, BAD_THEN_GOOD])(
    "orders an overwrite within a second, without versioning",
    async (contents, expected) => {
      const lake = await Lake.at(`s3://${unversioned}`);
      for (const content of contents) {
        await lake.deliver({ "a.csv": content });
        await lake.run({ dataset: await withinOneSecond(lake) });
      }
      const { shown, isCorrected } = await orderSeenFor(lake, "a.csv");
      // The object that is there now has its real time, and so is listed last as a new source.
      expect({ shown: shown.slice(0, 2), isCorrected }).toEqual(expected);
    },
  );
});
