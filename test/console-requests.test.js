import { once } from "node:events";
import { connect } from "node:net";
import { expect, test } from "vitest";
import { startConsole } from "./support/console.js";
import { workspace } from "./support/headrace.js";
import { ticketsCsv, ticketsProject } from "./support/tickets.js";

/** Fails outside any request when the process gets SIGUSR2, as a promise that nothing awaits would. */
const STRAY_ERROR = `process.on("SIGUSR2", () => void Promise.reject(new Error("A stray error.")));`;

test("no unknown name, abandoned upload or stray error stops the console", async () => {
  const project = workspace({ ...ticketsProject(), "in/.keep": "", "stray.cjs": STRAY_ERROR });
  const env = { NODE_OPTIONS: "--require ./stray.cjs" };
  const { api, url, token, child, logged, ended } = await startConsole(project, ["--no-queue"], env);

  for (const name of ["nope", "__proto__", "%00"]) {
    for (const path of ["", "/tables", "/rejects?of=abcd", "/rejects/files?of=abcd"])
      expect(await api(`/datasets/${name}${path}`), name + path).toMatchObject({ http: 404 });
    for (const path of ["/pause", "/check"])
      expect(await api(`/datasets/${name}${path}`, {})).toMatchObject({ http: 404 });
  }
  expect(await api("/datasets/tickets/tables")).toMatchObject({ publish: true, tables: [] });

  // If these kept their slots, the upload below would find none, and the console could not stop.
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
  const form = new FormData();
  form.append("file", new Blob([ticketsCsv([1])]), "a.csv");
  await expect.poll(async () => (await api("/datasets/tickets/check", form)).http, { timeout: 60_000 }).toBe(200);

  child.kill("SIGUSR2");
  expect(await logged(({ event }) => event === "console_failed")).toMatchObject({ message: "A stray error." });
  expect(await api("/session")).toMatchObject({ http: 200 });
  child.kill("SIGTERM");
  expect((await ended).code).toBe(0);
});
