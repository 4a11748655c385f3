import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startConsole } from "./support/console.js";
import { start, workspace } from "./support/headrace.js";
import { heldTicketsCsv, loadedIds, range, ticketsContract, ticketsCsv, ticketsProject } from "./support/tickets.js";

/** The routes are read from the source, so that the test also covers any new route. */
function readApiRoutes() {
  const folder = join(import.meta.dirname, "../apps/console/src/routes");
  const source = fs
    .readdirSync(folder)
    .map((name) => fs.readFileSync(join(folder, name), "utf8"))
    .join("");
  return [...source.matchAll(/api\.(get|post)(?:<\w+>)?\(\s*["`](.+?)["`]/g)].flatMap(([, method, pattern]) => {
    const paths = new Set(["pause", "resume"].map((action) => pattern.replace(/\$\{action\}/, action)));
    return [...paths].map((path) => [method.toUpperCase(), path.replace(":name", "tickets").replace(":id", "abcd")]);
  });
}

/** This uses `node:http` because `fetch` refuses to send headers such as `Host` and a false `Content-Length`. */
async function requestStatus(url, headers, method = "GET") {
  const request = http.request(url, { method, headers, agent: false }).end();
  const [response] = await once(request, "response");
  request.destroy();
  return response.statusCode;
}

function uploadForm(files) {
  const form = new FormData();
  for (const [key, text] of Object.entries(files)) form.append("file", new Blob([text]), key);
  return form;
}

test("every route refuses a bad token, a foreign origin and a foreign host, and --read-only refuses changes", async () => {
  const project = workspace({ ...ticketsProject(), "in/a.csv": heldTicketsCsv([1]) });
  const flags = ["--no-queue", "--read-only", "--allow-host", "ops.test"];
  const { url, token, api, child, ended } = await startConsole(project, flags);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  const authorization = `Bearer ${token}`;

  const routes = readApiRoutes();
  expect(routes.length).toBeGreaterThanOrEqual(17);
  for (const [method, path] of [...routes, ["GET", "/unknown"]]) {
    const send = (headers, prefix = "api") => requestStatus(`${url}${prefix}${path}?token=${token}`, headers, method);
    const statuses = await Promise.all([
      send({}),
      send({}, "%61pi"),
      send({ authorization: `${authorization}x`, cookie: `token=${token}` }),
      send({ authorization, origin: "http://other.test" }),
      send({ authorization, "sec-fetch-site": "same-site" }),
      send({ authorization, host: "other.test" }),
    ]);
    expect(statuses, `${method} ${path}`).toEqual([401, 401, 401, 403, 403, 403]);
    if (method === "POST" && !path.endsWith("/check")) {
      expect(await api(path, { all: true })).toEqual({ http: 403, error: { message: "This console is read-only." } });
    }
  }
  expect(await requestStatus(`${url}api/session`, { authorization, host: "ops.test" })).toBe(200);
  expect(await api("/datasets/tickets/check", uploadForm({ "a.csv": heldTicketsCsv([1]) }))).toMatchObject({
    http: 200,
  });
  expect(fs.existsSync(`${project.folder}/out`)).toBe(false);

  const policy = (await fetch(`${url}loads`)).headers.get("content-security-policy");
  expect(policy).toContain("default-src 'none'");
  expect(policy).not.toContain("unsafe");
  child.kill("SIGTERM");
  const { code, stderr } = await ended;
  expect(code).toBe(0);
  expect(stderr).toContain("console_refused");
  expect(stderr).not.toContain(token);
});

test("the console does not start with a token that cannot be sent in a header", async () => {
  const { folder } = workspace(ticketsProject());
  const env = { HEADRACE_CONSOLE_TOKEN: "two words" };
  const { ended } = start(["console", "--no-queue", "--port", "0"], { cwd: folder, env });
  expect(await ended).toMatchObject({ code: 2, stderr: expect.stringContaining("visible ASCII") });
});

test("without Redis, the API lists, searches, marks the bad cell, replays, ignores, pauses and logs changes", async () => {
  const project = workspace({
    ...ticketsProject({ datasets: [{ contract: "tickets.yaml", input: "in", archive: { to: "archive" } }] }),
    ...Object.fromEntries(range(1, 3).map((id) => [`in/day/good-${id}.csv`, ticketsCsv([id])])),
    "in/same-cells.csv": "note;id;status\n7;7;7\nx;8;open\n",
    "in/held.csv": heldTicketsCsv([4]),
    "in/other.csv": "x,y\n1,2\n",
  });
  await project.headrace("run");
  const env = { HEADRACE_CONSOLE_TOKEN: "from-the-environment" };
  const { api, link, url, logged } = await startConsole(project, ["--no-queue"], env);
  expect(link).toBe(url);
  // The console caches a listing that was slow, which any listing can be on a busy machine, so ask for a fresh one.
  const list = (path) => api(`${path}${path.includes("?") ? "&" : "?"}fresh=true`);
  const listKeys = async (path) => (await list(path)).items.map(({ key }) => key);

  const paged = [...(await listKeys("/loads?limit=2")), ...(await listKeys("/loads?limit=2&offset=2"))];
  expect(paged.sort((a, b) => a.localeCompare(b))).toEqual(range(1, 3).map((id) => `day/good-${id}.csv`));
  const [second] = (await list("/loads?q=OOD-2")).items;
  for (const q of [second.load.slice(0, 8), "day/good-2.csv"])
    expect(await listKeys(`/loads?q=${q}`)).toEqual([second.key]);
  const { periods } = (await list("/activity")).datasets[0];
  const total = (name) => periods.reduce((sum, period) => sum + period[name], 0);
  expect([total("files"), total("read"), total("refused")]).toEqual([3, 3, 3]);

  const { causes, items } = await list("/dead-letters");
  expect(causes).toMatchObject([
    { code: "too_many_bad_records", count: 2 },
    { code: "bad_header", count: 1 },
  ]);
  const idOf = (name) => items.find(({ key }) => key === name).id;
  const sameCells = idOf("same-cells.csv");
  expect((await api(`/dead-letters/${sameCells}`)).problems).toMatchObject([
    { excerpt: { line: 2, before: "7;7;", marked: "7" } },
  ]);
  expect((await api(`/dead-letters/${idOf("other.csv")}`)).excerpt).toMatchObject({ line: 1, before: "x,y" });
  expect((await api(`/datasets/tickets/rejects?of=${sameCells}`)).text).toContain("7;7;7");

  expect(await api("/dead-letters/ignore", {})).toMatchObject({ http: 400 });
  expect(await api("/dead-letters/ignore", { all: true, until: "2001-01-01T00:00:00Z" })).toMatchObject({
    ignored: [],
  });
  expect(await api("/dead-letters/ignore", { code: "bad_header" })).toMatchObject({ ignored: [idOf("other.csv")] });
  await api("/datasets/tickets/pause", {});
  expect((await api("/status")).datasets).toMatchObject([{ paused_at: expect.any(String) }]);
  await api("/datasets/tickets/resume", {});

  project.write({ "tickets.yaml": "dataset: [" });
  expect(await api("/session")).toMatchObject({ config_error: expect.stringContaining("tickets.yaml") });
  expect(await api("/dead-letters/replay", { all: true })).toMatchObject({ http: 400 });
  project.write({ "tickets.yaml": ticketsContract() });
  expect(await api("/dead-letters/replay", { ids: [sameCells], max_bad: "50%" })).toMatchObject({
    outcomes: { loaded: 1 },
  });
  expect(await loadedIds(`${project.folder}/out`)).toEqual([1, 2, 3, 8]);
  expect(await listKeys("/dead-letters")).toEqual(["held.csv"]);
  expect(await api(`/dead-letters/${sameCells}`)).toMatchObject({ http: 404 });

  const [{ load }] = (await api("/history?name=same-cells.csv")).deliveries;
  const audit = await api(`/datasets/tickets/audit?version=1&load=${load}`);
  expect(audit).toMatchObject({ total: 1, items: [{ line: 2, column: "status", value: "7", raw: "7;7;7" }] });
  for (const action of ["ignore", "pause", "resume", "replay"]) {
    expect(await logged((line) => line.action === action)).toMatchObject({ dataset: "tickets", client: "127.0.0.1" });
  }
});

test("checking an upload refuses bad names and oversized bodies, and leaves no scratch files", async () => {
  const project = workspace({ ...ticketsProject(), "tmp/.keep": "" });
  const { api, url, token } = await startConsole(project, ["--no-queue"], { TMPDIR: `${project.folder}/tmp` });
  const path = "/datasets/tickets/check";
  const { checked } = await api(path, uploadForm({ "day/good.csv": ticketsCsv([1]), "bad.csv": heldTicketsCsv([2]) }));
  expect(checked).toMatchObject([
    { result: { source: "day/good.csv", status: "valid" } },
    {
      result: { source: "bad.csv", status: "quarantined" },
      findings: { causes: [{ examples: [{ marked: "held" }] }] },
    },
  ]);
  expect(await api(path, uploadForm({ "../../up.csv": "x" }))).toMatchObject({ http: 400 });
  expect(await api(path, uploadForm({ "a.csv": "x", "a.csv/b.csv": "x" }))).toMatchObject({ http: 400 });
  expect(await api(path, new Blob(["cut short"], { type: "multipart/form-data; boundary=x" }))).toMatchObject({
    http: 400,
  });
  const headers = { authorization: `Bearer ${token}`, "content-type": "multipart/form-data; boundary=x" };
  expect(await requestStatus(`${url}api${path}`, { ...headers, "content-length": 101e6 }, "POST")).toBe(413);
  expect(fs.readdirSync(`${project.folder}/tmp`).filter((name) => name.startsWith("headrace"))).toEqual([]);
});
