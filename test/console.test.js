// The console's API on folders, with no Redis. The steps share one run and one console, and follow on from each other.
import fs from "node:fs";
import { expect, test } from "vitest";
import { describeCauses } from "../apps/cli/src/terminal/advice.ts";
import { startConsole } from "./support/console.js";
import { workspace } from "./support/headrace.js";
import { loadedIds, range, ticketsContract, ticketsCsv, ticketsProject } from "./support/tickets.js";

/** 200 bad statuses and 100 bad ids, mixed, which is more problems than a quarantine record lists. */
function mixedCsv(first) {
  const rows = range(first, 300).map((id) => ((id - first) % 3 === 2 ? "x,open\n" : `${id},held\n`));
  return `id,status\n${rows.join("")}`;
}

/** The console caches a listing that was slow, which any listing can be on a busy machine, so this asks for a fresh one. */
const list = (api, path) => api(`${path}${path.includes("?") ? "&" : "?"}fresh=true`);
const listKeys = async (api, path) => (await list(api, path)).items.map(({ key }) => key);

async function expectUnknownDatasetsRefused({ api }) {
  for (const name of ["nope", "__proto__", "%00"]) {
    for (const path of ["", "/tables", "/rejects?of=abcd", "/rejects/files?of=abcd"])
      expect(await api(`/datasets/${name}${path}`), name + path).toMatchObject({ http: 404 });
    for (const path of ["/pause", "/check"])
      expect(await api(`/datasets/${name}${path}`, {})).toMatchObject({ http: 404 });
  }
}

async function expectLoadsListed({ api }) {
  const paged = [...(await listKeys(api, "/loads?limit=2")), ...(await listKeys(api, "/loads?limit=2&offset=2"))];
  expect(paged.sort((a, b) => a.localeCompare(b))).toEqual(range(1, 3).map((id) => `day/good-${id}.csv`));
  const [second] = (await list(api, "/loads?q=OOD-2")).items;
  for (const q of [second.load.slice(0, 8), "day/good-2.csv"])
    expect(await listKeys(api, `/loads?q=${q}`)).toEqual([second.key]);
  const { periods } = (await list(api, "/activity")).datasets[0];
  const total = (name) => periods.reduce((sum, period) => sum + period[name], 0);
  expect([total("files"), total("read"), total("refused")]).toEqual([3, 3, 4]);
}

async function expectDeadLettersExplained({ api, project, ids }) {
  expect((await api(`/dead-letters/${ids.cells}`)).problems).toMatchObject([
    { excerpt: { line: 2, before: "7;7;", marked: "7" } },
  ]);
  expect((await api(`/dead-letters/${ids.other}`)).excerpt).toMatchObject({ line: 1, before: "x,y" });
  expect((await api(`/datasets/tickets/rejects?of=${ids.cells}`)).text).toContain("7;7;7");

  const { causes, newest_counts } = await api(`/dead-letters/${ids.mixed}`);
  expect(causes).toMatchObject([200, 100].map((count) => ({ count, at_least: false })));
  expect(newest_counts.quarantined).toBe(300);
  const partial = (await api(`/dead-letters/${ids.gone}`)).causes;
  expect(describeCauses(partial).join()).toMatch(/At least 67 ×[^]*At least 33 ×/);

  expect((await api(`/dead-letters/${ids.gone}/replay`)).obstacle.code).toBe("gone");
  project.write({ "tickets.yaml": ticketsContract({ statuses: ["open"] }) });
  expect((await api(`/dead-letters/${ids.mixed}/replay`)).obstacle.message).toContain("Set `revision: 1`");
  project.write({ "tickets.yaml": "dataset: [" });
  expect(await api("/session")).toMatchObject({ config_error: expect.stringContaining("tickets.yaml") });
  expect(await api("/dead-letters/replay", { all: true })).toMatchObject({ http: 400 });
  project.write({ "tickets.yaml": ticketsContract() });
}

