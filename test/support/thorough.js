// A plain test run must fit CI's ten minutes, on a machine where MinIO is emulated. `THOROUGH=1` takes as long as it needs.
import { beforeEach, describe } from "vitest";

export const isThorough = Boolean(process.env.THOROUGH);

/**
 * Adds a suite that runs whole on folders too. Unless the run is thorough, it skips all but the tests whose names have
 * one of `phrases`, which are those that depend most on the store.
 */
export function sampleOf(addSuite, phrases) {
  describe("the suite", () => {
    beforeEach(({ task, skip }) => {
      const names = task.suite.tasks.map(({ name }) => name);
      const unused = phrases.find((phrase) => !names.some((name) => name.includes(phrase)));
      if (unused) throw new Error(`No test of this suite has "${unused}" in its name.`);
      skip(!isThorough && !phrases.some((phrase) => task.name.includes(phrase)), "runs with THOROUGH=1");
    });
    addSuite();
  });
}
