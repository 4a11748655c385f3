import { expect, test, vi } from "vitest";
import { readConfig } from "#contract/parse";
import { sourceOf } from "#ledger";
import { openDataset } from "#dataset";
import { discover, jobFor } from "#discover";
import { listDeadLetters } from "#ops/dlq";
import { produce, readQueueState } from "#queue";
import { openStore } from "#store";
import { workspace } from "../../../test/support/headrace.js";
import { describeWithServers } from "../../../test/support/servers.js";
import { range, ticketsCsv, ticketsProject } from "../../../test/support/tickets.js";
import { openQueues, settingsFor } from "../../queue/test/support.js";

describeWithServers("ten thousand dead letters", () => {
  test("are listed with a few requests, without those that have been loaded or ignored since", async () => {
    const { headrace, folder } = workspace({ ...ticketsProject(), "in/a.csv": ticketsCsv([1]) });
    await headrace("run");
    const config = await readConfig(`${folder}/headrace.yaml`, {});
    let requests = 0;
    const counting = (store) =>
      new Proxy(store, {
        get(_, name) {
          if (typeof store[name] !== "function") return store[name];
          if (name !== "url") requests++;
          return store[name].bind(store);
        },
      });
    const open = async (location) => counting(await openStore(location));
    const dataset = await openDataset(config, config.datasets[0], open);

    const [{ job: loaded }] = await Array.fromAsync(discover(dataset));
    const jobOf = (key) => jobFor(dataset.contract, sourceOf("tickets", key, [{ key, id: "1", modifiedAt: 0 }]));
    const [ignored, ...failed] = range(0, 10_001).map((number) => jobOf(`${number}.csv`));
    await dataset.ledger.decisions.add({ kind: "ignore", sources: [ignored.source.id] });
    const queues = await openQueues(settingsFor());
    const letter = { url: "", kind: "infrastructure", code: "store_transient", message: "", attempts: 8, failedAt: 1 };
    await Promise.all([loaded, ignored, ...failed].map((job) => queues.addDeadLetter({ ...letter, job })));

    requests = 0;
    expect(await listDeadLetters({ datasets: [dataset], queues })).toHaveLength(10_000);
    expect(requests).toBeLessThan(10);

    // With an archive, a loaded source that is still in the input has a step left.
    const archiving = await openDataset(config, { ...config.datasets[0], archive: { delete: true } });
    expect(await listDeadLetters({ datasets: [archiving], queues })).toHaveLength(10_001);
  });
});

describeWithServers("a producer", () => {
  test("drops the letter of a loaded source that has left the input, with no read of the input", async () => {
    const datasets = [{ contract: "tickets.yaml", input: "in", archive: { delete: true } }];
    const { headrace, folder } = workspace({ ...ticketsProject({ datasets }), "in/a.csv": ticketsCsv([1]) });
    const config = await readConfig(`${folder}/headrace.yaml`, {});
    const dataset = await openDataset(config, config.datasets[0]);
    const [{ job }] = await Array.fromAsync(discover(dataset));
    await headrace("run");
    const queues = await openQueues(settingsFor());
    await queues.addDeadLetter({ job, kind: "infrastructure", code: "archive_failed" });

    const stat = vi.spyOn(dataset.input, "stat");
    await produce(dataset, await readQueueState(queues), { emit() {} });
    expect(await queues.deadLetters()).toEqual([]);
    expect(stat).not.toHaveBeenCalled();
  });
});