async function expectIgnoresAndPauses({ api, project, ids }) {
  const ignore = (selection) => api("/dead-letters/ignore", selection);
  expect(await ignore({})).toMatchObject({ http: 400 });
  expect(await ignore({ all: true, until: "2001-01-01T00:00:00Z" })).toMatchObject({ ignored: [] });
  expect(await ignore({ code: "bad_header" })).toMatchObject({ ignored: [ids.other] });

  const { stderr } = await project.headrace("dlq", "ignore", "--all", "--no-queue");
  expect(await listKeys(api, "/dead-letters")).toEqual([]);
  await project.headrace(.../To undo this: headrace (.*)/.exec(stderr)[1].split(" "));
  expect(await listKeys(api, "/dead-letters")).toHaveLength(3);

  await api("/datasets/tickets/pause", {});
  expect((await api("/status")).datasets).toMatchObject([{ paused_at: expect.any(String) }]);
  await api("/datasets/tickets/resume", {});
}

async function expectReplayLoadsAndPublishes({ api, project, ids }) {
  const chosen = [ids.cells, ids.gone, ids.mixed];
  const { outcomes, failures, warnings } = await api("/dead-letters/replay", { ids: chosen, max_bad: "50%" });
  expect({ outcomes, warnings }).toEqual({ outcomes: { loaded: 1, failed: 1, quarantined: 1 }, warnings: [] });
  expect(new Set(failures.map(({ code }) => code))).toEqual(new Set(["gone", "too_many_bad_records"]));
  expect(await loadedIds(`${project.folder}/out`)).toEqual([1, 2, 3, 8]);
  expect((await list(api, "/datasets/tickets/tables")).tables[0]).toMatchObject({ table: "tickets", rows: 4 });
  expect(new Set(await listKeys(api, "/dead-letters"))).toEqual(new Set(["gone.csv", "mixed.csv"]));
  expect(await api(`/dead-letters/${ids.cells}`)).toMatchObject({ http: 404 });

  const [{ load }] = (await api("/history?name=cells.csv")).deliveries;
  const audit = await api(`/datasets/tickets/audit?version=1&load=${load}`);
  expect(audit).toMatchObject({ total: 1, items: [{ line: 2, column: "status", value: "7", raw: "7;7;7" }] });
}

test("without Redis, the API lists, searches, explains, ignores, pauses, replays and logs changes", async () => {
  const project = workspace({
    ...ticketsProject({ datasets: [{ contract: "tickets.yaml", input: "in", archive: { to: "archive" } }] }),
    ...Object.fromEntries(range(1, 3).map((id) => [`in/day/good-${id}.csv`, ticketsCsv([id])])),
    "in/cells.csv": "note;id;status\n7;7;7\nx;8;open\n",
    "in/mixed.csv": mixedCsv(0),
    "in/gone.csv": mixedCsv(1000),
    "in/other.csv": "x,y\n1,2\n",
  });
  await project.headrace("run");
  fs.rmSync(`${project.folder}/in/gone.csv`);
  const env = { HEADRACE_CONSOLE_TOKEN: "from-the-environment" };
  const { api, link, url, logged } = await startConsole(project, ["--no-queue"], env);
  expect(link).toBe(url);
  const { causes, items } = await list(api, "/dead-letters");
  expect(causes).toMatchObject([
    { code: "too_many_bad_records", count: 3 },
    { code: "bad_header", count: 1 },
  ]);
  const context = { api, project, ids: Object.fromEntries(items.map(({ key, id }) => [key.replace(".csv", ""), id])) };

  await expectUnknownDatasetsRefused(context);
  await expectLoadsListed(context);
  await expectDeadLettersExplained(context);
  await expectIgnoresAndPauses(context);
  await expectReplayLoadsAndPublishes(context);
  for (const action of ["ignore", "pause", "resume", "replay"]) {
    expect(await logged((line) => line.action === action)).toMatchObject({ dataset: "tickets", client: "127.0.0.1" });
  }
});
