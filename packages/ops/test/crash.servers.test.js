// Cuts a process's connection before and after each of its writes to Redis. Whatever was cut, the file is never
// forgotten: it is a dead letter or a job, and not both.
import { expect, test } from "vitest";
import { readConfig } from "#contract/parse";
import { openDatasets, registerContract } from "#dataset";
import { ignoreDeadLetters, listDeadLetters, replay } from "#ops/dlq";
import { produce, readQueueState } from "#queue";
import { workspace } from "../../../test/support/headrace.js";
import { describeWithServers } from "../../../test/support/servers.js";
import { ticketsCsv, ticketsProject } from "../../../test/support/tickets.js";
import { drain, failure, openQueues, settingsFor, startWorker } from "../../queue/test/support.js";

const quiet = { emit() {}, onResult() {}, signal: new AbortController().signal };

async function oneFileEnqueued(timing) {
  const { folder } = workspace({ ...ticketsProject(), "in/a.csv": ticketsCsv([1]) });
  const settings = settingsFor({ attempts: 1, ...timing });
  const datasets = await openDatasets(await readConfig(`${folder}/headrace.yaml`, { REDIS_URL: settings.url }));
  const [dataset] = datasets;
  const context = { datasets, queues: await openQueues(settings) };
  const pass = async () => produce(dataset, await readQueueState(context.queues), quiet);
  await registerContract(dataset);
  await pass();
  return { settings, context, pass };
}

/** Resolves once the connection has been cut. */
function cut(queues, when, step) {
  const { promise, resolve } = Promise.withResolvers();
  const take = queues[step].bind(queues);
  queues[step] = async (...args) => {
    if (when === "after") await take(...args);
    queues.close();
    resolve();
    throw new Error("cut");
  };
  return promise;
}

const around = (...steps) => steps.flatMap((step) => ["before", "after"].map((when) => [when, step]));
const denied = async () => failure("infrastructure");

describeWithServers("a crash", () => {
  test.for(around("removeDeadLetter", "addDeadLetter"))("of a worker %s %s leaves one letter", async ([when, step]) => {
    const { settings, context } = await oneFileEnqueued({ lockMs: 200 });
    const { promise: crashed, resolve } = Promise.withResolvers();
    const worker = await startWorker(settings, async () => {
      resolve(cut(worker.queues, when, step));
      return denied();
    });
    await crashed;
    await worker.stop();
    await drain(settings, denied);
    expect(await listDeadLetters(context)).toMatchObject([{ code: "infrastructure_code" }]);
  });

  test.for(around("removeDeadLetter", "addJobs"))("of a replay %s %s loses no file", async ([when, step]) => {
    const { settings, context, pass } = await oneFileEnqueued();
    await drain(settings, denied);
    const queues = await openQueues(settings);
    void cut(queues, when, step);
    await expect(replay({ ...context, queues }, {}, quiet)).rejects.toThrow("cut");

    await pass();
    const listed = await listDeadLetters(context);
    expect(listed.length + (await context.queues.depth())).toBe(1);
    await replay(context, {}, quiet);
    expect(await context.queues.openJobs()).toMatchObject([{ attemptsMade: 0, stalledCounter: 0 }]);
    expect(await context.queues.deadLetters()).toEqual([]);
  });

  test.for(around("removeDeadLetter"))("of an ignore %s %s still ignores", async ([when, step]) => {
    const { settings, context, pass } = await oneFileEnqueued();
    await drain(settings, denied);
    const queues = await openQueues(settings);
    void cut(queues, when, step);
    await expect(ignoreDeadLetters({ ...context, queues }, {})).rejects.toThrow("cut");

    expect(await listDeadLetters(context)).toEqual([]);
    expect(await pass()).toMatchObject({ listed: 1, enqueued: 0 });
    expect(await context.queues.deadLetters()).toEqual([]);
  });
});
