import fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { HeadraceError, IncompleteError, open } from "#library";
import { NO_REDIS, workspace } from "../../../test/support/headrace.js";
import {
  heldTicketsCsv,
  loadedIds,
  oneFilePerTicket,
  range,
  ticketsContract,
  ticketsCsv,
  ticketsProject,
} from "../../../test/support/tickets.js";

async function openProject(files, options = { queue: false }) {
  const project = workspace({ ...ticketsProject(), ...files });
  const library = await open(pathToFileURL(join(project.folder, "headrace.yaml")), options);
  onTestFinished(() => library.close());
  return { ...project, library };
}

const tablesOf = (rows) => [{ table: "tickets", rows }, { table: "loads" }];

const errorOf = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  );

test("a handle sees new files and revisions, and gives what the commands print", async () => {
  const { library, folder, write, headrace } = await openProject({ "in/a.csv": ticketsCsv([1]) });
  expect(await library.publish()).toEqual({ tables: [], warnings: [expect.stringContaining("has never run")] });
  const seen = [];
  const first = await library.run({ onResult: (result) => seen.push(result) });
  expect(first).toMatchObject({ files: [{ status: "loaded" }], tables: tablesOf(1), warnings: [] });
  expect(seen).toEqual(first.files);

  write({ "in/b.csv": heldTicketsCsv([2]) });
  const source = join(folder, "in/b.csv");
  expect((await library.check([source])).files).toMatchObject([{ source, status: "quarantined" }]);
  const error = await errorOf(library.run());
  expect(error).toBeInstanceOf(IncompleteError);
  expect(error).toMatchObject({
    code: "incomplete",
    message: expect.stringContaining(source),
    failures: [{ dataset: "tickets", source, code: "too_many_bad_records" }],
    report: { files: { length: 2 }, tables: tablesOf(1) },
  });
  const letters = await library.deadLetters();
  expect(letters).toEqual((await headrace("dlq", "list", "--no-queue", "--json")).lines);
  expect(await library.status()).toEqual((await headrace("status", "--no-queue", "--json")).lines);
  expect(await library.deadLetters({ code: "bad_header" })).toEqual([]);

  write({ "tickets.yaml": ticketsContract({ revision: 2, statuses: ["open", "closed", "held"] }) });
  expect(await library.replay({ all: true, dryRun: true })).toMatchObject({ replayed: letters, files: [] });
  expect(await library.replay({ ids: ["b.csv"], maxBad: "5%" })).toMatchObject({
    replayed: [{ source }],
    queued: false,
    files: [{ status: "loaded" }],
    tables: tablesOf(2),
  });
  expect(await library.status()).toMatchObject([{ healthy: true, revision: 2 }]);
});

test("a dataset that fails rejects the call, after the others are done", async () => {
  const datasets = [
    { contract: "tickets.yaml", input: "in" },
    { contract: "lost.yaml", input: "nowhere" },
  ];
  const { library } = await openProject({
    ...ticketsProject({ datasets }),
    "lost.yaml": ticketsContract({ dataset: "lost" }),
    "in/a.csv": ticketsCsv([1]),
  });
  const failures = [{ dataset: "lost", code: "store_misconfigured", message: expect.stringContaining("nowhere") }];
  await expect(library.run()).rejects.toMatchObject({ failures, report: { tables: tablesOf(1) } });
  await expect(library.status()).rejects.toMatchObject({ failures, report: { statuses: [{ dataset: "tickets" }] } });
  await expect(library.run({ datasets: ["lost"] })).rejects.toMatchObject({ code: "store_misconfigured" });
  await expect(library.check(["a.csv"])).rejects.toThrow("with `dataset` and one of: tickets, lost");
});

