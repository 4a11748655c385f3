import { expect, test } from "vitest";
import { startConsole } from "./support/console.js";
import { workspace } from "./support/headrace.js";
import { ticketsContract, ticketsCsv } from "./support/tickets.js";

test("run names a new field, status has it and an empty file, and the command and the console share dismissals", async () => {
  const datasets = [{ contract: "tickets.yaml", input: "in", publish: false, volume: { within: "50%" } }];
  const project = workspace({
    "tickets.yaml": ticketsContract(),
    "headrace.yaml": { output: "out", datasets },
    "in/a.csv": ticketsCsv([]),
  });
  await project.headrace("run");
  project.write({ "in/b.csv": "id,status,ada@example.com\n1,open,x\n" });
  const run = await project.headrace("run", "--log-level", "debug");
  expect(run.stdout).toMatch(/b\.csv brought 1 new field that no column reads, on [\d-]+:\s+ada@example\.com/);
  expect(run.logs).toContainEqual(expect.objectContaining({ event: "drift_found", level: "warn" }));
  const dismissed = await project.headrace("dismiss", "--file", "a.csv", "--reason", "No tickets yet");
  expect(dismissed).toMatchObject({ code: 0, stdout: "tickets: dismissed 1 file\n" });

  const { api, child, ended } = await startConsole(project, ["--no-queue"]);
  const readStatus = async () => (await api("/status?fresh=true")).datasets[0];
  expect(await readStatus()).toMatchObject({ healthy: true, drift: [{ field: "ada@example.com", key: "b.csv" }] });
  expect(await api("/datasets/tickets/dismiss", { fields: ["ada@example.com"] })).toMatchObject({ http: 400 });
  await api("/datasets/tickets/dismiss", { fields: ["ada@example.com"], reason: "A typo" });
  await api("/datasets/tickets/undo-dismissal", { files: ["a.csv"] });
  expect(await api("/datasets/tickets/expectations")).toMatchObject({
    days: null,
    volumes: [{ key: "a.csv", records: 0, dismissed: null }],
    drift: [{ dismissed: { reason: "A typo" } }],
  });
  expect(await readStatus()).toMatchObject({ troubles: [{ code: "unusual_volume" }], drift: [] });
  expect(await api("/datasets/nope/expectations")).toMatchObject({ http: 404 });
  child.kill("SIGTERM");
  expect(run.stderr + (await ended).stderr).not.toContain("ada@");
});
