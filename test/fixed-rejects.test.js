import { describe } from "vitest";
import { fixedRejectsSuite, ownershipSuite } from "./fixed-rejects-suite.js";
import { folderDriver } from "./support/feeds.js";

describe("with `run` on folders", () => {
  fixedRejectsSuite(folderDriver);
  ownershipSuite(folderDriver);
});