test("calls that are stopped leave no scratch, and overlapping runs then load each file once", async () => {
  const ids = range(1, 6);
  const { library, folder } = await openProject(oneFilePerTicket(ids));
  const scratch = workspace().folder;
  vi.stubEnv("TMPDIR", scratch);
  onTestFinished(() => vi.unstubAllEnvs());

  const reason = { why: "any value may be a reason" };
  await expect(library.status({ signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
  const stop = new AbortController();
  const aborted = library.run({ concurrency: 1, signal: stop.signal, onResult: () => stop.abort(reason) });
  await expect(aborted).rejects.toBe(reason);
  expect(await loadedIds(`${folder}/out/tickets`)).toEqual([1]);
  await expect(library.run({ concurrency: 1, onResult: () => JSON.parse("{") })).rejects.toThrow(SyntaxError);
  expect(fs.readdirSync(scratch)).toEqual([]);

  const reports = await Promise.all([library.run({ concurrency: 1 }), library.run({ concurrency: 1 })]);
  for (const { tables } of reports) expect(tables).toMatchObject(tablesOf(ids.length));
  expect(await loadedIds(`${folder}/out/tickets`)).toEqual(ids);

  const running = errorOf(library.run());
  await library[Symbol.asyncDispose]();
  expect(await running).toMatchObject({ code: "closed" });
  await expect(library.status()).rejects.toMatchObject({ code: "closed" });
});

test("an async onResult is waited for, stops the call if it rejects, and may close the handle", async () => {
  const { library } = await openProject({ "in/a.csv": "", "tickets.yaml": ticketsContract({ allow_empty: true }) });
  const recorded = [];
  await library.run({ onResult: ({ status }) => library.run().then(() => recorded.push(status)) });
  expect(recorded).toEqual(["loaded"]);
  const reason = new Error("The database is down.");
  await expect(library.run({ onResult: () => library.status().then(() => Promise.reject(reason)) })).rejects.toBe(
    reason,
  );
  await expect(library.run({ onResult: () => library.close() })).rejects.toMatchObject({ code: "closed" });
});

test("a config object and relative paths are read when the call is made, and new fields are a warning", async () => {
  const { folder, write } = workspace({ ...ticketsProject(), "in/a.csv": ticketsCsv([1]) });
  const cwd = vi.spyOn(process, "cwd").mockReturnValue(folder);
  onTestFinished(() => cwd.mockRestore());
  const config = { output: "out", datasets: [{ contract: "tickets.yaml", input: "in" }] };
  const opening = open(config, { queue: false });
  config.output = "other";
  cwd.mockReturnValue("/nowhere");
  const library = await opening;
  expect((await library.run()).tables[0].url).toBe(join(folder, "out/tickets/tables/tickets"));

  write({ "in/b.csv": "id,status,coupon\n2,open,x\n" });
  cwd.mockReturnValue(folder);
  const checking = library.check(["in/b.csv"]);
  cwd.mockRestore();
  expect((await checking).files).toMatchObject([{ status: "valid" }]);
  expect((await library.run()).warnings).toEqual([
    "tickets: drift: no column reads 1 new field. The status has the names.",
  ]);
});

test.for([
  [{ output: undefined }, "config: output: this key is required"],
  [{ output: "${HEADRACE_UNSET}/lake" }, "config: output: the variable HEADRACE_UNSET is not set"],
  [{ compression: null }, "config: compression: has no value"],
  [{ queue: { attempts: 1.5 } }, "config: queue.attempts: must be a whole number"],
  [{ queue: new Map() }, "config: queue: must be text, a number"],
  [{ datasets: [{ contract: "a.yaml", input: "in", publsh: false }] }, "config: datasets.0.publsh: unknown key"],
])("the config %j is refused by its key", async ([change, message]) => {
  const error = await errorOf(open({ output: "out", datasets: [{ contract: "a.yaml", input: "in" }], ...change }));
  expect(error).toBeInstanceOf(HeadraceError);
  expect(error).toMatchObject({ code: "usage", message: expect.stringContaining(message) });
});

test.for([
  ["run", { concurrency: 0 }, "options.concurrency"],
  ["run", { datasets: [] }, "options.datasets: cannot be an empty list"],
  ["run", { datasets: ["ticket"] }, "Choose from: tickets"],
  ["check", "a.csv", "files"],
  ["replay", {}, "give ids, code, since or all"],
  ["replay", { ids: [], code: "bad_header" }, "options.ids: cannot be an empty list"],
  ["replay", { all: true, dryrun: true }, "dryrun"],
  ["replay", { all: true, maxBad: 5 }, "needs ids"],
  ["replay", { ids: ["a.csv"], maxBad: "200%" }, "is not a budget"],
  ["deadLetters", { since: new Date(Number.NaN) }, "options.since"],
])("%s(%j) is refused", async ([method, argument, message]) => {
  const { library } = await openProject({});
  const error = await errorOf(library[method](argument));
  expect(error).toMatchObject({ code: "usage", message: expect.stringContaining(message) });
});

test("a queue that does not answer is an error, which names the option that does without it", async () => {
  const { library } = await openProject(ticketsProject({ queue: { url: NO_REDIS } }), {});
  await expect(library.deadLetters()).rejects.toMatchObject({
    code: "queue_unavailable",
    message: expect.stringMatching(/^Cannot reach Redis.*`queue: false`/),
  });
});
