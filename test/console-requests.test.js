// Requests that the console must refuse or survive. One console takes them all, since each costs a second to start.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startConsole } from "./support/console.js";
import { start, workspace } from "./support/headrace.js";
import { heldTicketsCsv, ticketsCsv, ticketsProject } from "./support/tickets.js";

/** Fails outside any request when the process gets SIGUSR2, as a promise that nothing awaits would. */
const STRAY_ERROR = `process.on("SIGUSR2", () => void Promise.reject(new Error("A stray error.")));`;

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

async function expectEveryRouteGuarded({ url, token, api }) {
  const authorization = `Bearer ${token}`;

  const routes = readApiRoutes();
  expect(routes.length).toBeGreaterThanOrEqual(25);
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

  const policy = (await fetch(`${url}loads`)).headers.get("content-security-policy");
  expect(policy).toContain("default-src 'none'");
  expect(policy).not.toContain("unsafe");
}

async function expectUploadsChecked({ url, token, api }) {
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
}

/** If abandoned uploads kept their slots, the last upload would find none, and the console could not stop. */
async function expectAbandonedUploadsDropped({ url, token, api }) {
  const head = [
    "POST /api/datasets/tickets/check HTTP/1.1",
    "host: 127.0.0.1",
    `authorization: Bearer ${token}`,
    "content-type: multipart/form-data; boundary=x",
    "content-length: 1000",
  ];
  for (let count = 0; count < 3; count++) {
    const socket = connect(Number(new URL(url).port), "127.0.0.1").resume();
    await once(socket.end(`${head.join("\r\n")}\r\n\r\n`), "close");
  }
  const form = uploadForm({ "a.csv": ticketsCsv([1]) });
  await expect.poll(async () => (await api("/datasets/tickets/check", form)).http, { timeout: 60_000 }).toBe(200);
}

test("a read-only console guards every route, tries uploads, survives any failure, and writes nothing", async () => {
  const project = workspace({ ...ticketsProject(), "in/.keep": "", "tmp/.keep": "", "stray.cjs": STRAY_ERROR });
  const env = { NODE_OPTIONS: "--require ./stray.cjs", TMPDIR: `${project.folder}/tmp` };
  const server = await startConsole(project, ["--no-queue", "--read-only", "--allow-host", "ops.test"], env);
  const { url, token, api, child, logged, ended } = server;
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect(await api("/datasets/tickets/tables")).toMatchObject({ publish: true, tables: [] });

  await expectEveryRouteGuarded(server);
  await expectUploadsChecked(server);
  expect(fs.readdirSync(env.TMPDIR).filter((name) => name.startsWith("headrace"))).toEqual([]);
  await expectAbandonedUploadsDropped(server);
  expect(fs.existsSync(`${project.folder}/out`)).toBe(false);

  child.kill("SIGUSR2");
  expect(await logged(({ event }) => event === "console_failed")).toMatchObject({ message: "A stray error." });
  expect(await api("/session")).toMatchObject({ http: 200 });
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
