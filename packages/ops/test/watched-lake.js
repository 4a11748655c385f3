// A lake whose config has `expect` or `volume`, with the commands that report and dismiss what they find.
import fs from "node:fs";
import { vi } from "vitest";
import { stringify } from "yaml";
import { readConfig } from "#contract/parse";
import { readDatasetHistory } from "#ledger";
import { dismiss, undoDismissal } from "#ops/dismiss";
import { readExpectations } from "#ops/expectations";
import { status } from "#ops/status";
import { contractOf, freshFolder, Lake } from "../../load/test/lake.js";
import { readLedgerView } from "../src/status/ledger-view.ts";
import { operatedLake } from "./operated-lake.js";

/** The settings that a dataset's keys in a config give. */
export async function settingsOf(contract, keys) {
  const folder = freshFolder();
  fs.writeFileSync(`${folder}/shop.yaml`, contractOf(contract).text);
  const datasets = [{ contract: "shop.yaml", input: "in", ...keys }];
  fs.writeFileSync(`${folder}/headrace.yaml`, stringify({ output: "out", datasets }));
  return (await readConfig(`${folder}/headrace.yaml`, {})).datasets[0];
}

/** Set `lake.now` to an ISO time to have the commands run at that time. */
export async function watchedLake(contract, keys = {}) {
  const { expect, volume } = await settingsOf(contract, keys);
  const settings = { contract, expect, volume, expectEveryMs: null };
  const lake = await operatedLake((all) => Lake.at(freshFolder(), all), settings);
  fs.mkdirSync(lake.input.location);
  async function withDataset(use) {
    const dataset = await lake.open();
    const clock = lake.now && vi.spyOn(Date, "now").mockReturnValue(Date.parse(lake.now));
    return use(dataset).finally(() => clock?.mockRestore());
  }
  return Object.assign(lake, {
    /** Loads each file before it delivers the next, so that they arrive in this order. */
    async loadInTurn(files) {
      for (const [key, text] of Object.entries(files)) await lake.load({ [key]: text });
    },
    async status() {
      const [report] = await withDataset((dataset) => status({ datasets: [dataset], queues: null }));
      if (report.error) throw report.error;
      return report;
    },
    expectations: () =>
      withDataset(async (dataset) =>
        readExpectations(await readLedgerView(dataset, null, {}), await readDatasetHistory(dataset.ledger)),
      ),
    dismiss: (request, reason = "As agreed") => withDataset((dataset) => dismiss(dataset, request, reason)),
    undoDismissal: (request) => withDataset((dataset) => undoDismissal(dataset, request)),
    loadOf: async (key) =>
      (await readDatasetHistory((await lake.open()).ledger)).versions
        .flatMap(({ records }) => Array.from(records.receipts.scan("details"), ([row, it]) => [it, records.entry(row)]))
        .findLast(([details]) => details.key === key)[1].load,
  });
}
